"""Plotly figures for a study's pages. Series differ by their markers' shapes as well as by colour."""

from collections.abc import Sequence
from html import escape
from statistics import fmean
from typing import Any

from apps.readers.core.summaries import PUBLISHED
from apps.readers.models import StudyCorpus
from apps.readers.reports.results import Result, Results
from apps.readers.reports.summaries import paired

Figure = dict[str, Any]

_GREY = "#55636e"
_LOOKS = {
    "Internal readers": ("#0f6674", "circle"),
    "External readers": ("#1b4fb8", "square"),
    "Control arm": ("#5f2bbd", "diamond"),
    "Scripts": (_GREY, "x"),
}


def _axis(title: str) -> Figure:
    return {"title": {"text": title}, "range": [-0.05, 1.05], "tickformat": ".0%"}


def _series(result: Result) -> str:
    if result.who.script:
        return "Scripts"
    return f"{result.attempt.side.capitalize()} readers" if result.who.counts else "Control arm"


def _points(points: Sequence[tuple[Result, float | None, float | None]], *, stems: bool = False) -> list[Figure]:
    """A stem runs from a point to its own chance, which differs widely between kinds."""
    data = []
    for name, (colour, shape) in _LOOKS.items():
        own = [(one, x, y) for one, x, y in points if one.who.finished and _series(one) == name and None not in (x, y)]
        series: Figure = {
            "name": name,
            "x": [x for _, x, _ in own],
            "y": [y for _, _, y in own],
            "mode": "markers",
            "marker": {"color": colour, "symbol": shape, "size": 10},
            # Plotly reads some HTML in any text.
            "text": [
                escape(f"{one.who.label}: {one.title}, {one.attempt.corpus.name}", quote=False) for one, _, _ in own
            ],
            "hoverinfo": "text+x+y",
        }
        if stems:
            gaps = [(one.score.chance or 0) - (y or 0) for one, _, y in own]
            reach = {"array": [max(gap, 0) for gap in gaps], "arrayminus": [max(-gap, 0) for gap in gaps]}
            series["error_y"] = reach | {"type": "data", "color": "#b4bec5", "thickness": 1, "width": 3}
        data.append(series)
    return [series for series in data if series["x"]]


def _line(name: str, y: Sequence[float]) -> Figure:
    line = {"color": _GREY, "dash": "dash", "width": 1}
    return {"name": name, "x": [0, 1], "y": list(y), "mode": "lines", "line": line, "hoverinfo": "name"}


def recall_against_precision(results: Results) -> Figure:
    data = _points([(one, one.score.recall, one.score.precision) for one in results.all], stems=True)
    if chances := [tally.chance or 0 for corpus in results.corpora for tally in corpus.tallies.values() if tally.leaks]:
        data.append(_line("Chance, on average", [fmean(chances)] * 2))
    published = {
        "name": "Published means",
        "x": [recall for recall, _ in PUBLISHED.values()],
        "y": [precision for _, precision in PUBLISHED.values()],
        "text": list(PUBLISHED),
        "textposition": ["top left", "middle right", "middle left"],
        "mode": "markers+text",
        "marker": {"color": "#b45f06", "symbol": "star", "size": 12},
        "hoverinfo": "text+x+y",
    }
    return {
        "data": [*data, published],
        "layout": {"height": 440, "xaxis": _axis("Recall"), "yaxis": _axis("Precision")},
    }


def stage_against_stage(first: Results, second: Results, measure: str) -> Figure:
    points = [(two, getattr(one.score, measure), getattr(two.score, measure)) for one, two in paired(first, second)]
    axes = {axis: _axis(f"{measure.capitalize()} in stage {stage}") for axis, stage in (("xaxis", 1), ("yaxis", 2))}
    return {"data": [*_points(points), _line("No change", [0, 1])], "layout": {"height": 360, **axes}}


def candidates(corpus: StudyCorpus) -> Figure:
    totals = sorted((sum(one.values()), at) for at, one in enumerate(corpus.candidates))
    bars = {
        "type": "bar",
        "x": [str(at + 1) for _, at in totals],
        "y": [total for total, _ in totals],
        "text": ["Chosen" * (at == corpus.chosen) for _, at in totals],
        "textposition": "outside",
        "constraintext": "none",
        "cliponaxis": False,
        "marker": {"color": ["#0f6674" if at == corpus.chosen else "#b4bec5" for _, at in totals]},
        "hoverinfo": "x+y",
    }
    axes = {"xaxis": {"type": "category", "title": {"text": "Candidate"}}, "yaxis": {"title": {"text": "Leaks"}}}
    return {"data": [bars], "layout": {"height": 240, "margin": {"t": 24}, **axes}}
