"""The confidential table that joins a release to the site's other tables: real ids, released ids and shifts."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from apps.base.core.errors import InputError
from apps.formats.core.tables.table import guarded

TABLES = {"patients": "A row for each patient", "notes": "A row for each note"}
FORMATS = {"xlsx": "Excel", "csv": "CSV"}

_MOST_ROWS = 1_048_576

Cell = str | int | None


class Link(NamedTuple):
    patient: str | None
    released_patient: str | None
    shift_days: int | None
    note: str
    released_note: str


def write(links: Iterable[Link], path: Path, *, of: str, to: str) -> None:
    (_write_csv if to == "csv" else _write_workbook)(_rows(links, of), path)


def _rows(links: Iterable[Link], of: str) -> Iterator[Sequence[Cell]]:
    if of == "notes":
        yield Link._fields
        yield from links
        return
    yield Link._fields[:3]
    # A note with no patient is its own patient, and goes by its own ids.
    yield from dict.fromkeys(
        (link.note, link.released_note, link.shift_days) if link.patient is None else link[:3] for link in links
    )


def _write_csv(rows: Iterable[Sequence[Cell]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _write_workbook(rows: Iterable[Sequence[Cell]], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    table = list(rows)
    if len(table) > _MOST_ROWS:
        raise InputError(f"An Excel sheet holds at most {_MOST_ROWS - 1:,} rows. Choose CSV.")
    if any(isinstance(value, str) and ILLEGAL_CHARACTERS_RE.search(value) for row in table for value in row):
        raise InputError("An id has a control character, which Excel cannot hold. Choose CSV.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Confidential crosswalk")
    for column in "ABCDE":
        sheet.column_dimensions[column].width = 24
    for row in table:
        cells = [WriteOnlyCell(sheet, value) for value in row]
        for cell, value in zip(cells, row, strict=True):
            if isinstance(value, str):  # Never a formula or a number, even once the cell is edited.
                cell.data_type, cell.number_format = "s", "@"
        sheet.append(cells)
    book.save(path)
