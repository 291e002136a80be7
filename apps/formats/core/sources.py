"""One file of an input, wherever it lies."""

import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import IO

from apps.base.core.errors import InputError
from apps.formats.core import archives
from apps.formats.core.archives import Member
from apps.formats.core.limits import Limits

# Files that lie beside notes and are none.
PAPERWORK = re.compile(
    r"(read_?me|(\w+_)?licen[cs]e|copying|notice|sources|changelog|citation|authors|manifest|sha\d+sums|md5sums)"
    r"(\.[\w.-]+)?|typesystem\.xml|.+\.(conf|md5|sha256|log|py|sh|ipynb|ya?ml|toml|ini|dtd|xsd|bak)",
    re.IGNORECASE,
)

_SMALL = 1 << 15
_SUFFIX = re.compile(r"(?:\.txt(?=\.(?:json|xmi|xml)))?(\.[a-z][a-z0-9]{1,7})?(?:\.gz)?$", re.IGNORECASE)


@lru_cache(maxsize=16)
def split_name(file_name: str) -> tuple[str, str]:
    """A file's stem and its suffix in lower case: `a.txt.json.gz` gives `a` and `.json`."""
    found = _SUFFIX.search(file_name)
    assert found
    return file_name[: found.start()] or file_name, (found[1] or "").lower()


@dataclass(frozen=True, slots=True)
class Source:
    """One file of an input."""

    name: str  # For messages.
    path: str  # Within the input.
    size: int
    disk: Path
    member: Member | None
    limits: Limits
    _small: list[bytes] = field(default_factory=list, init=False, repr=False, compare=False)

    @property
    def stem(self) -> str:
        return split_name(self.path.rpartition("/")[2])[0]

    @property
    def suffix(self) -> str:
        return split_name(self.path.rpartition("/")[2])[1]

    def open(self) -> AbstractContextManager[IO[bytes]]:
        """A small file is fetched once, as finding its format looks into it several times."""
        if not self._small and self.size <= _SMALL:
            with self._open() as file:
                self._small.append(file.read(_SMALL + 1))
        return io.BytesIO(self._small[0]) if self._small and len(self._small[0]) <= _SMALL else self._open()

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        try:
            with archives.open_member(self.disk, self.member) if self.member else self.disk.open("rb") as file:
                if file.peek(3).startswith(b"\x1f\x8b\x08"):  # type: ignore[attr-defined]
                    yield io.BufferedReader(archives.Gunzipped(file, self.name, self.limits))
                else:
                    yield file
        except archives.DAMAGE as error:
            raise InputError(archives.DAMAGED, self.name) from error
        except PermissionError as error:
            raise InputError("cannot be read: permission denied", self.name) from error

    @contextmanager
    def unpacked(self) -> Iterator["Source"]:
        """The same file by itself on disk, for formats that are not read from start to end."""
        with self._open() as file:
            if not self.member and file.seekable():
                yield self
                return
            with tempfile.NamedTemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                copy.flush()
                yield replace(self, disk=Path(copy.name), member=None, size=copy.tell())
