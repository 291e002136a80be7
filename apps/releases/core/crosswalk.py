"""The confidential table that joins a release to the site's other tables: real ids, released ids and shifts."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from apps.base.core.errors import InputError
from apps.formats.core.tables.table import guarded
from apps.formats.core.writers.excel import MOST_ROWS, write_sheet

TABLES = {"patients": "A row for each patient", "notes": "A row for each note"}
FORMATS = {"xlsx": "Excel", "csv": "CSV"}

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
    table = list(rows)
    if len(table) > MOST_ROWS:
        raise InputError(f"An Excel sheet holds at most {MOST_ROWS - 1:,} rows. Choose CSV.")
    write_sheet(table, path, name="Confidential crosswalk", size=(len(table), len(table[0])), width=24)
