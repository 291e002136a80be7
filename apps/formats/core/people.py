"""Patient tables and staff rosters, from CSV, Excel, Parquet, JSON or FHIR."""

import json
import re
import sqlite3
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, Generic, TypeVar

from apps.base.core.errors import InputError
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.formats.core.checking import DECIMAL_IDS, is_decimal_id, whole_days
from apps.formats.core.context import Context, place
from apps.formats.core.dates import DATE_ORDERS, order_shown, parse_date
from apps.formats.core.limits import Limits
from apps.formats.core.listing import list_files
from apps.formats.core.options import ReadOptions
from apps.formats.core.people_columns import PATIENTS, STAFF
from apps.formats.core.people_tables import Person, people
from apps.formats.core.report import ReadReport
from apps.formats.core.scratch import scratch

PATIENT_ROLES, STAFF_ROLES = tuple(PATIENTS.roles), tuple(STAFF.roles)

_SCHEMA = """
CREATE TABLE patients (n INTEGER PRIMARY KEY, id UNIQUE);
CREATE TABLE rows (patient, person);
CREATE TABLE study_ids (id PRIMARY KEY) WITHOUT ROWID;
"""
_NUMBER = "INSERT INTO patients VALUES (NULL, ?) ON CONFLICT (id) DO UPDATE SET id = id RETURNING n"
_SAMPLED_ROWS = 5000
_TOTAL = re.compile(r"(grand |sub)?totals?\b.*", re.IGNORECASE)
_NO_VALUE = re.compile(r"n/?a|nan|nat|none|unknown|[-?.]+", re.IGNORECASE)

Record = TypeVar("Record", PatientRecord, StaffRecord)


@dataclass(frozen=True, slots=True)
class PeopleOptions:
    file: ReadOptions = field(default_factory=ReadOptions)  # Its format, encoding, delimiter, sheet, name and limits.
    columns: Mapping[str, str] = field(default_factory=dict)  # By role; "" for none. Other roles are guessed.
    attribute_columns: tuple[str, ...] | None = None  # By default, every other column.
    date_order: str | None = None  # One of `DATE_ORDERS`. Needed only where no date in the table shows it.

    def as_dict(self) -> dict[str, Any]:
        attributes = None if self.attribute_columns is None else list(self.attribute_columns)
        own = {"columns": dict(self.columns), "attribute_columns": attributes, "date_order": self.date_order}
        return {"file": self.file.as_dict(), **own}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "PeopleOptions":
        attributes = stored.get("attribute_columns")
        file = ReadOptions.from_dict(stored.get("file") or {})
        return cls(
            file,
            stored.get("columns") or {},
            None if attributes is None else tuple(attributes),
            stored.get("date_order"),
        )


@dataclass(frozen=True)
class PeoplePreview(Generic[Record]):
    """The first people. If reading failed, `error` says why, and the report holds what was found until then."""

    people: list[Record]
    report: ReadReport
    error: str | None = None


_DEFAULTS = PeopleOptions()


def read_patients(
    path: Path, options: PeopleOptions = _DEFAULTS, report: ReadReport | None = None, progress: Progress = unwatched
) -> Iterator[PatientRecord]:
    """One record a patient. A patient's several rows add up to all their names and record numbers."""
    return _patients(path, options, report or ReadReport(), progress, None)


def read_staff(
    path: Path, options: PeopleOptions = _DEFAULTS, report: ReadReport | None = None, progress: Progress = unwatched
) -> Iterator[StaffRecord]:
    """One record for each name of a member of staff."""
    return _staff(path, options, report or ReadReport(), progress, None)


def preview_patients(path: Path, options: PeopleOptions = _DEFAULTS, count: int = 5) -> PeoplePreview[PatientRecord]:
    report = ReadReport()
    return _preview(_patients(path, options, report, unwatched, _SAMPLED_ROWS), report, count)


def preview_staff(path: Path, options: PeopleOptions = _DEFAULTS, count: int = 5) -> PeoplePreview[StaffRecord]:
    report = ReadReport()
    return _preview(_staff(path, options, report, unwatched, _SAMPLED_ROWS), report, count)


def _preview(stream: Generator[Record, None, None], report: ReadReport, count: int) -> PeoplePreview[Record]:
    found: list[Record] = []
    try:
        with closing(stream):
            found.extend(islice(stream, count))
    except InputError as error:
        return PeoplePreview(found, report, str(error))
    return PeoplePreview(found, report)


@contextmanager
def _context(
    path: Path, options: ReadOptions, report: ReadReport, progress: Progress, most: int | None
) -> Iterator[Context]:
    limits = options.limits or Limits()
    with list_files(path, options.name, limits) as files, report.being_filled():
        yield Context(options, limits, report, files, progress, sampling=most is not None)


def _staff(
    path: Path, options: PeopleOptions, report: ReadReport, progress: Progress, most: int | None
) -> Generator[StaffRecord, None, None]:
    with (
        _context(path, options.file, report, progress, most) as context,
        scratch("CREATE TABLE seen (who PRIMARY KEY)") as seen,
    ):
        for person in people(STAFF, options.columns, options.attribute_columns, context):
            names, where = _names(person), place(person.file, person.line)
            report.tally.add("Rows with no name, skipped", where, count=not names)
            for name in names:
                if seen.execute(
                    "INSERT OR IGNORE INTO seen VALUES (?)", (json.dumps([name, person.one("id")]),)
                ).rowcount:
                    report.count += 1
                    yield StaffRecord(name, person.one("id"), person.attributes)
                else:
                    report.tally.add("Repeated rows, kept once", where)


def _patients(
    path: Path, options: PeopleOptions, report: ReadReport, progress: Progress, most: int | None
) -> Generator[PatientRecord, None, None]:
    if options.date_order not in (None, *DATE_ORDERS):
        raise InputError(f"the date order must be {' or '.join(DATE_ORDERS)}")
    with _context(path, options.file, report, progress, most) as context, scratch(_SCHEMA) as database:
        shown: dict[str, str | None] = {}  # The date order of each file.
        for person in islice(people(PATIENTS, options.columns, options.attribute_columns, context), most):
            if _TOTAL.fullmatch(person.one("id") or "") and not _names(person):
                report.tally.add("Rows of totals, skipped", place(person.file, person.line))
                continue
            if not person.one("id"):
                if not any(person.cells.values()) and not person.attributes:
                    continue
                raise InputError("the row has no patient id", person.file, person.line)
            shown[person.file] = shown.get(person.file) or order_shown(person.one("birth_date") or "")
            (number,) = database.execute(_NUMBER, (person.one("id"),)).fetchone()
            stored = json.dumps([person.cells, person.attributes, person.file, person.line])
            database.execute("INSERT INTO rows VALUES (?, ?)", (number, stored))
        for _, rows in groupby(
            database.execute("SELECT patient, person FROM rows ORDER BY patient, rowid"), itemgetter(0)
        ):
            record = None
            for _, stored in rows:
                person = Person(*json.loads(stored))
                try:
                    own = _patient(person, options.date_order or shown[person.file])
                    _claim_study_id(own, record, database)
                    report.tally.add(
                        "Further rows of a patient, merged", place(person.file, person.line), count=bool(record)
                    )
                    record = _merged(record, own) if record else own
                except InputError as error:
                    raise InputError(error.cause, person.file, person.line) from None
            assert record
            report.tally.add(DECIMAL_IDS, place(person.file, person.line), count=is_decimal_id(record.id))
            report.count += 1
            context.advance()
            yield record


def _patient(person: Person, date_order: str | None) -> PatientRecord:
    born, shift = (
        cell if cell and not _NO_VALUE.fullmatch(cell) else None
        for cell in map(person.one, ("birth_date", "shift_days"))
    )
    return PatientRecord(
        id=person.cells["id"][0],
        names=_names(person),
        record_numbers=tuple(dict.fromkeys(person.cells.get("record_number", ()))),
        birth_date=parse_date(born, date_order) if born else None,
        attributes=person.attributes,
        study_id=person.one("study_id"),
        shift_days=whole_days(shift) if shift else None,
    )


def _names(person: Person) -> tuple[str, ...]:
    """Whole names, each with the given name first unless the table has it otherwise in one cell."""
    whole, first, middle, last, second, maiden = (
        person.one(role)
        for role in ("name", "first_name", "middle_name", "last_name", "second_last_name", "maiden_name")
    )
    if whole and last and not first and last.casefold() not in whole.casefold():  # "Nombre" and "Apellidos".
        whole, first = None, whole
    names = [whole, " ".join(filter(None, (first, middle, last, second)))]
    if maiden:
        names.append(" ".join(filter(None, (first, maiden))))
    return tuple(
        dict.fromkeys(" ".join(name.split()) for name in (*names, *person.cells.get("other_names", ())) if name)
    )


def _claim_study_id(own: PatientRecord, earlier: PatientRecord | None, database: sqlite3.Connection) -> None:
    new = own.study_id and not (earlier and earlier.study_id == own.study_id)
    if new and not database.execute("INSERT OR IGNORE INTO study_ids VALUES (?)", (own.study_id,)).rowcount:
        raise InputError("two patients have the same study id")


def _merged(first: PatientRecord, second: PatientRecord) -> PatientRecord:
    single: dict[str, Any] = {}
    for name in ("birth_date", "study_id", "shift_days"):
        values = {getattr(first, name), getattr(second, name)} - {None}
        if len(values) > 1:
            raise InputError(
                f"conflict: an earlier row gives this patient another {name.replace('_', ' ').removesuffix(' days')}"
            )
        single[name] = next(iter(values), None)
    return replace(
        first,
        names=tuple(dict.fromkeys(first.names + second.names)),
        record_numbers=tuple(dict.fromkeys(first.record_numbers + second.record_numbers)),
        attributes={**second.attributes, **first.attributes},
        **single,
    )
