"""One note from many rows, as Epic's Clarity has it: the latest version's lines, joined in order."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.context import Context
from apps.formats.core.scratch import scratch
from apps.formats.core.sources import Source
from apps.formats.core.tables.table import Row, key_of

_SCHEMA = """
CREATE TABLE notes (n INTEGER PRIMARY KEY, id UNIQUE, latest REAL);
CREATE TABLE parts (note INTEGER, version REAL, position, line, row);
"""
_NOTE = """INSERT INTO notes VALUES (NULL, ?, ?)
ON CONFLICT (id) DO UPDATE SET latest = max(latest, excluded.latest) RETURNING n"""
_LATEST = """SELECT note, position, line, row FROM notes CROSS JOIN parts ON note = n AND version = latest
ORDER BY n, position, line"""
_NUMBER = re.compile(r"[vV]?(\d{1,15}(?:[.,]\d{1,9})?)")
_SAMPLED_ROWS = 20_000


def is_ordinal(cell: Any, role: str) -> bool:
    try:
        return (_position(cell) if role == "line" else _version(cell)) >= 0
    except InputError:
        return False


def joined(rows: Iterator[Row], chosen: dict[str, str], source: Source, context: Context) -> Iterator[Row]:
    """The rows of a note may lie anywhere in the file. Notes come in the order of their first rows."""
    with scratch(_SCHEMA) as database:
        for line, row in islice(rows, _SAMPLED_ROWS if context.sampling else None):
            try:
                note_id = key_of(row.get(chosen["id"]), "note id")
                if note_id is None:
                    raise InputError("the row has no note id, so it cannot be joined to its note")
                version = _version(row.get(chosen.get("version", "")))
                position = _position(row.get(chosen["line"])) if "line" in chosen else 1
            except InputError as error:
                raise InputError(error.cause, source.name, line) from None
            (note,) = database.execute(_NOTE, (json.dumps(note_id), version)).fetchone()
            database.execute(
                "INSERT INTO parts VALUES (?, ?, ?, ?, ?)",
                (note, version, position, line, json.dumps(row, default=str)),
            )
        database.execute("CREATE INDEX in_order ON parts (note, version, position, line)")
        older = "SELECT count(DISTINCT note) FROM parts JOIN notes ON note = n WHERE version < latest"
        context.report.tally.add(
            "Notes with earlier versions, of which only the latest was kept",
            count=database.execute(older).fetchone()[0],
        )
        for _, parts in groupby(database.execute(_LATEST), itemgetter(0)):
            yield _note(
                ((position, line, json.loads(row)) for _, position, line, row in parts), chosen, source, context
            )


def _note(
    parts: Iterator[tuple[int, int, dict[str, Any]]], chosen: dict[str, str], source: Source, context: Context
) -> Row:
    texts: dict[int, str] = {}
    whole: dict[str, Any] = {}
    first = size = 0
    patient = chosen.get("patient", "")
    for position, line, row in parts:
        first = first or line
        text = "" if row.get(chosen["text"]) is None else str(row[chosen["text"]])
        if position in texts:
            if texts[position] != text:
                cause = "conflict: an earlier row has the same note id, line and version but a different text"
                raise InputError(f"{cause}; is the right version column chosen (--version-column)?", source.name, line)
            context.notice("Repeated rows, kept once", source, line)
        elif (size := size + len(text) + 1) > context.limits.record_size:
            raise InputError(context.limits.note_too_long, source.name, first)
        if row.get(patient) and whole.get(patient) and str(row[patient]).strip() != str(whole[patient]).strip():
            raise InputError("the rows of one note have different patients", source.name, line)
        texts[position] = text
        whole = {**row, **{column: cell for column, cell in whole.items() if cell not in (None, "")}}
    if max(texts) - min(*texts, 1) + 1 != len(texts):
        missing = next(position for position in range(1, max(texts)) if position not in texts)
        place = f"{source.name}, line {first}: note {str(whole[chosen['id']])[:60]!r} lacks its line {missing}"
        context.report.tally.add("Notes with a gap in their lines, so that text is missing", place)
    # Clarity cuts at a length, even within a word, so nothing goes between the lines.
    return first, {**whole, chosen["text"]: "".join(texts.values())}


def _position(cell: Any) -> int:
    found = re.fullmatch(r"(\d{1,9})([.,]0*)?", str(cell).strip())
    if not found:
        raise InputError("the line number must be a whole number; if that column is none, say so (--line-column '')")
    return int(found[1])


def _version(cell: Any) -> float:
    value = "" if cell is None else str(cell).strip()
    if not value:
        return -1
    if number := _NUMBER.fullmatch(value):
        return float(number[1].replace(",", "."))
    try:
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise InputError("the version must be a number, or a date written as 2024-01-31") from None
