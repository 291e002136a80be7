"""Putting a value beside its ceiling, in a plain sentence."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from apps.comparison.core.results import Better, Cell, Estimate, Figure, Table, Unit

_QUANTILES = {
    "Least": 0,
    "1%": 0.01,
    "10%": 0.1,
    "25%": 0.25,
    "Median": 0.5,
    "75%": 0.75,
    "90%": 0.9,
    "99%": 0.99,
    "Most": 1,
}


@dataclass(frozen=True, slots=True)
class Measure:
    """`says` has a gap for the value, and `ceiling_says` one for the ceiling."""

    name: str
    title: str
    says: str
    unit: Unit = "share"
    better: Better = "higher"
    ceiling_says: str = "Real notes in their place give {}"

    def figure(
        self, own: Estimate, ceiling: Estimate | None = None, *, also: str = "", flagged: bool = False
    ) -> Figure:
        value = written(own.value, self.unit)
        if own.interval:
            value += " (95% interval {} to {})".format(*(written(end, self.unit) for end in own.interval))
        sentences = [f"{self.says.format(value)}."]
        if ceiling:
            verdict = _verdict(own, ceiling, flagged)
            sentences.append(f"{self.ceiling_says.format(written(ceiling.value, self.unit))}{verdict}.")
        return Figure(
            self.name,
            self.title,
            self.unit,
            self.better,
            own.value,
            own.interval,
            ceiling.value if ceiling else None,
            ceiling.interval if ceiling else None,
            " ".join([*sentences, also]).strip(),
            flagged=flagged,
        )

    def missing(self, reason: str) -> Figure:
        return Figure(self.name, self.title, self.unit, self.better, reason=reason)


def written(value: float, unit: Unit) -> str:
    """Rounding never turns a small risk into none."""
    if unit == "share":
        return (
            f"{value:.1%}" if value == 0 or value >= 0.001 else f"{value:.{1 - math.floor(math.log10(value * 100))}%}"
        )
    if unit == "score":
        return f"{value:.3f}"
    return f"{value:,.1f}" if value >= 10 else f"{value:.3g}"


def spread_table(name: str, title: str, sides: Mapping[str, ArrayLike]) -> Table:
    rows: list[tuple[Cell, ...]] = [
        (side, np.size(values), *np.quantile(np.asarray(values), list(_QUANTILES.values()), method="nearest").tolist())
        for side, values in sides.items()
    ]
    sentence = "A column with a percentage gives the value that so many of the notes do not exceed."
    return Table(name, title, ("Notes", "Count", *_QUANTILES), tuple(rows), sentence)


def is_above(first: Estimate, second: Estimate) -> bool:
    """With no overlap between the intervals, which for equal values happens about once in 300."""
    return (first.interval[0] if first.interval else first.value) > (
        second.interval[1] if second.interval else second.value
    )


def clearly_differ(first: Estimate, second: Estimate) -> bool:
    """By the interval of a difference that Newcombe builds from two intervals."""
    low, high = sorted((first, second), key=lambda estimate: estimate.value)
    if not low.interval or not high.interval:
        return low.value != high.value
    return high.value - low.value > math.hypot(low.interval[1] - low.value, high.value - high.interval[0])


def _verdict(own: Estimate, ceiling: Estimate, flagged: bool) -> str:
    """One copied note is a leak, however little it moves a share, so a flag is never put down to chance."""
    if not own.interval or not ceiling.interval or own.value == ceiling.value:
        return ""
    if not clearly_differ(own, ceiling):
        return "" if flagged else "; the difference may be chance"
    return f", which is clearly {'lower' if ceiling.value < own.value else 'higher'}"
