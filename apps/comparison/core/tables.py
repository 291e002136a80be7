"""Results as CSV files."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from apps.comparison.core.groups import GROUPS
from apps.comparison.core.results import Cell, Place, Result, Table
from apps.formats.core.tables.writing import write_csv

FIGURES = "figures.csv"

# By corpus, and then by group.
Results = Mapping[str, Mapping[str, Result]]

_FIGURE_COLUMNS = (
    *("Topic", "Group", "Measure", "Title", "Value", "Low", "High", "Ceiling", "Ceiling low", "Ceiling high"),
    *("Flagged", "Sentence", "Reason"),
)
_PAIR_COLUMNS = ("Kind", "Synthetic note", "Start", "End", "Real note", "Real start", "Real end", "Sentence")


def write_tables(folder: Path, results: Results, *, confidential: bool = False) -> None:
    """One file of figures, and one for each table. The name of a confidential file says so."""
    for table in joined(results, confidential=confidential):
        write_csv(folder / f"{table.name}.csv", table.columns, table.rows)


def joined(results: Results, *, confidential: bool = False) -> Iterator[Table]:
    """Each table once, with the rows of every corpus."""
    by_name: dict[str, dict[str, Table]] = {}
    for corpus, own in results.items():
        for table in _tables(own, confidential):
            by_name.setdefault(table.name, {})[corpus] = table
    for name, tables in by_name.items():
        yield stacked(name, next(iter(tables.values())).title, tables)


def stacked(name: str, title: str, tables: Mapping[str, Table]) -> Table:
    """`tables` are by corpus. One with no held-out notes has fewer columns."""
    columns = list(dict.fromkeys(column for table in tables.values() for column in table.columns))
    rows = tuple(
        (corpus, *map(dict(zip(table.columns, row, strict=True)).get, columns))
        for corpus, table in tables.items()
        for row in table.rows
    )
    return Table(name, title, ("Corpus", *columns), rows)


def _tables(results: Mapping[str, Result], confidential: bool) -> Iterator[Table]:
    rows = tuple(row for name, result in results.items() for row in _figure_rows(name, result))
    yield Table(Path(FIGURES).stem, "Figures", _FIGURE_COLUMNS, rows)
    for result in results.values():
        yield from result.tables
        if confidential:
            yield from (replace(table, name=f"confidential-{table.name}") for table in result.quoting_tables)
    if confidential:
        pairs = [
            (pair.kind, *_place_cells(pair.synthetic), *_place_cells(pair.real), pair.sentence)
            for result in results.values()
            for pair in result.pairs
        ]
        yield Table("confidential-pairs", "Pairs", _PAIR_COLUMNS, tuple(pairs))


def _place_cells(place: Place | None) -> tuple[Cell, Cell, Cell]:
    return (place.note, place.start, place.end) if place else (None, None, None)


def _figure_rows(name: str, result: Result) -> Iterator[tuple[Cell, ...]]:
    group, none = GROUPS[name], (None, None)
    if result.reason:
        yield group.topic, name, None, group.title, *[None] * 8, result.reason
    for own in result.figures:
        values = (own.value, *(own.interval or none), own.ceiling, *(own.ceiling_interval or none))
        yield group.topic, name, own.name, own.title, *values, "yes" if own.flagged else "no", own.sentence, own.reason
