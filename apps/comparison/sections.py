"""The parts of a comparison's page, ready for its templates."""

from dataclasses import dataclass, replace
from typing import Any

from apps.comparison import charts
from apps.comparison.board import SUMMARY, TITLES, Board, Column
from apps.comparison.core.choice import UTILITY
from apps.comparison.core.groups import GROUPS, HEADLINES
from apps.comparison.core.results import Figure, Table
from apps.comparison.freshness import GRID
from apps.comparison.quoting import BLIND, is_hidden_from, quotations_of
from apps.comparison.services import AT_FIRST
from apps.projects.access import Access

CANARIES, PEOPLE = "canaries", "people"

_ELSEWHERE = {CANARIES: "Canaries and the audit", PEOPLE: "Judged by people"}
_QUOTING = ("words", "copying", "identifiers")


@dataclass(frozen=True, slots=True)
class Cell:
    """One corpus's figure, or the `reason` that it has none. A flag that is `expected` is no finding."""

    column: Column
    group: str
    figure: Figure | None
    reason: str

    @property
    def expected(self) -> bool:
        return self.column.candidate.expects_flags_in(self.group)


def cell_of(column: Column, group: str, name: str) -> Cell:
    figure = column.figure(group, name)
    if figure and figure.value is not None:
        return Cell(column, group, figure, "")
    if group not in column.results:
        return Cell(column, group, None, "")
    return Cell(column, group, None, (figure or column.results[group]).reason or "it does not apply to this corpus")


def overview(board: Board, asked: str) -> dict[str, Any]:
    """The first table, and the chart of the measure that is asked for, or else of the best that there is."""
    cells = {name: [cell_of(one, group, name) for one in board.columns] for name, (group, _) in SUMMARY.items()}
    shown = [name for name, own in cells.items() if any(one.figure for one in own)] or list(SUMMARY)[:4]
    offered = [name for name in HEADLINES if any(one.figure for one in cells[name])]
    plotted = next((name for name in (asked, *UTILITY, *offered) if name in offered), None)
    lacking = {
        SUMMARY[name][1]: next(one.reason for one in own if one.reason and not one.column.refusal)
        for name, own in cells.items()
        if name not in shown and any(one.reason and not one.column.refusal for one in own)
    }
    return {
        "heads": [SUMMARY[name] for name in shown],
        "rows": [(column, [cells[name][at] for name in shown]) for at, column in enumerate(board.columns)],
        "lacking": lacking,
        "offered": [(name, SUMMARY[name][1]) for name in offered],
        "plotted": plotted,
        "chart": plotted and charts.against_epsilon(board.columns, _points(cells[plotted]), SUMMARY[plotted][1]),
    }


def menu(board: Board) -> dict[str, list[dict[str, Any]]]:
    def entry(name: str) -> dict[str, Any]:
        made = [one for one in board.columns if name in one.results]
        flagged = any(one.results[name].flagged and not one.candidate.expects_flags_in(name) for one in made)
        flagged |= name == CANARIES and any(one.trial_flags for one in board.columns)
        is_empty = board.grid is None if name == GRID else name in GROUPS and not made
        return {"name": name, "title": (TITLES | _ELSEWHERE)[name], "flagged": flagged, "is_empty": is_empty}

    def of(topic: str, quick: bool) -> list[str]:
        return [name for name, group in GROUPS.items() if (group.topic, group.is_quick) == (topic, quick)]

    return {
        "What they leak": list(map(entry, [*of("leakage", True), *of("leakage", False), CANARIES])),
        "What they are good for": list(map(entry, [*of("utility", True), GRID, *of("utility", False), PEOPLE])),
    }


def section(access: Access, board: Board, group: str, focus: Column) -> dict[str, Any]:
    """One group: every corpus side by side, and the tables and pairs of the one in focus."""
    group = group if group in TITLES | _ELSEWHERE else next(iter(GROUPS))
    shown: dict[str, Any] = {"name": group, "title": (TITLES | _ELSEWHERE)[group], "is_slow": group not in AT_FIRST}
    if group in _ELSEWHERE:
        return shown
    shown |= {"is_due": board.is_due(group), "is_coming": any(group in job.arguments["groups"] for job in board.jobs)}
    if group == GRID:
        result = board.grid.result if board.grid else None
        return shown | {"result": result, "grids": _grids(result.tables[0]) if result and result.tables else []}
    made = [column for column in board.columns if group in column.results]
    titles = {figure.name: figure.title for column in made for figure in column.results[group].figures}
    result = focus.results.get(group)
    shown |= {
        "is_made": bool(made),
        "reasons": _reasons(made, group),
        "expected": [one.name for one in made if one.results[group].flagged and one.candidate.expects_flags_in(group)],
        "cards": [_card(board, group, name, title, focus) for name, title in titles.items()],
        "result": result,
        "tables": [
            (table, _grids(table) if table.name.startswith("grid") else [])
            for table in (result.tables if result else ())
        ],
    }
    return shown | (_quoted(access, board, group, focus) if result and group in _QUOTING and not result.reason else {})


def _card(board: Board, group: str, name: str, title: str, focus: Column) -> dict[str, Any]:
    cells = [cell_of(column, group, name) for column in board.columns]
    points = _points(cells)
    return {
        "name": name,
        "title": title,
        "better": points[0][1].better if points else "",
        "cells": cells,
        "own": cell_of(focus, group, name),
        "flagged": [one.column.name for one in cells if one.figure and one.figure.flagged and not one.expected],
        "chart": charts.side_by_side(board.columns, points) if points else None,
    }


def _points(cells: list[Cell]) -> list[charts.Point]:
    return [(one.column, one.figure) for one in cells if one.figure]


def _reasons(columns: list[Column], group: str) -> dict[str, list[str]]:
    """Why corpora have no figures, with the names of those that share each reason."""
    found: dict[str, list[str]] = {}
    for column in columns:
        if reason := column.results[group].reason:
            found.setdefault(reason, []).append(column.name)
    return found


def _grids(table: Table) -> list[tuple[int, charts.Chart]]:
    return [
        (int(count or 0), charts.heat(table, int(count or 0))) for count in dict.fromkeys(row[0] for row in table.rows)
    ]


def _quoted(access: Access, board: Board, group: str, focus: Column) -> dict[str, Any]:
    if is_hidden_from(access, board):
        return {"hidden": BLIND}
    quoted = quotations_of(access, focus.measurements[group])
    tables = [replace(table, rows=table.rows[:50]) for table in quoted.tables if table.rows]
    words = charts.key_words(quoted.tables[0], quoted.tables[1]) if group == "words" and tables else None
    return {"quoting_tables": tables, "words": words, "pairs": quoted.pairs}
