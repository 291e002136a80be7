"""The site's own secrets, each in a file outside the database."""

import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from apps.base.core.errors import InputError

_HEADER = "clinsynth-site-key-1:"


@cache
def site_key(home: Path, name: str) -> bytes:
    """The named key, made on first use. Processes that race to make it all end up with the same one."""
    path = home / "keys" / f"{name}.key"
    if not path.exists():
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(f"{_HEADER}{secrets.token_hex(32)}\n")
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
    content = path.read_text(errors="replace").strip()
    with suppress(ValueError):
        if content.startswith(_HEADER) and len(key := bytes.fromhex(content.removeprefix(_HEADER))) == 32:
            return key
    raise InputError("this key file is damaged or from a later release; restore it from a backup", path)
