"""Accuracy against chance, for each judge and each corpus."""

from collections.abc import Sequence
from html import escape

from apps.readers.core.crossed import Estimate
from apps.readers.core.verdicts import CHANCE
from apps.readers.judging.results import Results
from apps.readers.reports.charts import Figure

_LONGEST_NAME = 44


def accuracy_chart(results: Results) -> Figure:
    judges = [(one.reader.name, one.score.accuracy) for one in results.judges if one.reader.finished]
    corpora = [(one.title, one.summary.accuracy) for one in results.findings if one.summary]
    rows = [*corpora, *judges]
    chance = {"color": "#55636e", "dash": "dash", "width": 1}
    data = [
        _series("All judges", corpora, 0, {"color": "#0f6674", "symbol": "diamond", "size": 13}),
        _series("One judge", judges, len(corpora), {"color": "#b45f06", "symbol": "circle", "size": 9}),
        {
            "name": "Chance",
            "x": [CHANCE] * 2,
            "y": [-1, len(rows)],
            "mode": "lines",
            "line": chance,
            "hoverinfo": "name",
        },
    ]
    # Rows go by number, since two may share a name. Plotly reads some HTML in any text.
    names = [
        escape(name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…", quote=False) for name, _ in rows
    ]
    axes = {
        "xaxis": {"title": {"text": "Right verdicts"}, "range": [-0.02, 1.02], "tickformat": ".0%", "zeroline": False},
        "yaxis": {
            "tickvals": list(range(len(rows))),
            "ticktext": names,
            "range": [len(rows) - 0.4, -0.6],
            "zeroline": False,
        },
    }
    return {"data": data, "layout": {"height": max(290, 110 + 34 * len(rows)), **axes}}


def _series(name: str, rows: Sequence[tuple[str, Estimate]], first: int, marker: Figure) -> Figure:
    reach = {
        "array": [(one.high or 0) - one.value for _, one in rows],
        "arrayminus": [one.value - (one.low or 0) for _, one in rows],
    }
    return {
        "name": name,
        "x": [one.value for _, one in rows],
        "y": list(range(first, first + len(rows))),
        "mode": "markers",
        "marker": marker,
        "error_x": reach | {"type": "data", "color": marker["color"], "thickness": 1.5, "width": 4},
        "hoverinfo": "x",
    }
