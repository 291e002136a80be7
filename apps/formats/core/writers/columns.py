"""Notes as the rows of a table. They are first put aside on disk, as the header needs every note's metadata."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Note
from apps.formats.core.columns import NOTE_ROLES, find_column, listed, plain
from apps.formats.core.readers.json_notes import SPAN_KEYS
from apps.formats.core.readers.table_notes import META_PREFIX
from apps.formats.core.report import Tally
from apps.formats.core.tables.table import CONTINUED
from apps.formats.core.writers.jsonl import dumps
from apps.formats.core.writers.protocol import WriteOptions

SPANS = "spans"
_MOST_COLUMNS = 2000
# A meta field of such a name would be read back as something else.
_SPECIAL = frozenset({*NOTE_ROLES["line"], *NOTE_ROLES["version"], "noteid", "spans", "meta", "metadata", ""})


@dataclass
class Sheet:
    headers: dict[str, str]  # Each field's header. Fields are "id", "patient", "text", "spans" and "meta.NAME".
    types: dict[str, set[type]]
    longest: dict[str, int]  # In UTF-16 units, as text.
    count: int
    _spool: IO[str]

    def rows(self) -> Iterator[list[Any]]:
        self._spool.seek(0)
        for line in self._spool:
            cells = json.loads(line)
            yield [cells.get(name) for name in self.headers]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value)


@contextmanager
def laid_out(notes: Iterable[Note], options: WriteOptions, dropped: Tally) -> Iterator[Sheet]:
    types: dict[str, set[type]] = defaultdict(set)
    longest: dict[str, int] = defaultdict(int)
    counts: dict[str, int] = defaultdict(int)
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        for note in notes:
            cells = _cells(note)
            for name, value in cells.items():
                types[name].add(object if type(value) is int and abs(value) >= 1e15 else type(value))
                longest[name] = max(longest[name], len(as_text(value).encode("utf-16-le")) // 2)
                counts[name] += 1
            if len(types) > _MOST_COLUMNS:
                raise InputError(f"the notes have more than {_MOST_COLUMNS:,} metadata fields, too many for a table")
            dropped.add(
                "Notes with no text, whose rows will be skipped when the table is read",
                count=not (note.text.strip() or note.spans),
            )
            spool.write(json.dumps(cells, default=str) + "\n")
        headers = _headers(list(types), options)
        for name in types:
            if name not in headers:
                dropped.add(
                    f"Values of {name.removeprefix(META_PREFIX)} left out, as no column was asked for them",
                    count=counts[name],
                )
        for name, header in headers.items():
            if name not in types and name.startswith(META_PREFIX):
                dropped.add("Columns that no note has a value for, left empty", header)
        yield Sheet(headers, types, longest, counts["id"], spool)


def _cells(note: Note) -> dict[str, Any]:
    cells: dict[str, Any] = {"id": note.id, "patient": note.patient, "text": note.text}
    if note.spans is not None:
        # With its quote, a span is still found, or refused, after a spreadsheet has changed the line ends.
        cells[SPANS] = [{**span.as_dict(), "text": note.text[span.start : span.end]} for span in note.spans]
    cells.update((META_PREFIX + key, value) for key, value in note.meta.items())
    return {name: value for name, value in cells.items() if value is not None}


def _headers(fields: list[str], options: WriteOptions) -> dict[str, str]:
    own = {
        "id": options.id_column,
        "patient": options.patient_column,
        "text": options.text_column or "text",
        SPANS: SPANS,
    }
    own = {name: header for name, header in own.items() if header}
    if len(set(own.values())) < len(own):
        raise InputError("the text, id and patient columns need different names")
    headers = {name: header for name, header in own.items() if name != SPANS or SPANS in fields}
    taken = {plain(header) for header in own.values()} | _SPECIAL | SPAN_KEYS - {"label", "labels"}
    for name in fields:
        if name.startswith(META_PREFIX):
            key = name.removeprefix(META_PREFIX)
            odd = plain(key) in taken or key.startswith(META_PREFIX) or CONTINUED.fullmatch(key)
            headers[name] = (
                name if (odd and key not in (*options.order, *(options.columns or ()))) or key in own.values() else key
            )
    if options.columns is None:
        rank = {header: index for index, header in enumerate(options.order)}
        return dict(sorted(headers.items(), key=lambda each: rank.get(each[1], len(rank))))
    by_header = {header: name for name, header in {**headers, **own}.items()}
    asked = {
        by_header.get(find_column(list(by_header), header) or "", META_PREFIX + header): header
        for header in options.columns
    }
    if "text" not in asked:
        raise InputError(
            f"the columns asked for ({listed(options.columns)}) leave out the text, which is {own['text']!r}"
        )
    return asked
