"""Tables of figures as CSV that a spreadsheet opens safely."""

import csv
from collections.abc import Iterable
from pathlib import Path

from apps.formats.core.tables.table import guarded


def write_csv(path: Path, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    # With a byte order mark, without which Excel misreads accents.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guarded, columns))
        writer.writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
