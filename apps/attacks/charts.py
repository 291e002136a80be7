"""Plotly figures for the attacks' pages. Series differ by their markers' shapes as well as by colour."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from apps.attacks.core.linkage.inference import Source
from apps.attacks.core.parrot.attack import ATTACKERS
from apps.attacks.core.parrot.scoring import FINDS_MANY, TOO_PRECISE
from apps.attacks.reports import combination
from apps.attacks.verdicts import Figures
from apps.corpora.core.kinds import Kind

Chart = dict[str, Any]

_COLOURS = ("#0f6674", "#b45f06", "#5f2bbd", "#55636e", "#a8193b", "#1b4fb8", "#465f0d", "#92197f")
_SHAPES = ("circle", "square", "diamond", "triangle-up", "x", "cross", "triangle-down", "star")
_GUIDE = {"color": "#55636e", "dash": "dash", "width": 1}
_SHARE = {"tickformat": ".3~%", "rangemode": "tozero"}
_WHOLE = {"tickformat": ".0%", "range": [-0.03, 1.03]}


def _text(name: str) -> str:
    """Plotly reads some HTML in any text."""
    return escape(name, quote=False)


def _series(at: int, name: str, mode: str = "markers", size: int = 9, **rest: Any) -> dict[str, Any]:
    marker = {"color": _COLOURS[at % 8], "symbol": _SHAPES[at % 8], "size": size}
    return {"name": _text(name[:44]), "mode": mode, "marker": marker, "line": {"color": _COLOURS[at % 8]}, **rest}


def _along(axis: str, rates: Sequence[Figures]) -> dict[str, Any]:
    """Values with their intervals."""
    below, above = (
        [abs(rate[end] - rate["value"]) if rate.get(end) is not None else 0 for rate in rates]
        for end in ("low", "high")
    )
    bars = {"type": "data", "arrayminus": below, "array": above, "thickness": 1.2, "width": 3}
    return {axis: [rate["value"] for rate in rates], f"error_{axis}": bars}


def _chart(data: list[dict[str, Any]], x: str, y: str, xaxis: Chart, yaxis: Chart, **layout: Any) -> Chart:
    axes = {"xaxis": {"title": {"text": x}, **xaxis}, "yaxis": {"title": {"text": y}, **yaxis}}
    return {"data": data, "layout": {"height": 360, "showlegend": True, **axes, **layout}}


def _rows(names: Sequence[str], series: Mapping[str, Sequence[Figures]], title: str, axis: Chart, **rest: Any) -> Chart:
    """A row for each name, in which the series are set a little apart."""
    data = [
        _series(
            at, name, y=[row + 0.6 * (at + 0.5) / len(series) - 0.3 for row in range(len(names))], hoverinfo="x+name"
        )
        | _along("x", rates)
        for at, (name, rates) in enumerate(series.items())
    ]
    side = {"tickvals": list(range(len(names))), "ticktext": [_text(name[:30]) for name in names], "zeroline": False}
    side |= {"range": [len(names) - 0.5, -0.5]}
    return _chart(data, title, "", axis, side, height=130 + len(names) * (16 + 9 * len(series)), **rest)


def parrot_charts(figures: Figures, attacker: str) -> dict[str, Chart]:
    attackers, curve = figures["attackers"], figures["curve"]
    points = [
        _series(at, ATTACKERS[name][0], size=11) | _along("x", [own["recall"]]) | _along("y", [own["precision"]])
        for at, (name, own) in enumerate(attackers.items())
    ]
    cuts: Chart = {"x": [cut["recall"] for cut in curve], "y": [cut["precision"] for cut in curve]}
    points.append(_series(0, "Parrot, surest misses first", "lines", **cuts) | {"line": _GUIDE | {"dash": "dot"}})
    corner = {"type": "rect", "x0": FINDS_MANY, "x1": 1, "y0": TOO_PRECISE, "y1": 1, "layer": "below"}
    corner |= {"fillcolor": "#fdeceb", "line": {"width": 0}}
    kinds = {kind: own for kind, own in attackers[attacker]["by_kind"].items() if own["leaks"]}
    by_kind = {name.capitalize(): [own[name] for own in kinds.values()] for name in ("recall", "precision", "chance")}
    return {
        "attackers": _chart(
            points, "Recall: leaks exposed", "Precision: accused that are real", _WHOLE, _WHOLE, shapes=[corner]
        ),
        "kinds": _rows([Kind(kind).caption for kind in kinds], by_kind, "With 95% intervals", _WHOLE),
    }


def inference_charts(figures: Figures) -> dict[str, Chart]:
    attributes = figures["attributes"]
    names, release = [one["name"] for one in attributes], [one["by_source"]["release"] for one in attributes]
    accuracy = {"The attacker": [own["accuracy"] for own in release]} | {
        f"{guess.capitalize()} guess": [{"value": own[f"{guess}_accuracy"]} for own in release]
        for guess in ("majority", "uniform")
    }
    # The release first, so that it has the same look in both charts.
    sources = sorted(attributes[0]["by_source"], key=lambda source: source != Source.RELEASE)
    aucs = {Source(source).caption: [one["by_source"][source]["auc"] for one in attributes] for source in sources}
    guess = {"type": "line", "x0": 0.5, "x1": 0.5, "yref": "paper", "y0": 0, "y1": 1, "line": _GUIDE}
    notes = [size["notes"] for size in figures["sizes"]]
    by_size = [
        _series(at, one["name"], "lines+markers", x=notes) | _along("y", [own["auc"] for own in one["by_size"]])
        for at, one in enumerate(attributes)
    ]
    return {
        "accuracy": _rows(names, accuracy, "Accuracy from the release", _WHOLE),
        "auc": _rows(names, aucs, "AUC: 0.5 is a guess, and 1 is certainty", {}, shapes=[guess]),
        "auc_by_size": _chart(by_size, "Training notes", "AUC", {"rangemode": "tozero"}, {}),
    }


def linkage_charts(figures: Figures) -> dict[str, Chart]:
    linkage = figures["linkage"]
    every, notes = linkage["combinations"], [size["notes"] for size in linkage["by_size"]]

    def cloud(at: int, name: str, rows: Sequence[Figures], prefix: str, size: int) -> dict[str, Any]:
        place: Chart = {
            "x": [row[f"{prefix}group_size"] for row in rows],
            "y": [row[f"{prefix}hit_rate"] for row in rows],
        }
        hover: Chart = {"text": [_text(combination(figures, row["k"])) for row in rows], "hoverinfo": "x+y+text"}
        return _series(at, name, size=size, opacity=1 if size > 6 else 0.55, **place, **hover)

    chosen = [row for row in every if row["k"] in linkage["chosen"]]
    trade = [cloud(3, "Baseline", every, "baseline_", 5), cloud(0, "The attacker", every, "", 5)]
    trade.append(cloud(1, "Chosen on other patients", chosen, "", 12))
    by_size = [
        _series(0, "The attacker", "lines+markers", x=notes)
        | _along("y", [one["chance"] for one in linkage["by_size"]]),
        _series(3, "Baseline", "lines", x=[0, notes[-1]], y=[linkage["baseline"]["value"]] * 2) | {"line": _GUIDE},
    ]
    people = [one["people"] for one in linkage["growth"]]
    growth = [
        _series(0, "The attacker", "lines+markers", x=people, y=[one["chance"] for one in linkage["growth"]]),
        _series(3, "Picking at random", "lines", x=people, y=[1 / size for size in people]) | {"line": _GUIDE},
    ]
    tenfold = {"type": "log", "dtick": 1}
    return {
        "trade": _chart(
            trade,
            "Mean group size",
            "Groups that hold the patient",
            {"type": "log", "dtick": "D2", "tickformat": ",~r"},
            _WHOLE,
        ),
        "chance_by_size": _chart(by_size, "Training notes", "Chance of naming", {"rangemode": "tozero"}, _SHARE),
        "growth": _chart(growth, "People", "Chance of naming", tenfold, tenfold | {"tickformat": ".6~%"}),
    }
