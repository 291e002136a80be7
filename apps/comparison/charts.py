"""Plotly figures for a comparison. Series differ by their markers' shapes as well as by colour."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from apps.comparison.board import Column
from apps.comparison.core.choice import Standing
from apps.comparison.core.figures import written
from apps.comparison.core.results import Figure, Interval, Table, Unit
from apps.corpora.models import Corpus

Chart = dict[str, Any]
Point = tuple[Column, Figure]

_COLOURS = ("#0f6674", "#b45f06", "#5f2bbd", "#1b4fb8", "#465f0d", "#92197f", "#7a4d00", "#1c2830")
_SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "star")
_CEILING = {"color": "#6b7983", "size": 13, "line": {"color": "#6b7983", "width": 2}}
_FLAG = {"symbol": "circle-open", "size": 22, "color": "#a3261d", "line": {"width": 2}}
_SMALL = {"size": 13, "color": "#55636e"}
_WASH = {"type": "rect", "layer": "below", "fillcolor": "#f4f6f7", "line": {"width": 0}}


def against_epsilon(columns: Sequence[Column], points: Sequence[Point], title: str) -> Chart:
    """Each ε has a place of its own, and after them come the corpora that have none."""
    epsilons = sorted({epsilon for column, _ in points if (epsilon := column.candidate.epsilon)})
    others = dict.fromkeys(_unguaranteed(column) for column, _ in reversed(points) if not column.candidate.epsilon)
    ticks = [*(f"ε = {epsilon:g}" for epsilon in epsilons), *others]

    def tick(column: Column) -> int:
        epsilon = column.candidate.epsilon
        return epsilons.index(epsilon) if epsilon else ticks.index(_unguaranteed(column))

    places = {}
    for column, _ in points:
        beside = [other.name for other, _ in points if tick(other) == tick(column)]
        places[column.name] = tick(column) + min(0.09, 0.7 / len(beside)) * (
            beside.index(column.name) - (len(beside) - 1) / 2
        )
    data = [_ceilings(points, "y", "line-ew") | {"x": [places[column.name] for column, _ in points]}]
    data.insert(0, _gaps(points, places))
    for series in dict.fromkeys(column.series for column, _ in points):
        own = [point for point in points if point[0].series == series]
        look = _look(columns, own[0][0])
        line = {"mode": "lines+markers" if len(own) > 1 else "markers", "line": {"color": look["color"], "width": 1.5}}
        trace: Chart = _values(own, "y") | line | {"name": _text(series, 48), "marker": look}
        trace["error_y"]["color"] = look["color"]
        data.append(trace | {"x": [places[column.name] for column, _ in own]})
    wholes = [column.contender.whole_real_tstr for column, figure in points if figure.name == "tstr"]
    if whole := max(filter(None, wholes), default=None):
        level = {
            "x": [-0.5, len(ticks) - 0.5],
            "y": [whole] * 2,
            "line": {"color": "#55636e", "width": 1, "dash": "dash"},
        }
        data.insert(0, {"name": f"Whole real notes: {whole:.1%}", "mode": "lines", "hoverinfo": "skip", **level})
    if flagged := [point for point in points if point[0].contender.standing == Standing.FLAGGED]:
        where = {"x": [places[column.name] for column, _ in flagged], "y": [figure.value for _, figure in flagged]}
        data.append({"name": "Signs of leakage", "mode": "markers", "marker": _FLAG, "hoverinfo": "skip", **where})
    unprotected = _WASH | {"x0": len(epsilons) - 0.5, "x1": len(ticks) - 0.5, "yref": "paper", "y0": 0, "y1": 1}
    across = {"tickvals": list(range(len(ticks))), "ticktext": ticks, "range": [-0.5, len(ticks) - 0.5]}
    across |= {"showgrid": False, "zeroline": False, "title": {"text": "More private to the left", "font": _SMALL}}
    up = _axis(points[0][1].unit) | {"title": {"text": title, "font": _SMALL}, "range": [-0.03, 1.05]}
    layout = {
        "height": 420,
        "showlegend": True,
        "xaxis": across,
        "yaxis": up,
        "shapes": [unprotected] if others else [],
    }
    return {"data": data, "layout": layout}


def side_by_side(columns: Sequence[Column], points: Sequence[Point]) -> Chart:
    """A row for each corpus: its value above its ceiling, both with their intervals."""
    rows, looks = range(len(points)), [_look(columns, column) for column, _ in points]
    marker = {key: [look[key] for look in looks] for key in ("color", "symbol")} | {"size": 10, "opacity": 1}
    ceilings = _ceilings(points, "x", "line-ns") | {"y": [row + 0.2 for row in rows]}
    ceilings["error_x"] = _bars(((one.ceiling, one.ceiling_interval) for _, one in points), "#9aa6af")
    values = _values(points, "x") | {"mode": "markers", "marker": marker, "y": [row - 0.1 for row in rows]}
    side = {"tickvals": list(rows), "ticktext": [_text(column.name, 40) for column, _ in points]}
    side |= {"range": [len(points) - 0.4, -0.6], "zeroline": False, "showgrid": False, "ticklabelstandoff": 12}
    unit = points[0][1].unit
    is_large = any(max(one.value or 0, one.ceiling or 0) > 0.5 for _, one in points)
    across = _axis(unit) | ({"range": [0, 1.02]} if is_large and unit != "number" else {})
    stripes = [_WASH | {"xref": "paper", "x0": 0, "x1": 1, "y0": row - 0.5, "y1": row + 0.5} for row in rows[::2]]
    layout = {"xaxis": across, "yaxis": side, "shapes": stripes, "showlegend": False}
    return {
        "data": [one | {"cliponaxis": False} for one in (ceilings, values)],
        "layout": layout | {"height": 60 + 30 * len(points), "margin": {"b": 28, "r": 16}},
    }


def heat(table: Table, labels: int) -> Chart:
    """Of a grid of training and test sources, the part for one number of labels."""
    cells = {(str(row[1]), str(row[3])): row for row in table.rows if row[0] == labels}
    trained, tested = (list(dict.fromkeys(key[at] for key in cells)) for at in (0, 1))
    rows = [[cells.get((one, other)) for other in tested] for one in trained]
    trace = {
        "type": "heatmap",
        "z": [[row and row[5] for row in own] for own in rows],
        "text": [[f"{row[5]:.0%}" if row else "" for row in own] for own in rows],
        "hovertext": [[_cell(row) if row else "" for row in own] for own in rows],
        **{"hoverinfo": "text", "texttemplate": "%{text}", "zmin": 0, "zmax": 1, "xgap": 2, "ygap": 2},
        **{
            "colorscale": [[0, "#ffffff"], [0.5, "#e3f1f3"], [0.8, "#9fd0d7"], [1, "#4ba3b0"]],
            "showscale": False,
            "textfont": {"color": "#1c2830"},
        },
    }
    bare = {"showgrid": False, "zeroline": False, "ticks": ""}
    across = bare | {
        "side": "top",
        "title": {"text": "Tested on", "font": _SMALL},
        "tickvals": list(range(len(tested))),
    }
    across |= {"ticktext": [_wrapped(name, 11) for name in tested], "tickangle": 0 if len(tested) <= 9 else -90}
    across["tickfont"] = {"size": 11}
    down = bare | {"autorange": "reversed", "ticklabelstandoff": 6, "tickvals": list(range(len(trained)))}
    down |= {"ticktext": [_text(name, 50) for name in trained]}
    return {"data": [trace], "layout": {"height": 150 + 28 * len(trained), "xaxis": across, "yaxis": down}}


def key_words(over: Table, under: Table, most: int = 12) -> Chart:
    shown = {"Over-used": over.rows[:most], "Under-used": under.rows[:most][::-1]}
    words = [_text(str(row[0]), 24) for rows in shown.values() for row in rows]
    data, first = [], 0
    for (name, rows), sign, colour in zip(shown.items(), (1, -1), _COLOURS[1::-1], strict=True):
        hover = [f"{own:,} times here, {real:,} in real notes" for _, own, real, *_ in rows]
        place = {"x": [sign * float(row[3] or 0) for row in rows], "y": list(range(first, first + len(rows)))}
        bars = {"type": "bar", "orientation": "h", "name": name, "marker": {"color": colour}}
        data.append(bars | place | {"hovertext": hover, "hoverinfo": "text"})
        first += len(rows)
    down = {"tickvals": list(range(len(words))), "ticktext": words, "autorange": "reversed", "zeroline": False}
    across = {"title": {"text": "G², negative where a word is under-used", "font": _SMALL}}
    layout = {"height": 110 + 20 * len(words), "xaxis": across, "yaxis": down, "barmode": "overlay"}
    return {"data": data, "layout": layout}


def _unguaranteed(column: Column) -> str:
    origins = {Corpus.Origin.RELEASED.value: "De-identified", Corpus.Origin.IMPORTED.value: "Imported"}
    return "Real notes" if column.contender.is_real else origins.get(column.corpus.origin, "No guarantee")


def _look(columns: Sequence[Column], column: Column) -> Chart:
    """The same in every chart."""
    at = list(dict.fromkeys(one.series for one in reversed(columns))).index(column.series)
    return {"color": _COLOURS[at % len(_COLOURS)], "symbol": _SHAPES[at % len(_SHAPES)], "size": 11}


def _values(points: Sequence[Point], axis: str) -> Chart:
    hover = [f"<b>{_text(column.name, 60)}</b><br>{_wrapped(figure.sentence, 60, 12)}" for column, figure in points]
    bars = _bars(((figure.value, figure.interval) for _, figure in points), "#1c2830")
    return {axis: [figure.value for _, figure in points], f"error_{axis}": bars, "text": hover, "hoverinfo": "text"}


def _ceilings(points: Sequence[Point], axis: str, symbol: str) -> Chart:
    hover = ["" if one.ceiling is None else f"Ceiling: {written(one.ceiling, one.unit)}" for _, one in points]
    trace = {"name": "Its ceiling", "mode": "markers", "marker": _CEILING | {"symbol": symbol}}
    return trace | {axis: [figure.ceiling for _, figure in points], "text": hover, "hoverinfo": "text"}


def _gaps(points: Sequence[Point], places: Mapping[str, float]) -> Chart:
    """A thread from each value to its own ceiling."""
    across = [place for column, _ in points for place in (places[column.name], places[column.name], None)]
    up = [end for _, figure in points for end in (figure.value, figure.ceiling, None)]
    line = {"color": "#b4bec5", "width": 1, "dash": "dot"}
    return {"x": across, "y": up, "mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False}


def _bars(estimates: Iterable[tuple[float | None, Interval | None]], colour: str) -> Chart:
    arms = [
        (abs(value - ends[0]), abs(ends[1] - value)) if ends and value is not None else (0, 0)
        for value, ends in estimates
    ]
    below, above = map(list, zip(*arms, strict=True))
    return {"type": "data", "arrayminus": below, "array": above, "thickness": 1.2, "width": 0, "color": colour}


def _axis(unit: Unit) -> Chart:
    return {"rangemode": "tozero", **({"tickformat": ".1~%"} if unit == "share" else {})}


def _cell(row: Sequence[Any]) -> str:
    _, trained, _, tested, notes, accuracy, low, high = row
    interval = "" if low is None else f" ({low:.1%} to {high:.1%})"
    sources = f"Trained on {_text(trained, 60)}<br>Tested on {_text(tested, 60)}"
    return f"{sources}<br>{accuracy:.1%}{interval} of {notes:,} notes"


def _text(name: str, most: int) -> str:
    """Plotly reads some HTML in any text. The end of a name tends to say its ε, so it is the middle that goes."""
    return escape(name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}", quote=False)


def _wrapped(text: str, width: int, lines: int = 4) -> str:
    return "<br>".join(
        escape(line, quote=False) for line in textwrap.wrap(text, width, max_lines=lines, placeholder="…")
    )
