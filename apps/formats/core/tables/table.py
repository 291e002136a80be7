"""A table, whatever kind of file holds it, and how its header is told from a title above it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.columns import NOTE_ROLES, SURE_TEXT, first_named, listed, plain
from apps.formats.core.context import Context, NothingToReadError
from apps.formats.core.sources import Source

Row = tuple[int, dict[str, Any]]  # With its line. An empty cell is left out or `None`.
Cells = tuple[int, list[Any]]

HEAD_ROWS = 40
NULLS = frozenset({"NULL", "null", "(null)", "\\N"})
CONTINUED = re.compile(r"(.+) \(continued \d+\)")
# What SQL clients and report writers print around the rows.
FURNITURE = re.compile(
    r"\(\d+ rows?( affected|\(s\) affected)?\)|\d+ rows? selected\.?|Completion time: .*|-{2,}|\x1a|```\w*"
)
_LONGEST_NAME = 200
_NUMBER = re.compile(r"[-+]?[\d.,/: -]+")


@dataclass
class Table:
    columns: list[str]
    rows: Iterator[Row]
    named: bool = True  # Whether the file has a header.
    recognised: bool = True  # Whether a known name shows that the header is one.

    @property
    def choices(self) -> str:
        """For a message, which must not quote a first row that only looks like a header."""
        if self.recognised:
            return f"its columns are: {listed(self.columns)}"
        header = "none of which has a known name" if self.named else "and seems to have no header"
        return f"it has {len(self.columns)} columns, {header}; a column's number will do for its name"

    def sample(self, count: int = 200) -> list[Row]:
        """The first rows, which `rows` will still give."""
        first = list(islice(self.rows, count))
        self.rows = chain(first, self.rows)
        return first


def of_records(records: Iterator[tuple[int, Any]], source: Source) -> Table:
    def rows() -> Iterator[Row]:
        for line, record in records:
            if not isinstance(record, dict):
                raise InputError("each row must be a JSON object", source.name, line)
            yield line, record

    table = Table([], rows())
    table.columns = list(dict.fromkeys(key for _, row in table.sample() for key in row))
    return table


def filled(cells: Sequence[Any]) -> list[Any]:
    return [cell for cell in cells if cell is not None and (not isinstance(cell, str) or cell.strip())]


def alike(one: Any, other: Any) -> bool:
    """Whether two cells could be of one column: an id is not like the rest of a sentence."""
    return all(
        bool(re.search(mark, str(one).strip())) == bool(re.search(mark, str(other).strip()))
        for mark in (r"\d", r"\s", r"\.$")
    )


def find_header(head: Sequence[Sequence[Any]], known: Collection[str]) -> tuple[int | None, int]:
    """Which of the first rows is the header, if any is; and how sure that is, which is 0 with no known name in it."""
    best, best_rank, widest = None, (0, 0), 0
    width = max((len(filled(cells)) for cells in head), default=0)
    for index, cells in enumerate(head):
        names = filled(cells)
        if names and all(len(str(name)) <= _LONGEST_NAME for name in names):
            score = sum(1 + (name in SURE_TEXT) for name in {plain(str(name)) for name in names} if name in known)
            # A title is mostly narrower than its table, so a row under one as wide as itself is more likely data.
            enough = 1 if len(names) > widest or widest <= 2 else 3
            if (rank := (score, min(len(names), 2))) > best_rank and score >= enough:
                best, best_rank = index, rank
        widest = max(widest, len(names))
    if best is None:
        full = (index for index, cells in enumerate(head) if len(filled(cells)) > width / 2)
        best = next(full, None)
        if best is not None and not all(_is_plainly_name(name) for name in filled(head[best])):
            best = None
    return best, best_rank[0]


def _is_plainly_name(cell: Any) -> bool:
    name = str(cell).strip()
    return len(name) <= 64 and name.count(" ") < 4 and not name.endswith(".") and not _NUMBER.fullmatch(name)


def of_cells(rows: Iterator[Cells], known: Collection[str], source: Source, context: Context) -> Table:
    """`known` holds the plain names of the columns that the caller looks for."""
    rows = (row for row in rows if filled(row[1]))
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise NothingToReadError("the file is empty", source.name)
    at, sureness = find_header([cells for _, cells in head], known)
    if at is None:
        header: list[Any] = [None] * max(len(cells) for _, cells in head)
    else:
        header = head[at][1]
        if at:
            context.report.tally.add("Rows above the header, skipped", source.name, at)
        head = head[at + 1 :]
    columns = _names(header)
    named = [column for column in columns if not CONTINUED.fullmatch(column)]
    return Table(named, _rows(head, rows, header, columns, source, context), at is not None, sureness > 0)


def _names(header: list[Any]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = unguarded(("" if cell is None else str(cell)).strip().strip("\ufeff\u200b")) or f"column {number}"
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def _rows(
    head: list[Cells], rest: Iterator[Cells], header: list[Any], columns: list[str], source: Source, context: Context
) -> Iterator[Row]:
    continued = [(column, found[1]) for column in columns if (found := CONTINUED.fullmatch(column))]
    # Every row may end in a spare delimiter. One row that is wider than the others has one in its text, and has pushed
    # the rest of its note into the next column, even if what it pushed out at the end was empty.
    width = min((len(cells) for _, cells in head if len(cells) >= len(columns) and cells != header), default=0)
    text = first_named(columns, NOTE_ROLES["text"]) if context.format in ("csv", "tsv") else None
    spare_from = columns.index(text) + 1 if text else len(columns)
    for line, cells in chain(head, rest):
        if (cells == header and len(header) > 1) or is_furniture(cells, len(header)):
            context.notice("Repeated headers, rules and row counts, skipped", source, line)
            continue
        if len(cells) > len(columns) and filled(cells[spare_from if len(cells) > width else len(columns) :]):
            cause = f"the row has {len(cells)} cells, not {len(columns)}; a cell with the delimiter in it needs quotes"
            raise InputError(cause, source.name, line)
        row = dict(zip(columns, cells, strict=False))
        for column, start in continued:
            if rest := row.pop(column, None):
                row[start] = f"{row.get(start) or ''}{rest}"
        yield line, row


def is_furniture(cells: list[Any], width: int) -> bool:
    if not isinstance(cells[0], str) or not FURNITURE.fullmatch(cells[0].strip()):
        return False
    if cells[0].startswith("-") and width == 1:
        return False
    return all(FURNITURE.fullmatch(str(cell).strip()) for cell in filled(cells))


_NEEDS_GUARD = re.compile(rf"'*(?:[=+\-@\t\r]|\s*(?:{'|'.join(map(re.escape, sorted(NULLS)))})\s*\Z)")


def guarded(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula, and us from reading it as `NULL`."""
    return f"'{cell}" if _NEEDS_GUARD.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell) else cell


def key_of(cell: Any, what: str) -> str | None:
    """An id, exactly. One that a spreadsheet has rounded would merge different people, so it is refused."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        cell = int(cell)
    key = "" if cell is None else str(cell).strip()
    if (isinstance(cell, float) and abs(cell) >= 1e15) or re.fullmatch(r"\d([.,]\d+)?E\+\d+", key):
        raise InputError(
            f"a {what} has lost digits to a spreadsheet's number format (as in 1.23E+15); export it as text"
        )
    return (key[2:-1] if re.fullmatch(r'="\d+"', key) else key) or None
