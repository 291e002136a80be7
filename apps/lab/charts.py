"""Plotly figures for the lab's pages. Taggers differ by their markers' shapes as well as by colour."""

from collections.abc import Mapping, Sequence
from html import escape
from textwrap import shorten
from typing import Any

from apps.corpora.models import Label
from apps.lab.models import Analysis

Figure = dict[str, Any]
Interval = Sequence[float | None] | None

_COLOURS = ("#0f6674", "#b45f06", "#5f2bbd", "#55636e", "#a8193b", "#1b4fb8", "#465f0d", "#92197f")
_SHAPES = ("circle", "square", "diamond", "triangle-up", "x", "cross", "triangle-down", "star")
_F1 = {"title": {"text": "Strict F1"}}
_LEAKS = {"title": {"text": "Leak rate, and its bound"}, "tickformat": ".2~%", "rangemode": "tozero"}

# For each tagger, in each category: the value and its interval.
Dots = Sequence[Mapping[Any, tuple[float | None, Interval]]]


def _text(name: str) -> str:
    """Plotly reads some HTML in any text."""
    return escape(shorten(name, 44, placeholder="…") if " " in name else name[:44], quote=False)


def _look(analyses: Sequence[Analysis], at: int) -> dict[str, Any]:
    colour = _COLOURS[at % len(_COLOURS)]
    marker = {"color": colour, "symbol": _SHAPES[at % len(_SHAPES)], "size": 9}
    return {"name": _text(analyses[at].name), "marker": marker, "line": {"color": colour}}


def _errors(points: Sequence[tuple[float | None, Interval]]) -> dict[str, Any]:
    def reach(end: int) -> list[float]:
        return [abs((ends[end] or 0) - value) if ends and value is not None else 0 for value, ends in points]

    return {"type": "data", "arrayminus": reach(0), "array": reach(1), "thickness": 1.2, "width": 3}


def _dots(analyses: Sequence[Analysis], categories: Mapping[Any, str], dots: Dots, axis: Figure) -> Figure:
    """A row for each category. Taggers that share a row are set a little apart."""
    rows = {key: row for row, key in enumerate(categories)}
    sharing = max((sum(key in own for own in dots) for key in rows), default=1)
    data = []
    for at, own in enumerate(dots):
        shift = 0.6 * (at + 0.5) / len(dots) - 0.3 if sharing > 1 else 0
        place = {"x": [value for value, _ in own.values()], "y": [rows[key] + shift for key in own]}
        hover = {"text": [_text(categories[key]) for key in own], "hoverinfo": "x+text+name"}
        data.append(_look(analyses, at) | place | hover | {"mode": "markers", "error_x": _errors(list(own.values()))})
    side = {"tickvals": list(rows.values()), "ticktext": list(map(_text, categories.values())), "zeroline": False}
    layout = {"xaxis": axis, "yaxis": side | {"range": [len(rows) - 0.5, -0.5]}, "showlegend": sharing > 1}
    return {"data": data, "layout": layout | {"height": 110 + len(rows) * (16 + 7 * sharing)}}


def _f1(row: Mapping[str, Any]) -> tuple[float | None, Interval]:
    return row["f1"], row["f1_interval"]


def _leaks(row: Mapping[str, Any]) -> tuple[float | None, Interval]:
    return row["leak_rate"], (row["leak_rate"], row["leak_upper_bound"]) if row["leak_upper_bound"] else None


def overall(analyses: Sequence[Analysis]) -> dict[str, Figure]:
    names = {one.id: one.name for one in analyses}
    return {
        "f1": _dots(analyses, names, [{one.id: _f1(one.overall["strict"])} for one in analyses], _F1),
        "leaks": _dots(analyses, names, [{one.id: _leaks(one.overall)} for one in analyses], _LEAKS),
    }


def by_label(analyses: Sequence[Analysis], measure: str, labels: Mapping[str, Label]) -> Figure:
    dots = [{row["label"]: _f1(row[measure]) for row in one.figures["labels"][1:]} for one in analyses]
    titles = {name: labels[name].title if name in labels else name for own in dots for name in own}
    return _dots(analyses, titles, dots, {"title": {"text": f"{measure.capitalize()} F1, with its 95% interval"}})


def by_type(analyses: Sequence[Analysis], field: str) -> Figure:
    dots = [{row["value"]: _leaks(row) for row in one.figures["types"] if row["field"] == field} for one in analyses]
    return _dots(analyses, {value: value or "No value" for own in dots for value in own}, dots, _LEAKS)


def curve(analyses: Sequence[Analysis], part: str, x: str, title: str) -> Figure | None:
    """A tagger that learns nothing is a level line on the curve by size, whose points are of the same notes."""
    reach = [point[x] for one in analyses for point in one.trials[part]]
    if not reach:
        return None
    data = []
    for at, one in enumerate(analyses):
        look = _look(analyses, at)
        if points := one.trials[part]:
            place = {"x": [point[x] for point in points], "y": [point["f1"] for point in points]}
            data.append(look | place | {"mode": "lines+markers", "error_y": _errors(list(map(_f1, points)))})
        elif part == "by_size":
            place = {"x": [min(reach), max(reach)], "y": [one.overall["strict"]["f1"]] * 2}
            data.append(look | place | {"mode": "lines+markers", "line": look["line"] | {"dash": "dash"}})
    layout = {"xaxis": {"title": {"text": title}, "rangemode": "tozero"}, "yaxis": _F1}
    return {"data": data, "layout": layout | {"height": 340, "showlegend": True}}


def times(analyses: Sequence[Analysis]) -> dict[str, Figure]:
    def chart(key: str, title: str) -> Figure:
        dots: Dots = [{one.id: (one.trials["time"][key], None)} for one in analyses]
        axis = {"title": {"text": title}, "rangemode": "tozero"}
        return _dots(analyses, {one.id: one.name for one in analyses}, dots, axis)

    return {
        "training": chart("training_seconds", "Seconds to train"),
        "tagging": chart("characters_a_second", "Characters a second"),
    }
