"""CSV, TSV and their kin."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple

from apps.base.core.errors import InputError
from apps.formats.core.columns import NOTE_ROLES, first_named
from apps.formats.core.context import Context
from apps.formats.core.decoding import Decoded, split_lines
from apps.formats.core.sources import Source
from apps.formats.core.tables.table import (
    FURNITURE,
    HEAD_ROWS,
    NULLS,
    Cells,
    Table,
    alike,
    filled,
    find_header,
    is_furniture,
    of_cells,
    unguarded,
)

DELIMITERS = ",\t;|~^¦\x1f"
_NO_DELIMITER = "\uffff"  # For a table of one column, in which a comma is text.
_SEP_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SAMPLED_ROWS = 2000
_RUNNING_ON: dict[str, Any] = {}


class Layout(NamedTuple):
    delimiter: str
    header: list[str]
    header_line: int  # 0 with no header.
    sureness: int
    regular: float  # The share of the first rows that are as wide as the header.


def layout_of(head: str, known: Collection[str], delimiter: str | None = None) -> Layout:
    """The delimiter under which the start of a file has the best header and the most regular rows."""
    lines = split_lines(head)
    if not delimiter and lines and (announced := _SEP_LINE.fullmatch(lines[0])):
        delimiter = announced[1]
    layouts = [
        _layout(lines, known, each) for each in delimiter or [each for each in DELIMITERS if each in head] or ","
    ]
    best = max(layouts, key=lambda each: (each.sureness, len(each.header) > 1, each.regular, len(each.header)))
    return best._replace(delimiter=_NO_DELIMITER) if len(best.header) == 1 and not delimiter else best


def _layout(lines: list[str], known: Collection[str], delimiter: str) -> Layout:
    rows: list[Cells] = []
    with suppress(csv.Error):
        reader = csv.reader(lines, delimiter=delimiter)
        rows.extend(islice(((reader.line_num, cells) for cells in reader if filled(cells)), HEAD_ROWS))
    at, sureness = find_header([cells for _, cells in rows], known)
    line, header = rows[at or 0] if rows else (0, [])
    body = [cells for _, cells in rows[(at or 0) + 1 :]]
    regular = sum(len(cells) == len(header) for cells in body) / len(body) if body else 0
    return Layout(delimiter, header, 0 if at is None else line, sureness, regular)


@contextmanager
def open_table(source: Source, context: Context, known: Collection[str]) -> Iterator[Table]:
    options = context.options
    if options.delimiter and (len(options.delimiter) != 1 or options.delimiter in '"\r\n'):
        raise InputError("the delimiter must be one character other than a quote")
    csv.field_size_limit(max(csv.field_size_limit(), min(context.limits.record_size, 2**31 - 1)))
    layout = layout_of(next(Decoded(source, options.encoding).chunks(), ""), known, options.delimiter)
    if not context.report.count and layout.delimiter != _NO_DELIMITER:
        context.report.delimiter = layout.delimiter
    dialect = _dialect(layout, source, context)
    with context.decoded(source) as decoded:
        rows = _parse(decoded.lines(), layout, dialect, source)
        if dialect is _RUNNING_ON:
            context.notice(
                "Files with line ends in unquoted cells, whose rows were found by counting delimiters", source
            )
        if layout.header_line > 1:
            context.notice("Files with a title above the header, which was skipped", source)
        yield of_cells(_cleaned(rows), known, source, context)


def _dialect(layout: Layout, source: Source, context: Context) -> dict[str, Any]:
    """Warehouses often quote nothing, or escape with a backslash. Those are tried if the usual quoting does not fit."""
    spaced = len(layout.header) > 1 and all(name.startswith(" ") for name in layout.header[1:])
    usual = {"delimiter": layout.delimiter, "strict": True, "skipinitialspace": spaced}
    others = [{**usual, "escapechar": "\\"}]
    if layout.delimiter in "\t|":
        others = [{**usual, "quoting": csv.QUOTE_NONE}, *others, _RUNNING_ON]
    width = len(layout.header)
    for dialect in (usual, *others):
        lines = Decoded(source, context.options.encoding, lambda count: context.advance()).lines()
        rows = islice(_parse(lines, layout, dialect, source), _SAMPLED_ROWS if context.sampling else None)
        try:
            if all(len(cells) == width or not filled(cells) or is_furniture(cells, width) for _, cells in rows):
                return dialect
        except InputError as error:
            if error.cause.startswith(context.limits.note_too_long) and layout.delimiter not in "\t|":
                raise
    return usual


def _parse(lines: Iterable[str], layout: Layout, dialect: dict[str, Any], source: Source) -> Iterator[Cells]:
    above = max(layout.header_line - 1 - sum(name.count("\n") for name in layout.header), 0)
    line, size, most = above + 1, 0, source.limits.record_size

    def bounded() -> Iterator[str]:
        nonlocal size
        for each in islice(lines, above, None):
            if (size := size + len(each) + 8 * (1 + each.count(layout.delimiter))) > most:
                raise InputError(f"{source.limits.note_too_long}, or a quote is never closed", source.name, line)
            yield each

    reader = _RunningOn(bounded(), layout) if dialect is _RUNNING_ON else csv.reader(bounded(), **dialect)
    try:
        for cells in reader:
            if cells:
                yield line, cells
            line, size = above + reader.line_num + 1, 0
    except csv.Error as error:
        unclosed = "end of data" in str(error)
        cause = (
            "a quote is never closed"
            if unclosed
            else "a quote within a quoted cell is not doubled, or one is never closed"
        )
        raise InputError(cause, source.name, line) from None


class _RunningOn:
    """Rows as a bulk copy writes them: nothing is quoted, and the text runs on over as many lines as it has."""

    def __init__(self, lines: Iterator[str], layout: Layout) -> None:
        self._lines, self._delimiter, self._header = lines, layout.delimiter, layout.header
        self._text_column = first_named(layout.header, NOTE_ROLES["text"])
        self.line_num = 0

    def __iter__(self) -> Iterator[list[str]]:
        row: list[str] = []
        missing, first_cell = 0, ""
        for line in self._lines:
            delimiters, start = line.count(self._delimiter), line.partition(self._delimiter)[0]
            if missing <= 0 and (delimiters or (line.startswith("(") and FURNITURE.fullmatch(line.strip()))):
                if row:
                    yield self._cells(row)
                row, missing, first_cell = [], len(self._header) - 1, start
            elif delimiters and alike(start, first_cell):
                raise csv.Error  # More likely a row of its own, after one that left out its empty cells.
            row.append(line)
            missing -= delimiters
            self.line_num += 1
        yield self._cells(row)

    def _cells(self, row: list[str]) -> list[str]:
        cells = "".join(row).rstrip("\r\n").split(self._delimiter)
        for name, cell in zip(self._header, cells, strict=False):
            if "\n" in cell and (name != self._text_column or cell.startswith('"')):
                raise csv.Error
        return cells


def _cleaned(rows: Iterator[Cells]) -> Iterator[Cells]:
    for line, cells in rows:
        yield line, [None if cell.strip() in NULLS else unguarded(cell) for cell in cells]
