"""A file name for each note that is safe on Linux, macOS and Windows, and from which its id can be read again."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from apps.corpora.core.notes import Note
from apps.formats.core.report import Tally
from apps.formats.core.scratch import scratch
from apps.formats.core.sources import PAPERWORK

_UNSAFE = re.compile(r"[^\w .,()+=@-]|^[. -]|[. ]$|\.(?=txt$)", re.IGNORECASE)
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d|__macosx)(\..*)?", re.IGNORECASE)
_LONGEST = 200


def with_stems(
    notes: Iterable[Note], dropped: Tally | None, *, patient_first: bool = False
) -> Iterator[tuple[str, Note]]:
    """Each note with a stem that no other has, in any letter case. `dropped` is told of ids that a stem cannot hold."""
    with scratch("CREATE TABLE stems (stem PRIMARY KEY) WITHOUT ROWID") as taken:
        for number, note in enumerate(notes, 1):
            name = note.id
            if patient_first and note.patient and not name.startswith(f"{note.patient}-"):
                name = f"{note.patient}-{name}"
            stem = _stem(name)
            if not _claim(taken, stem):
                stem = _escaped(name)
                if not _claim(taken, stem):
                    stem = f"{_stem(name[:12])}~{blake2b(f'{number} {name}'.encode(), digest_size=8).hexdigest()}"
                    if dropped:
                        dropped.add("Note ids that are repeated or too long for a file name, and were changed")
            yield stem, note


def _claim(taken: sqlite3.Connection, stem: str) -> bool:
    fits = 0 < len(stem.encode()) <= _LONGEST
    return fits and taken.execute("INSERT OR IGNORE INTO stems VALUES (?)", (stem.casefold(),)).rowcount == 1


def _stem(name: str) -> str:
    if not unicodedata.is_normalized("NFC", name):
        return _escaped(name)
    stem = _UNSAFE.sub(lambda found: _escaped(found[0]), name)
    if _RESERVED.fullmatch(stem) or PAPERWORK.fullmatch(f"{stem}.txt"):
        return _escaped(stem[0]) + stem[1:]
    return stem


def _escaped(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode())
