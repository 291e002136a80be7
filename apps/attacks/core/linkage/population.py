"""The people among whom an attacker looks for a patient, held as a column of numbers for each attribute."""

import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.base.core.errors import InputError
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.people import PatientRecord
from apps.formats.core.columns import find_column, listed
from apps.formats.core.context import Context
from apps.formats.core.dates import order_shown, parse_date
from apps.formats.core.limits import Limits
from apps.formats.core.listing import list_files
from apps.formats.core.options import ReadOptions
from apps.formats.core.people_columns import PATIENTS
from apps.formats.core.people_tables import Roster, people
from apps.formats.core.report import ReadReport

Integers = NDArray[np.int64]
# A person's id and their attributes.
Person = tuple[str, Mapping[str, Any]]

UNKNOWN = 0
BIRTH_YEAR = "birth_year"

_NO_VALUE = re.compile(r"|n/?a|nan|nat|null|unknown|[-?.]+|#n/a|#\S+[!?]")
_PADDED_NUMBER = re.compile(r"0*(\d{1,2})|(\d+)\.0+")
_ROSTER = Roster(
    "people", "Patient", {role: PATIENTS.roles[role] for role in ("id", "record_number", "birth_date")}, ("id",), "id"
)


def class_of(value: Any) -> str | None:
    """A value as it is compared, or `None` if it is missing. Tables differ in case, and write March as 3, 03 or 3.0."""
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    return None if value is None else _class_of(str(value))


@lru_cache(maxsize=1 << 16)
def _class_of(written: str) -> str | None:
    plain = " ".join(unicodedata.normalize("NFKC", written).casefold().split())
    if number := _PADDED_NUMBER.fullmatch(plain):
        return number[1] or number[2]
    return None if _NO_VALUE.fullmatch(plain) else plain


def attributes_of(record: PatientRecord) -> dict[str, str]:
    return {**({BIRTH_YEAR: str(record.birth_date.year)} if record.birth_date else {}), **record.attributes}


@dataclass(frozen=True, slots=True, eq=False)
class Population:
    """`codes` has a row for each person and a column for each attribute. `classes` gives each value's code, from 1."""

    attributes: tuple[str, ...]
    classes: tuple[Mapping[str, int], ...]
    codes: NDArray[np.int32]
    rows: Mapping[str, int]
    repeated: int = 0

    def __len__(self) -> int:
        return len(self.codes)

    def codes_of(self, column: int, values: Iterable[str]) -> Integers:
        """A value that nobody has takes the code after the last."""
        known = self.classes[column]
        return np.array([known.get(value, len(known) + 1) for value in values])

    @classmethod
    def of(cls, attributes: Sequence[str], persons: Iterable[Person]) -> "Population":
        """Of several rows with one id, the first counts."""
        classes: list[dict[str, int]] = [{} for _ in attributes]
        codes, repeated = array("i"), 0
        rows: dict[str, int] = {}
        for person, values in persons:
            if person in rows:
                repeated += 1
                continue
            rows[person] = len(rows)
            for name, known in zip(attributes, classes, strict=True):
                value = class_of(values.get(name))
                codes.append(UNKNOWN if value is None else known.setdefault(value, len(known) + 1))
        table = np.frombuffer(codes, dtype=np.int32).reshape(len(rows), len(attributes))
        return cls(tuple(attributes), tuple(classes), table, rows, repeated)


def read_people(
    path: Path, attributes: Sequence[str], *, name: str | None = None, progress: Progress = unwatched
) -> Iterator[Person]:
    """From any table that can hold patients, with an id and a column for each attribute. It is read as a stream."""
    limits, report = Limits(), ReadReport()
    with list_files(path, name, limits) as files:
        columns: dict[str, str | None] = {}
        for person in people(_ROSTER, {}, None, Context(ReadOptions(name=name), limits, report, files, progress)):
            columns = columns or _columns(attributes, report, person.file)
            if not (own_id := person.one("id")):
                raise InputError("the row has no id", person.file, person.line)
            if own_id.casefold() in ("total", "totals", "grand total"):
                continue
            try:
                values = {
                    attribute: person.attributes.get(column) if column else _year(person.one("birth_date"))
                    for attribute, column in columns.items()
                }
            except InputError as error:
                raise InputError(error.cause, person.file, person.line) from None
            yield own_id, values


def _columns(attributes: Sequence[str], report: ReadReport, file: str) -> dict[str, str | None]:
    """`None` stands for the year of the date of birth."""
    columns = {attribute: find_column(report.meta_columns, attribute) for attribute in attributes}
    for attribute, column in columns.items():
        if column is None and not (attribute == BIRTH_YEAR and "birth_date" in report.chosen):
            raise InputError(f"has no column {attribute}; its attributes are: {listed(report.meta_columns)}", file)
    return columns


@lru_cache(maxsize=1 << 16)
def _year(born: str | None) -> str | None:
    """The order of day and month does not matter here."""
    return str(parse_date(born, order_shown(born) or "dmy").year) if born and class_of(born) else None
