"""The files of an input, whether it is one file, a folder or a zip. The list of them is kept on disk."""

import os
import posixpath
import re
import sqlite3
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from apps.base.core.errors import InputError
from apps.formats.core import archives
from apps.formats.core.archives import Member
from apps.formats.core.limits import MB, Limits
from apps.formats.core.scratch import scratch
from apps.formats.core.sources import Source, split_name

_SCHEMA = """
CREATE TABLE files (rank, path, folder, stem, suffix, disk, offset, packed, size, method, crc);
CREATE INDEX by_stem ON files (stem, folder);
CREATE INDEX by_path ON files (path);
CREATE INDEX by_suffix ON files (suffix, folder);
"""
_SELECT = "SELECT path, disk, offset, packed, size, method, crc FROM files"
_LITTER = re.compile(r"(^|/)(\.|__MACOSX(/|$)|~\$|thumbs\.db$|desktop\.ini$)", re.IGNORECASE)
_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
_DEEPEST_ZIP = 3
_ONE_NOTE_A_FILE = (".txt", ".xml", ".xmi", ".rtf", ".html", ".json")  # The first keeps its bare stem as its id.
_COMPANIONS = (".ann", ".phrase")


class Listing:
    """Every file of an input, in the order of their names."""

    def __init__(self, database: sqlite3.Connection, stack: ExitStack, name: str, limits: Limits) -> None:
        self._database, self._stack, self.name, self._limits = database, stack, name, limits
        self._files = self._packed = self._unpacked = 0
        self._copies: Path | None = None
        self._single: Source | None = None
        self.size = 0

    @property
    def is_one_file(self) -> bool:
        return self._single is not None

    @property
    def _in_place(self) -> bool:
        """An upload is stored under another name, among files that have nothing to do with it."""
        return self._single is not None and _clean(self._single.disk.name) == self._single.path

    def __iter__(self) -> Iterator[Source]:
        if self._single:
            return iter([self._single])
        return map(self._source, self._database.execute(f"{_SELECT} ORDER BY rank, path"))

    def beside(self, source: Source, suffix: str, stem: str | None = None) -> Source | None:
        """The file in the same folder with this suffix, and with the same stem or the one given."""
        stem = source.stem if stem is None else stem
        if self._single and not self._in_place:
            return None
        if self._single:
            names = (f"{stem}{suffix}", f"{stem}{suffix.upper()}")
            return next((self._neighbour(name) for name in names if (source.disk.parent / name).is_file()), None)
        query = f"{_SELECT} INDEXED BY by_stem WHERE stem = ? AND folder = ? AND suffix = ?"
        row = self._database.execute(query, (stem, posixpath.dirname(source.path), suffix)).fetchone()
        return self._source(row) if row else None

    def all_beside(self, source: Source, suffix: str) -> list[Source]:
        if self._single and self._in_place:
            return [self._neighbour(path.name) for path in sorted(source.disk.parent.glob(f"*{suffix}"))]
        query = f"{_SELECT} WHERE suffix = ? AND folder = ?"
        return [self._source(row) for row in self._database.execute(query, (suffix, posixpath.dirname(source.path)))]

    def under(self, prefix: str) -> list[str]:
        """The first few paths that start with this."""
        query = "SELECT path FROM files WHERE path >= ?1 AND path < ?1 || char(1114111) LIMIT 100"
        return [path for (path,) in self._database.execute(query, (prefix,))]

    def note_id(self, source: Source) -> str:
        """The file's stem, with as much of its path and suffix as tells it from other notes of that stem."""
        query = "SELECT suffix, low, high, count FROM namesakes WHERE stem = ?"
        namesakes = {suffix: rest for suffix, *rest in self._database.execute(query, (source.stem,))}
        if source.suffix not in namesakes:
            return unquote(source.stem)  # Our writers escape what a file's name cannot hold.
        low, high, count = namesakes[source.suffix]
        plain = source.suffix == next((suffix for suffix in _ONE_NOTE_A_FILE if suffix in namesakes), source.suffix)
        name = source.stem if plain and (count == 1 or low != high) else posixpath.basename(source.path)
        shared = posixpath.commonpath([f"/{low}", f"/{high}"])
        return posixpath.normpath(f"{posixpath.relpath(f'/{posixpath.dirname(source.path)}', shared)}/{name}")

    def fill(self, path: Path) -> None:
        if path.is_dir():
            self._add_folder(path, "", {path.resolve()})
        else:
            if not path.is_file():  # A pipe can be read only once.
                with path.open("rb") as pipe:
                    path = self._copy(pipe)
            source = Source(self.name, _clean(Path(self.name).name), path.stat().st_size, path, None, self._limits)
            self._count(packed=source.size)
            if _is_zip(source):
                self._add_zip(path, "", self.name, 1)
            else:
                self._single, self.size = source, source.size
        self._database.executescript(
            f"""CREATE TABLE namesakes AS
            SELECT stem, suffix, min(folder) AS low, max(folder) AS high, count(*) AS count
            FROM files WHERE stem IN (
                SELECT stem FROM files WHERE suffix NOT IN {_COMPANIONS} GROUP BY stem HAVING count(*) > 1
            ) GROUP BY stem, suffix;
            CREATE INDEX namesakes_by_stem ON namesakes (stem);"""
        )

    def _add_folder(self, folder: Path, prefix: str, above: set[Path]) -> None:
        with os.scandir(folder) as entries:
            for entry in entries:
                path, disk = prefix + _clean(entry.name), Path(entry.path)
                if _LITTER.search(entry.name):
                    continue
                if entry.is_dir():
                    if (real := disk.resolve()) not in above:
                        self._add_folder(disk, f"{path}/", {*above, real})
                elif entry.is_file():
                    self._count(packed=entry.stat().st_size)
                    self._add(Source(self._named(path), path, entry.stat().st_size, disk, None, self._limits), 0)

    def _add_zip(self, archive: Path, prefix: str, name: str, depth: int) -> None:
        if depth > _DEEPEST_ZIP:
            raise InputError(f"archives are nested more than {_DEEPEST_ZIP} deep; unpack them first", name)
        with archive.open("rb") as file:
            for inner, member in archives.members(file, name):
                self._count(unpacked=member.size)
                if not _LITTER.search(inner):
                    path = prefix + _clean(inner)
                    self._add(Source(self._named(path), path, member.size, archive, member, self._limits), depth)

    def _add(self, source: Source, depth: int) -> None:
        stem, suffix = split_name(posixpath.basename(source.path))
        if suffix in (".zip", "") and _is_zip(source):
            archive = source.disk
            if source.member:
                with source.open() as file:
                    archive = self._copy(file)
            self._add_zip(archive, f"{source.path}/", source.name, depth + 1)
            return
        rank = re.sub(r"\d+", lambda digits: digits[0].zfill(12), source.path.lower())  # So that 2 comes before 10.
        where = source.member or (None, None, source.size, None, None)
        row = (rank, source.path, posixpath.dirname(source.path), stem, suffix, os.fsencode(source.disk), *where)
        self._database.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self.size += source.size

    def _count(self, packed: int = 0, unpacked: int = 0) -> None:
        self._files += 1
        self._packed += packed
        self._unpacked += unpacked
        limits = self._limits
        fault = limits.unpacking_fault(self._packed, self._unpacked)
        if self._packed > limits.upload_bytes:
            fault = limits.upload_too_large
        if self._files > limits.max_files:
            fault = f"holds more than the limit of {limits.max_files:,.0f} files (CLINSYNTH_MAX_FILES)"
        if fault:
            raise InputError(fault, self.name or "the input")

    def _copy(self, file: IO[bytes]) -> Path:
        self._copies = self._copies or Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        path = self._copies / str(self._files)
        with path.open("wb") as copy:
            while block := file.read(MB):
                if copy.tell() > self._limits.upload_bytes:
                    raise InputError(self._limits.upload_too_large, self.name)
                copy.write(block)
        return path

    def _named(self, path: str) -> str:
        return posixpath.join(self.name, path)

    def _neighbour(self, name: str) -> Source:
        assert self._single
        disk = self._single.disk.parent / name
        return Source(str(Path(self.name).with_name(name)), name, disk.stat().st_size, disk, None, self._limits)

    def _source(self, row: tuple[Any, ...]) -> Source:
        path, disk, *where = row
        member = None if where[0] is None else Member(*where)
        return Source(self._named(path), path, where[2], _on_disk(disk), member, self._limits)


@contextmanager
def list_files(path: Path, name: str | None, limits: Limits) -> Iterator[Listing]:
    name = _clean(str(path) if name is None or (not name and not path.is_dir()) else name)
    if not path.exists():
        raise InputError("no such file or folder", name)
    with scratch(_SCHEMA) as database, ExitStack() as stack:
        listing = Listing(database, stack, name, limits)
        listing.fill(path)
        yield listing


@lru_cache(maxsize=4)  # The files of a zip all have the same.
def _on_disk(path: bytes) -> Path:
    return Path(os.fsdecode(path))


def _clean(name: str) -> str:
    """A name that can be stored and shown, and is the same whichever system wrote it: a Mac decomposes accents."""
    if name.isascii() and name.isprintable():
        return name
    name = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return re.sub(r"[\x00-\x1f\x7f]", "_", unicodedata.normalize("NFC", name))


def _is_zip(source: Source) -> bool:
    """A workbook or a Word document is a zip too, but is one file."""
    with source.open() as file:
        if not file.read(4).startswith(_ZIP_MARKS):
            return False
    with source.unpacked() as whole, whole.open() as file:
        return not any(path in ("[Content_Types].xml", "mimetype") for path, _ in archives.members(file, source.name))
