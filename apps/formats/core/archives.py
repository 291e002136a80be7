"""Zip and gzip files, read in bounded memory whatever they claim about themselves.

`zipfile.ZipFile` loads a whole index before anything can be checked, about 500 bytes a file. So the index is walked
here, and only the unpacking of a member is left to the standard library.
"""

import gzip
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from apps.base.core.errors import InputError
from apps.formats.core.limits import Limits

DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, struct.error)
DAMAGED = "the archive is damaged or cut short"

_END = struct.Struct("<4s8xLLH")
_END_64 = struct.Struct("<4s36xQQ20x")  # With the locator that follows it.
_ENTRY = struct.Struct("<4s4xHH4xLLLHHH4xLL")
_LOCAL = struct.Struct("<4s22xHH")
_IN_EXTRA = 0xFFFFFFFF
_ESCAPES = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")


class Member(NamedTuple):
    offset: int
    packed: int
    size: int
    method: int
    crc: int


def members(file: IO[bytes], name: str) -> Iterator[tuple[str, Member]]:
    """The path and whereabouts of each file in a zip."""
    try:
        end = _seek_index(file)
        while file.tell() < end:
            mark, flags, method, crc, packed, size, *lengths, mode, offset = _ENTRY.unpack(file.read(_ENTRY.size))
            raw_path, extra, _ = (file.read(length) for length in lengths)
            size, packed, offset = _widened([size, packed, offset], extra)
            if mark != b"PK\x01\x02" or offset + packed > end or size >= 1 << 62:
                raise zipfile.BadZipFile
            path = _decoded(raw_path).replace("\\", "/")
            if fault := _fault(path, flags, method, mode):
                raise InputError(fault, name)
            if not path.endswith("/"):
                yield re.sub(r"^(\./)+", "", path), Member(offset, packed, size, method, crc)
    except DAMAGE as error:
        raise InputError(DAMAGED, name) from error


def _seek_index(file: IO[bytes]) -> int:
    """Move to the start of the index, and return where it ends."""
    size = file.seek(0, io.SEEK_END)
    file.seek(max(0, size - 0xFFFF - _END.size - _END_64.size))
    tail = file.read()
    at = tail.rfind(b"PK\x05\x06")
    if at < 0:
        raise zipfile.BadZipFile
    _, length, start, _ = _END.unpack_from(tail, at)
    if at >= _END_64.size and tail.startswith(b"PK\x06\x06", at - _END_64.size):
        at -= _END_64.size
        _, length, start = _END_64.unpack_from(tail, at)
    if start + length != size - len(tail) + at:
        raise zipfile.BadZipFile
    file.seek(start)
    return int(start + length)


def _widened(values: list[int], extra: bytes) -> list[int]:
    """Values that did not fit into 32 bits stand in the ZIP64 field."""
    while _IN_EXTRA in values and extra:
        kind, length = struct.unpack_from("<HH", extra)
        if kind == 1:
            wide = io.BytesIO(extra[4 : 4 + length])
            return [struct.unpack("<Q", wide.read(8))[0] if value == _IN_EXTRA else value for value in values]
        extra = extra[4 + length :]
    return values


def _decoded(path: bytes) -> str:
    try:
        return path.decode()  # A Mac writes UTF-8 without saying so.
    except UnicodeDecodeError:
        return path.decode("cp437")


def _fault(path: str, flags: int, method: int, mode: int) -> str | None:
    if _ESCAPES.search(path):
        return "the archive holds a path that leads outside its folder"
    if mode >> 28 == 0o12:
        return "the archive holds a symbolic link, which may lead outside its folder"
    if flags & 1:
        return "the archive is encrypted; unpack it first"
    if method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "the archive uses a compression other than Deflate; unpack it first"
    return None


@contextmanager
def open_member(archive: Path, member: Member) -> Iterator[IO[bytes]]:
    """The member's bytes: never more than the index declared, and checked against its CRC."""
    with archive.open("rb") as file:
        file.seek(member.offset)
        mark, path_length, extra_length = _LOCAL.unpack(file.read(_LOCAL.size))
        if mark != b"PK\x03\x04":
            raise zipfile.BadZipFile
        file.seek(path_length + extra_length, io.SEEK_CUR)
        info = zipfile.ZipInfo()
        _, info.compress_size, info.file_size, info.compress_type, info.CRC = member
        with zipfile.ZipExtFile(file, "r", info) as unpacked:
            yield cast("IO[bytes]", unpacked)


class Gunzipped(io.RawIOBase):
    """A gzip stream. It declares no size, so the limits are checked while it unpacks."""

    def __init__(self, packed: IO[bytes], name: str, limits: Limits) -> None:
        self._packed, self._name, self._limits = packed, name, limits
        self._file = gzip.GzipFile(fileobj=packed, mode="rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer)
        if fault := self._limits.unpacking_fault(self._packed.tell(), self._file.tell()):
            raise InputError(fault, self._name)
        return count
