"""Small files that a person may have written, or saved again."""

import json
from pathlib import Path
from typing import Any, TextIO

from apps.base.core.characters import UNSTORABLE
from apps.base.core.errors import InputError

_DEEPEST = 32
_TOO_DEEP = "not valid JSON: it is nested too deeply, or a number is too long"


def read_json(path: Path) -> Any:
    """What it gives can be stored in any database."""
    try:
        document = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", path, error.lineno) from error
    except UnicodeDecodeError as error:
        raise InputError("not valid JSON: save it as UTF-8", path) from error
    except (RecursionError, ValueError) as error:
        raise InputError(_TOO_DEEP, path) from error
    _check(document, path, 0)
    return document


def _check(value: Any, path: Path, depth: int) -> None:
    if depth > _DEEPEST:
        raise InputError(_TOO_DEEP, path)
    if isinstance(value, str) and UNSTORABLE.search(value):
        raise InputError("holds NUL or half a character", path)
    if isinstance(value, dict | list):
        for each in (*value, *value.values()) if isinstance(value, dict) else value:
            _check(each, path, depth + 1)


def open_text(path: Path) -> TextIO:
    """A file that we wrote as UTF-8. Windows' shells save what is redirected to them as UTF-16."""
    with path.open("rb") as file:
        encoding = "utf-16" if file.read(2) in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return path.open(encoding=encoding, errors="replace")
