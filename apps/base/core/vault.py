"""Secrets in files, encrypted under a master key that can be kept elsewhere and can be rotated."""

import base64
import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from apps.base.core.errors import InputError

_MASTER_HEADER = "clinsynth-master-key-1:"
_ANY_VERSION = b"clinsynth-encrypted-"
_HEADER = _ANY_VERSION + b"1:"


def cipher_of(keys: Sequence[bytes]) -> MultiFernet:
    """Encrypts under the first of some 32-byte keys, and decrypts under any."""
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in keys])


@dataclass(frozen=True, slots=True)
class Vault:
    """The encrypted files under `folder`. The master's file has a key on each line, the newest first."""

    folder: Path
    master: Path

    def read(self, path: Path) -> bytes:
        """A file that an earlier release left unencrypted is returned as it is."""
        with self._locked(fcntl.LOCK_SH):
            return self._read(path)

    def write(self, path: Path, content: bytes) -> None:
        with self._locked(fcntl.LOCK_EX):
            self._write(path, content, self._master_keys_or_new())

    def read_or_create(self, path: Path, content: bytes) -> bytes:
        """Processes that race to create a file all end up with the same one."""
        with self._locked(fcntl.LOCK_EX):
            if not path.exists():
                self._write(path, content, self._master_keys_or_new())
            return self._read(path)

    def encrypt_in_place(self, path: Path) -> None:
        with self._locked(fcntl.LOCK_EX):
            if not _is_encrypted(path):
                self._write(path, path.read_bytes(), self._master_keys_or_new())

    def check(self) -> int:
        """How many files there are, or an error for the first that the master key does not open."""
        with self._locked(fcntl.LOCK_SH):
            return len([self._read(path) for path in self._files()])

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """No key is written or rotated during the block."""
        with self._locked(fcntl.LOCK_SH):
            yield

    def rotate(self) -> tuple[int, Path]:
        """Encrypt every file under a new master key. Returns their number, and the file that keeps the old key.

        The master's file holds both keys meanwhile, so an interruption loses nothing.
        """
        with self._locked(fcntl.LOCK_EX):
            old = self._master_keys_or_new()
            contents = {path: self._read(path) for path in self._files()}
            retired = self.master.with_name(f"{self.master.name}.retired-{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
            new = secrets.token_bytes(32)
            _store_master(retired, old)
            _store_master(self.master, [new, *old])
            for path, content in contents.items():
                if path.exists():  # Deleting a project takes no lock.
                    self._write(path, content, [new])
            _store_master(self.master, [new])
            return len(contents), retired

    def _files(self) -> list[Path]:
        return [path for path in sorted(self.folder.rglob("*.key")) if _is_encrypted(path)]

    def _read(self, path: Path) -> bytes:
        try:
            stored = path.read_bytes()
        except OSError as error:
            raise InputError(f"the key cannot be read: {error.strerror}", path) from error
        if not stored.startswith(_ANY_VERSION):
            return stored
        if not stored.startswith(_HEADER):
            raise InputError("it was written by a later release; upgrade", path)
        try:
            return cipher_of(self._master_keys()).decrypt(stored.removeprefix(_HEADER).strip())
        except InvalidToken as error:
            raise InputError(f"it is damaged, or {self.master} is not its master key", path) from error

    def _write(self, path: Path, content: bytes, keys: Sequence[bytes]) -> None:
        _store(path, _HEADER + cipher_of(keys).encrypt(content) + b"\n")

    def _master_keys_or_new(self) -> list[bytes]:
        # A new key beside files that need the lost one would hide the loss.
        if not self.master.exists() and not self._files():
            _store_master(self.master, [secrets.token_bytes(32)])
        return self._master_keys()

    def _master_keys(self) -> list[bytes]:
        try:
            lines = self.master.read_text(encoding="utf-8-sig", errors="replace").split()
        except OSError as error:
            raise InputError(f"the master key {self.master} cannot be read: {error.strerror}") from error
        damaged = InputError(f"the master key {self.master} is damaged or from a later release")
        try:
            keys = [bytes.fromhex(line.removeprefix(_MASTER_HEADER)) for line in lines]
        except ValueError as error:
            raise damaged from error
        if {len(key) for key in keys} != {32}:
            raise damaged
        return keys

    @contextmanager
    def _locked(self, how: int) -> Iterator[None]:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.folder / "vault.lock").open("a+") as lock:
            fcntl.flock(lock, how)
            yield


def _is_encrypted(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_ANY_VERSION)) == _ANY_VERSION


def _store_master(path: Path, keys: Sequence[bytes]) -> None:
    _store(path, "".join(f"{_MASTER_HEADER}{key.hex()}\n" for key in keys).encode())


def _store(path: Path, content: bytes) -> None:
    """Whole, and on the disk before the next step relies on it."""
    target = path.resolve()
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".clinsynth-", dir=target.parent) as folder:
            staged = Path(folder) / "staged"
            staged.touch(mode=0o600)
            staged.write_bytes(content)
            _flush(staged)
            staged.replace(target)
        _flush(target.parent)
    except OSError as error:
        raise InputError(f"the key cannot be written: {error.strerror}", path) from error


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
