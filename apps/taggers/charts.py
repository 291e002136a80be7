"""Plotly figures for the taggers' pages."""

from collections.abc import Mapping, Sequence
from typing import Any

from apps.taggers.core.budget import CurvePoint


def leak_curve(points: Sequence[CurvePoint]) -> dict[str, Any]:
    over_scrub = [point.over_scrub_rate for point in points]
    lines: Mapping[str, tuple[list[float], str]] = {
        "Leak rate": ([point.leak_rate for point in points], "solid"),
        "Its 95% upper bound": ([point.upper_bound for point in points], "dot"),
    }
    return {
        "data": [
            {"name": name, "x": over_scrub, "y": values, "mode": "lines+markers", "line": {"dash": dash}}
            for name, (values, dash) in lines.items()
        ],
        "layout": {
            "height": 320,
            "xaxis": {"title": {"text": "Harmless words tagged"}, "tickformat": ".2~%", "rangemode": "tozero"},
            "yaxis": {"title": {"text": "Identifiers leaked"}, "tickformat": ".2~%", "rangemode": "tozero"},
        },
    }
