"""A comparison's tables as CSV. Those that quote notes leave as originals, and never quote a sealed corpus."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404

from apps.comparison.board import SUMMARY, Board, Column
from apps.comparison.core.results import Cell, NotComputableError, Table
from apps.comparison.core.tables import joined, stacked
from apps.comparison.core.words import every_word
from apps.comparison.quoting import BLIND, Passage, is_hidden_from, quotations_of
from apps.comparison.reading import Reading
from apps.exports.services import Content, Export, send
from apps.formats.core.tables.writing import write_csv
from apps.projects.access import MANAGERS, Access

# Each with its title, and the groups that it comes from.
CONFIDENTIAL = {
    "over_used": ("The most over-used words", ["words"]),
    "under_used": ("The most under-used words", ["words"]),
    "every_word": ("G² for each word", ["words"]),
    "identifiers_found": ("Real identifiers found", ["identifiers"]),
    "pairs": ("Pairs", ["copying", "identifiers"]),
}

_PAIR_COLUMNS = ("Kind", "Sentence", "Note", "Start", "End", "Text", "Real note", "Real start", "Real end", "Real text")


def open_tables(board: Board) -> dict[str, Table]:
    """Those that hold only figures and label values."""
    tables = [_summary(board), *joined({column.name: column.results for column in board.columns})]
    return {table.name: table for table in (*tables, *(board.grid.result.tables if board.grid else ()))}


def listed(board: Board) -> list[dict[str, object]]:
    """What there is to download."""
    titles = {name: table.title for name, table in open_tables(board).items()}
    for ending in ("neural", "encoder"):
        titles |= {name: f"{title}, {ending}" for name, title in titles.items() if name.endswith(f"_{ending}")}
    titles |= {name: title for name, (title, _) in CONFIDENTIAL.items() if _quotable(board, name)}
    return [{"name": name, "title": title, "confidential": name in CONFIDENTIAL} for name, title in titles.items()]


def send_table(access: Access, board: Board, name: str) -> FileResponse:
    comparison, is_confidential = board.comparison, name in CONFIDENTIAL
    if is_confidential:
        access.require(MANAGERS)
    if name not in [table["name"] for table in listed(board)]:
        raise Http404
    if is_confidential and is_hidden_from(access, board):
        raise PermissionDenied(BLIND)

    def write(path: Path) -> list[str]:
        table = _quoting(access, board, name) if is_confidential else open_tables(board)[name]
        write_csv(path, table.columns, table.rows)
        is_short = is_confidential and any(column.corpus.sealed for column in board.columns)
        return ["Sealed corpora are left out, since their words never leave."] if is_short else []

    export = Export(access, Content.ORIGINALS if is_confidential else Content.FIGURES, comparison)
    return send(
        export, name=f"{'confidential ' * is_confidential}{comparison.name[:40]} {name}", suffix=".csv", write=write
    )


def _summary(board: Board) -> Table:
    rows = []
    for column in board.columns:
        candidate, corpus = column.candidate, column.corpus
        figures = [column.figure(group, name) for name, (group, _) in SUMMARY.items()]
        about = (corpus.origin, corpus.protection, candidate.generator.engine.name if candidate.generator else None)
        values = [value for one in figures for value in ((one.value, one.ceiling) if one else (None, None))]
        cautions = " ".join(filter(None, [column.refusal, *column.cautions]))
        rows.append(
            (
                column.name,
                *about,
                candidate.epsilon,
                corpus.note_count,
                *values,
                column.contender.standing.caption,
                cautions,
            )
        )
    measures = (f"{name}{ending}" for name in SUMMARY for ending in ("", " ceiling"))
    columns = ("Corpus", "Origin", "Protection", "Engine", "Epsilon", "Notes", *measures, "Standing", "Cautions")
    return Table("summary", "Summary", columns, tuple(rows))


def _quotable(board: Board, name: str) -> list[Column]:
    groups = CONFIDENTIAL[name][1]
    return [
        column
        for column in board.columns
        if not column.corpus.sealed
        and any(column.results[group].figures for group in groups if group in column.results)
    ]


def _quoting(access: Access, board: Board, name: str) -> Table:
    reading, tables = Reading(board.comparison, board.present), {}
    for column in _quotable(board, name):
        if name == "every_word":  # Too long to store, and quick to make again.
            with suppress(NotComputableError):
                tables[column.name] = every_word(reading.against(reading.real, reading.entrant(column.candidate).own))
            continue
        made = [column.measurements[group] for group in CONFIDENTIAL[name][1] if group in column.measurements]
        quoted = [quotations_of(access, measurement) for measurement in made]
        pairs = [
            (pair.kind, pair.sentence, *_cells(pair.synthetic), *_cells(pair.real))
            for own in quoted
            for pair in own.pairs
        ]
        own = [Table("pairs", "", _PAIR_COLUMNS, tuple(pairs)), *(table for own in quoted for table in own.tables)]
        tables[column.name] = next(table for table in own if table.name == name)
    return stacked(name, CONFIDENTIAL[name][0], tables)


def _cells(passage: Passage | None) -> Iterator[Cell]:
    yield from (passage.note.external_id, passage.start, passage.end, passage.text) if passage else [None] * 4
