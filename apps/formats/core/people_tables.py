"""The rows of patient tables and staff rosters, with each column's role."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

from apps.base.core.characters import UNSTORABLE, storable
from apps.base.core.errors import InputError
from apps.formats.core.checking import LONGEST_ID
from apps.formats.core.columns import SURE_TEXT, assign, find_column, first_named, plain
from apps.formats.core.context import Context, NothingToReadError
from apps.formats.core.detection import detect
from apps.formats.core.jsonstream import JsonStream
from apps.formats.core.names import format_named
from apps.formats.core.readers import fhir, fhir_people
from apps.formats.core.sources import PAPERWORK, Source
from apps.formats.core.tables.opening import OPENERS, known_names, open_table
from apps.formats.core.tables.table import Table, key_of, of_records

_LONGEST_CELL = 10_000


@dataclass(frozen=True, slots=True)
class Roster:
    """One kind of table of people."""

    title: str
    resource: str  # In FHIR.
    roles: Mapping[str, Sequence[str]]
    needs: tuple[str, ...]  # At least one of these roles.
    needs_title: str


@dataclass(frozen=True, slots=True)
class Person:
    cells: dict[str, list[str]]  # By role.
    attributes: dict[str, str]
    file: str
    line: int

    def one(self, role: str) -> str | None:
        return next(iter(self.cells.get(role, ())), None)


def people(
    roster: Roster, asked: Mapping[str, str], attributes: Sequence[str] | None, context: Context
) -> Iterator[Person]:
    refusal = None
    for source in context.files:
        if not context.files.is_one_file and PAPERWORK.fullmatch(source.path.rpartition("/")[2]):
            continue
        try:
            with _table(source, roster, asked, context) as table:
                chosen, others = _choose(table, roster, asked, attributes, source, context)
                context.report.formats[context.format] += 1
                for line, row in table.rows:
                    try:
                        cells = {
                            role: [text for name in names for text in _texts(row.get(name), role)]
                            for role, names in chosen.items()
                        }
                        values = {storable(name): "; ".join(_texts(row.get(name), "")) for name in others}
                    except InputError as error:
                        raise InputError(error.cause, source.name, line) from None
                    yield Person(cells, {name: value for name, value in values.items() if value}, source.name, line)
        except NothingToReadError as error:
            refusal = refusal or error
            context.notice(f"Files that hold no {roster.title}, skipped", source)
    if not context.report.formats:
        raise refusal or InputError(f"holds no {roster.title}", context.files.name or "the input")


@contextmanager
def _table(source: Source, roster: Roster, asked: Mapping[str, str], context: Context) -> Iterator[Table]:
    known = known_names(roster.roles, asked.values())
    context.format = format_named(context.options.format) if context.options.format else detect(source, context, known)
    if context.format == "text" and context.files.is_one_file:
        context.format = "csv"
    if context.format in OPENERS:
        with open_table(source, context, known) as table:
            yield table
        return
    if context.format not in ("jsonl", "fhir"):
        raise NothingToReadError(f"is no table of {roster.title}; use CSV, Excel, Parquet, JSON or FHIR", source.name)
    with context.decoded(source) as decoded:
        records = JsonStream(decoded.chunks(), source).records()
        if first := next(records, None):
            records = chain([first], records)
            if isinstance(first[1], dict) and fhir.is_fhir(first[1]):
                context.format, records = "fhir", fhir_people.rows(records, roster.resource)
        yield of_records(records, source)


def _choose(
    table: Table,
    roster: Roster,
    asked: Mapping[str, str],
    attributes: Sequence[str] | None,
    source: Source,
    context: Context,
) -> tuple[dict[str, list[str]], list[str]]:
    """The columns of each role, and those that are attributes."""
    report = context.report
    if unknown := asked.keys() - roster.roles.keys():
        raise InputError(f"a column cannot be the {min(unknown)}; the roles are: {', '.join(roster.roles)}")
    single, missing = assign(table.columns, roster.roles, asked)
    if "record_number" in single and "id" not in single and asked.get("id") is None:
        single["id"] = single["record_number"]
    chosen = {role: [column] for role, column in single.items()}
    for role in ("record_number", "other_names"):  # A table may well have several of these.
        if role in chosen and role not in asked:
            chosen[role] = [name for name in table.columns if plain(name) in roster.roles[role]]
    taken = {name for names in chosen.values() for name in names}
    others = [name for name in table.columns if name not in taken]
    if attributes is not None:
        missing += [name for name in attributes if not find_column(table.columns, name)]
        others = [found for name in attributes if (found := find_column(table.columns, name))]
    if not report.formats:
        report.columns, report.chosen, report.meta_columns = table.columns, single, others
    if not table.sample(1):
        raise NothingToReadError(f"holds no {roster.title}", source.name)
    if len(single) < 2 and first_named(others, SURE_TEXT):
        raise NothingToReadError(f"is a table of notes, not of {roster.title}", source.name)
    if missing:
        raise NothingToReadError(f"has no column {missing[0]!r}; {table.choices}", source.name)
    if single.keys().isdisjoint(roster.needs):
        raise NothingToReadError(f"cannot tell which column has the {roster.needs_title}; {table.choices}", source.name)
    return chosen, others


def _texts(cell: Any, role: str) -> list[str]:
    if isinstance(cell, list):
        return [text for each in cell if not isinstance(each, list) for text in _texts(each, role)]
    if role in ("id", "record_number", "study_id"):
        cell = key_of(cell, "person's id or number")
    elif isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = "" if cell is None else str(cell).strip()
    if len(text) > (LONGEST_ID if role in ("id", "study_id") else _LONGEST_CELL):
        raise InputError("a cell is too long for a table of people; is it a table of notes?")
    if UNSTORABLE.search(text):
        raise InputError("a cell holds NUL or half a character")
    parts = re.split(r"[;|]", text) if role in ("record_number", "other_names") else [text]
    return [part.strip() for part in parts if part.strip()]
