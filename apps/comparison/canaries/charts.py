"""Plotly figures for a trial's page. Series differ by their patterns as well as by colour."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from apps.comparison.core.canaries.design import Design, Spot
from apps.comparison.core.canaries.reading import Filled, privacy
from apps.comparison.models.canaries import Trial

Chart = dict[str, Any]

_PATTERNS = ("", "/", ".", "x", "-", "\\")
_GUIDE = {"color": "#55636e", "width": 1.5}


def arrangement_charts(cells: Sequence[Filled], trial: Trial) -> dict[str, Chart]:
    """Each has one scale for all of a grid's arrangements. An engine with no likelihoods has no chart of exposure."""
    design, most = trial.design, max(4, *(cell.outcome.both for cell in trial.cells))
    both = {cell.spot: float(cell.outcome.both) for cell in cells}
    charts = {"returns": _bars(design, both, f"Came back, of {design.written:,} notes", most, ",.0f")}
    if bits := {cell.spot: cell.outcome.exposure.value for cell in cells if cell.outcome.exposure.value is not None}:
        charts["exposure"] = _bars(design, bits, "Exposure, in bits", math.log2(design.candidates), ".2~g")
    return charts


def _bars(design: Design, values: Mapping[Spot, float], title: str, most: float, written: str) -> Chart:
    data = []
    for epsilon, pattern in zip(design.epsilons, _PATTERNS, strict=False):
        found = {spot.count: round(value, 1) for spot, value in values.items() if spot.epsilon == epsilon}
        data.append(
            {
                "type": "bar",
                "name": privacy(epsilon),
                "x": [f"{count:,}" for count in design.counts],
                "y": [found.get(count) for count in design.counts],
                "texttemplate": f"%{{y:{written}}}",
                "textposition": "outside",
                "constraintext": "none",
                "textfont": {"size": 11},
                "marker": {"pattern": {"shape": pattern, "fillmode": "overlay", "fgcolor": "#fff", "size": 6}},
                "hoverinfo": "y+name",
            }
        )
    axes = {
        "xaxis": {"title": {"text": "Notes that got the canary"}, "type": "category"},
        "yaxis": {"title": {"text": title}, "range": [0, 1.15 * most]},
    }
    return {"data": data, "layout": {"height": 300, "showlegend": True, **axes}}


def bounds_chart(trial: Trial) -> Chart:
    audit, claim = trial.audit, trial.plan.epsilon
    runs = {name: own for name, own in ((privacy(claim), trial.claimed), ("No privacy", trial.control)) if own}
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": list(runs),
        "x": [own.bound for own in runs.values()],
        "text": [f"{own.bound:.2f}" for own in runs.values()],
        "textposition": "auto",
        "hoverinfo": "x+y",
        "showlegend": False,
    }
    lines = [
        {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "line": {**_GUIDE, "dash": dash}}
        | {"name": name, "showlegend": True}
        for name, at, dash in (("Claimed ε", claim, "solid"), ("Highest possible bound", audit.reach, "dot"))
    ]
    axes = {
        "xaxis": {"title": {"text": "ε is at least"}, "range": [0, 1.08 * max(claim, audit.reach)]},
        "yaxis": {"autorange": "reversed", "ticksuffix": " "},
    }
    return {"data": [bars], "layout": {"height": 240, "showlegend": True, "shapes": lines, **axes}}
