"""CSV and TSV, in UTF-8."""

import csv
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from apps.corpora.core.notes import Note
from apps.formats.core.report import Tally
from apps.formats.core.tables.table import guarded
from apps.formats.core.writers.columns import SPANS, as_text, laid_out
from apps.formats.core.writers.protocol import WriteOptions

AS_TEXT = "Metadata fields whose numbers, lists or other values became text"


def write_csv(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    with laid_out(notes, options, dropped) as sheet, path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=options.delimiter or ",")
        writer.writerow(map(guarded, sheet.headers.values()))
        for row in sheet.rows():
            writer.writerow([_cell(value, dropped) for value in row])
        for name, header in sheet.headers.items():
            if name not in (SPANS, "meta.shift_days") and sheet.types[name] - {str}:
                dropped.add(AS_TEXT, header)


def write_tsv(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    write_csv(notes, path, replace(options, delimiter="\t"), dropped)


def _cell(value: Any, dropped: Tally) -> str:
    if not isinstance(value, str):
        return "" if value is None else as_text(value)
    cell = guarded(value)
    if cell is not value:
        dropped.add("Cells given a leading apostrophe, so that a spreadsheet keeps them as text (reading removes it)")
    return cell
