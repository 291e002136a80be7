"""The secret from which surrogates, date shifts and released ids derive, and the file that holds it."""

import codecs
import hashlib
import hmac
import json
import os
import secrets
import tempfile
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from apps.base.core.errors import InputError
from apps.surrogates.core.sources import lists_digest

KEY_FILE_VERSION = 1
SURROGATE_SCHEME = 1
SHORTEST_OWN_KEY = 16
# A user's own key file records nothing, so it means the first scheme and these lists for ever.
SCHEME_1_LISTS = "249eca9584b6fdb318b2498c089e4207b2072ddf03a671b746aa6ae7638cd9c5"

_FORMAT = "clinsynth-key"
_SECRET_BYTES = 32
_LARGEST_FILE = 65_536


@dataclass(frozen=True, slots=True)
class Key:
    secret: bytes = field(repr=False)

    @classmethod
    def generate(cls) -> "Key":
        return cls(secrets.token_bytes(_SECRET_BYTES))

    @property
    def fingerprint(self) -> str:
        """Tells keys apart, and is safe to show."""
        return self.derive("fingerprint").hex()[:12]

    def derive(self, *parts: str) -> bytes:
        """32 secret bytes for the purpose that the parts name."""
        message = "".join([f"{len(part)}:{part}" for part in parts])
        return hmac.digest(self.secret, message.encode("utf-8", "surrogatepass"), "sha256")


def key_file(key: Key) -> bytes:
    document = {
        "format": _FORMAT,
        "version": KEY_FILE_VERSION,
        "scheme": SURROGATE_SCHEME,
        "lists": lists_digest(),
        "fingerprint": key.fingerprint,
        "secret": key.secret.hex(),
    }
    return (json.dumps(document, indent=2) + "\n").encode("ascii")


def save_key(key: Key, path: Path) -> bool:
    """Write a whole key file that only its owner can read. False if the file exists: a key is never overwritten."""
    target = path.resolve()
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".clinsynth-", dir=target.parent) as folder:
            staged = Path(folder) / "key"
            staged.touch(mode=0o600)
            with staged.open("wb") as file:
                file.write(key_file(key))
                file.flush()
                os.fsync(file.fileno())
            return _publish(staged, target)
    except OSError as error:
        raise InputError(f"the key cannot be written: {error.strerror}", path) from error


def _publish(staged: Path, target: Path) -> bool:
    try:
        os.link(staged, target)
    except OSError:  # The name is taken, or this is a file system without hard links, such as a memory stick's.
        if target.exists():
            return False
        staged.rename(target)
    return True


def load_key(path: Path) -> Key:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"the key cannot be read: {error.strerror}", path) from error
    return read_key(content, path)


def read_key(content: bytes, path: Path) -> Key:
    """A key file of ours, or the user's own file of random bytes or passphrase. `path` names it in errors."""
    if len(content) > _LARGEST_FILE:
        raise InputError("is too large to be a key (over 64 KiB)", path)
    text = _as_text(content)
    if text is not None and text.startswith(("clinsynth-encrypted-", "clinsynth-master-key-")):
        raise InputError("is an encrypted or master key from a site's folder; download the key under Releases", path)
    # A damaged key file must not pass for a passphrase, which would silently change every surrogate.
    if text is not None and (text.startswith("{") or _FORMAT in text or '"secret"' in text):
        return _from_document(text, path)
    material = content if text is None else unicodedata.normalize("NFC", text).encode()
    if len(material) < SHORTEST_OWN_KEY:
        raise InputError(
            f"is too short to be a key: it has {len(material)} bytes and needs {SHORTEST_OWN_KEY} or more; "
            "name a file that does not exist to have a key made",
            path,
        )
    _check_lists(SCHEME_1_LISTS, path)
    return Key(hashlib.scrypt(material, salt=b"clinsynth-key-1", n=2**14, r=8, p=1, dklen=_SECRET_BYTES))


def _as_text(content: bytes) -> str | None:
    """The text without what editors add around it, or None for random bytes."""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n").strip()
    except UnicodeDecodeError:
        return None


def _from_document(text: str, path: Path) -> Key:
    damaged = InputError("is not a whole ClinSynth key file; restore it from a backup", path)
    try:
        document: dict[str, Any] = json.loads(text)
        if document["format"] != _FORMAT:
            raise damaged
        if document["version"] > KEY_FILE_VERSION or document["scheme"] > SURROGATE_SCHEME:
            raise InputError("this key was made by a newer ClinSynth; upgrade to use it", path)
        key, lists = Key(bytes.fromhex(document["secret"])), document["lists"]
        if key.fingerprint != document["fingerprint"]:
            raise damaged
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged from error
    _check_lists(lists, path)
    return key


def _check_lists(expected: str, path: Path) -> None:
    if expected != lists_digest():
        raise InputError(
            "this key belongs with other lists of names and places than are installed, so its surrogates would "
            "change; install ClinSynth again, with the versions of its dependencies that it pins",
            path,
        )
