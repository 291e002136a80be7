"""Lists of patients' ids, as people paste or save them, and the patients that they mean."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from apps.base.core.errors import InputError
from apps.base.core.progress import unwatched
from apps.corpora.core.people import loosely
from apps.formats.core.columns import NOTE_ROLES, first_named
from apps.formats.core.context import Context
from apps.formats.core.decoding import Decoded
from apps.formats.core.limits import Limits
from apps.formats.core.listing import list_files
from apps.formats.core.options import ReadOptions
from apps.formats.core.report import ReadReport
from apps.formats.core.tables import excel
from apps.formats.core.tables.table import key_of, unguarded

LARGEST_FILE = 10 * 2**20
LONGEST_ID = 200

_HEADERS = (*NOTE_ROLES["patient"], "patients", "patientids", "mrns", "recordnumber", "id", "ids")


def ids_in_file(path: Path) -> list[str]:
    """From text, CSV, TSV or an Excel workbook.

    Text is not opened as a table, since a table's reader may take the first id of a bare list for a title.
    """
    if path.stat().st_size > LARGEST_FILE:
        raise InputError("The list is over 10 MB. Save the column of ids alone.")
    with list_files(path, "The list", Limits()) as files:
        context, sources = Context(ReadOptions(), Limits(), ReadReport(), files, unwatched), list(islice(files, 2))
        if len(sources) != 1:
            raise InputError("The list must be one file of ids.")
        with sources[0].open() as file:
            is_workbook = file.read(4) == b"PK\3\4"
        if not is_workbook:
            return ids_in(Decoded(sources[0], None).whole(LARGEST_FILE))
        with excel.open_table(sources[0], context, _HEADERS) as table:
            rows = [[_shown(row.get(column)) for column in table.columns] for _, row in table.rows]
            return _ids([table.columns, *rows] if table.named else rows)


def ids_in(text: str) -> list[str]:
    """One id a line, ids between commas, or a table with a column named for them."""
    if re.search(r"[\0-\x08\x0e-\x19\ud800-\udfff\ufffd]", text):
        raise InputError("The list is not text. Save it as CSV or as an Excel workbook (.xlsx).")
    lines = [line for line in re.split(r"\r\n?|\n", text.removeprefix("\ufeff")) if line.strip()]
    delimiter = max(",\t;|", key="".join(lines[:20]).count)
    try:
        return _ids(list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)))
    except csv.Error:
        raise InputError("The list cannot be read: look for a stray quotation mark.") from None


def _shown(cell: object) -> str:
    is_number = isinstance(cell, int | float) and not isinstance(cell, bool) and not cell % 1
    return (key_of(cell, "patient id") if is_number else None if cell is None else str(cell)) or ""


def _ids(table: Sequence[Sequence[str]]) -> list[str]:
    rows = [[cell.strip() for cell in row] for row in table if any(map(str.strip, row))]
    header = next((at for at, row in enumerate(rows[:10]) if first_named(row, _HEADERS)), None)
    widths = {len(list(filter(None, row))) for row in rows}
    # Only a table can have a title above its header. In a plain list, the lines above are ids.
    if header is not None and (header == 0 or len(rows[header]) > len(list(filter(None, rows[0])))):
        column = rows[header].index(first_named(rows[header], _HEADERS) or "")
        cells = [cell for row in rows[header + 1 :] for cell in row[column : column + 1]]
    elif len(rows) > 1 and min(widths) > 1:
        raise InputError("The list has several columns. Give one id a line, or head their column “patient”.")
    else:
        cells = [cell for row in rows for cell in row]
    if any(len(cell) > LONGEST_ID for cell in cells):
        raise InputError(f"An id on the list is over {LONGEST_ID} characters long. Give one id a line.")
    if any(re.fullmatch(r"\d(\.\d+)?E\+\d+", cell) for cell in cells):
        raise InputError("A spreadsheet has rounded ids on the list, as in 1.2E+15. Save that column as text.")
    return list(dict.fromkeys(unguarded(cell) for cell in cells if cell))


@dataclass(frozen=True, slots=True)
class Matches:
    patients: frozenset[int]
    unknown: list[str]


class Directory:
    """Finds patients by their id or by a record number. `names` gives each patient's id first."""

    def __init__(self, names: Mapping[int, Sequence[str]]) -> None:
        self._exact: defaultdict[str, set[int]] = defaultdict(set)
        self._loose: defaultdict[str, set[int]] = defaultdict(set)
        for patient, own in names.items():
            self._exact[own[0]].add(patient)
            for name in own:
                self._loose[loosely(name)].add(patient)

    def surely(self, ids: Iterable[str]) -> Matches:
        """For taking patients in: an id that could be either of two patients' is unknown."""
        return self._matches({one: self._exact.get(one) or self._only(self._loose.get(loosely(one))) for one in ids})

    def possibly(self, ids: Iterable[str]) -> Matches:
        """For leaving patients out: everyone whom an id could mean."""
        return self._matches({one: self._loose.get(loosely(one)) for one in ids})

    @staticmethod
    def _only(patients: set[int] | None) -> set[int] | None:
        return patients if patients and len(patients) == 1 else None

    @staticmethod
    def _matches(found: Mapping[str, set[int] | None]) -> Matches:
        patients = frozenset(patient for each in found.values() for patient in each or ())
        return Matches(patients, [one for one, each in found.items() if not each])
