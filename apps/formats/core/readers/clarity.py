"""One note from many rows, as Epic's Clarity has it: the latest version's lines, joined in order."""

import json
import re
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.context import Context
from apps.formats.core.readers.versions import ranks
from apps.formats.core.scratch import scratch
from apps.formats.core.sources import Source
from apps.formats.core.tables.table import Row, key_of

NO_TEXT = "Rows with no text, skipped"
# A version is ranked for both orders of day and month, as only the whole file shows which one it has.
_ORDERS = ("mdy", "dmy")
_SCHEMA = """
CREATE TABLE notes (n INTEGER PRIMARY KEY, id UNIQUE, latest_mdy REAL, latest_dmy REAL);
CREATE TABLE parts (note INTEGER, mdy REAL, dmy REAL, position, line, row);
"""
_NOTE = """INSERT INTO notes VALUES (NULL, ?, ?, ?) ON CONFLICT (id) DO UPDATE
SET latest_mdy = max(latest_mdy, excluded.latest_mdy), latest_dmy = max(latest_dmy, excluded.latest_dmy) RETURNING n"""
_LATEST = """SELECT note, position, line, row FROM notes CROSS JOIN parts ON note = n AND {0} = latest_{0}
ORDER BY n, position, line"""
_OLDER = "SELECT count(DISTINCT note) FROM parts JOIN notes ON note = n WHERE {0} < latest_{0}"
_IN_DOUBT = "SELECT min(line) FROM parts JOIN notes ON note = n WHERE (mdy = latest_mdy) != (dmy = latest_dmy)"
_SAMPLED_ROWS = 20_000


def is_ordinal(cell: Any, role: str) -> bool:
    written = _written(cell)
    try:
        return bool(written) and (_position if role == "line" else ranks)(written) is not None
    except InputError:
        return False


def joined(rows: Iterator[Row], chosen: dict[str, str], source: Source, context: Context) -> Iterator[Row]:
    """The rows of a note may lie anywhere in the file. Notes come in the order of their first rows."""
    with scratch(_SCHEMA) as database:
        orders = list(_ORDERS)
        for line, row in islice(rows, _SAMPLED_ROWS if context.sampling else None):
            number = _written(row.get(chosen["line"])) if "line" in chosen else "1"
            if not number and not _written(row.get(chosen["text"])):  # As an outer join gives a contact with no text.
                context.notice(NO_TEXT, source, line)
                continue
            try:
                note_id = key_of(row.get(chosen["id"]), "note id")
                if note_id is None:
                    raise InputError("the row has no note id, so it cannot be joined to its note")
                version = ranks(_written(row.get(chosen.get("version", ""))))
                if None in version and not (orders := [o for o in orders if version[_ORDERS.index(o)] is not None]):
                    raise InputError("some versions have their day first, and some their month")
                position = _position(number or "1")
            except InputError as error:
                raise InputError(error.cause, source.name, line) from None
            (note,) = database.execute(_NOTE, (json.dumps(note_id), *version)).fetchone()
            database.execute(
                "INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?)",
                (note, *version, position, line, json.dumps(row, default=str)),
            )
        order = orders[0]
        if len(orders) > 1 and (doubtful := database.execute(_IN_DOUBT).fetchone()[0]):
            cause = "which version is the latest depends on the order of day and month; write dates as 2024-01-31"
            raise InputError(cause, source.name, doubtful)
        database.execute(f"CREATE INDEX in_order ON parts (note, {order}, position, line)")
        context.report.tally.add(
            "Notes with earlier versions, of which only the latest was kept",
            count=database.execute(_OLDER.format(order)).fetchone()[0],
        )
        for _, parts in groupby(database.execute(_LATEST.format(order)), itemgetter(0)):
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


def _position(written: str) -> int:
    found = re.fullmatch(r"(\d{1,9})([.,]0*)?", written)
    if not found:
        raise InputError("the line number must be a whole number; if that column is none, say so (--line-column '')")
    return int(found[1])


def _written(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()
