"""Plotly figures for the taggers' pages."""

from collections.abc import Mapping, Sequence
from typing import Any

from apps.taggers.core.budget import CurvePoint


def leak_curve(points: Sequence[CurvePoint], chosen: CurvePoint | None, budget: float | None) -> dict[str, Any]:
    over_scrub = [point.over_scrub_rate for point in points]
    lines: Mapping[str, tuple[list[float], str]] = {
        "Leak rate": ([point.leak_rate for point in points], "solid"),
        "Its 95% upper bound": ([point.upper_bound for point in points], "dot"),
    }
    data: list[dict[str, Any]] = [
        {"name": name, "x": over_scrub, "y": values, "mode": "lines+markers", "line": {"dash": dash}}
        for name, (values, dash) in lines.items()
    ]
    if chosen:
        place = {"x": [chosen.over_scrub_rate] * 2, "y": [chosen.leak_rate, chosen.upper_bound]}
        ring = {"symbol": "circle-open", "size": 16, "line": {"width": 3}}
        data.append({"name": "Chosen", **place, "mode": "lines+markers", "marker": ring})
    # The points that matter crowd near zero, and the last ones lie a hundred times further out.
    scale = {"type": "log", "dtick": "D2"} if all(over_scrub) else {"rangemode": "tozero"}
    level = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": budget, "y1": budget}
    look = {"line": {"dash": "dash", "width": 1}, "label": {"text": "Budget", "textposition": "start"}}
    return {
        "data": data,
        "layout": {
            "height": 300,
            "shapes": [level | look] if budget and budget < 2 * points[0].upper_bound else [],
            "xaxis": {"title": {"text": "Harmless words tagged"}, "tickformat": ".2~%", **scale},
            "yaxis": {"title": {"text": "Identifiers leaked"}, "tickformat": ".2~%", "rangemode": "tozero"},
        },
    }
