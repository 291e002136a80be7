"""The leak budget: how leaks trade against over-scrubbing, and the threshold that a budget calls for."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from apps.base.core.errors import ClinSynthError

# Below this many patients, the spread of leaks between patients cannot be estimated.
FEWEST_PATIENTS = 10


class BudgetError(ClinSynthError):
    """A leak budget that the tagger cannot be shown to keep."""


@dataclass(frozen=True, slots=True)
class CurvePoint:
    """Out-of-fold results at one threshold. A threshold of 1 adds nothing to the tagger's best reading."""

    threshold: float
    leaks: int
    leak_rate: float
    upper_bound: float
    over_scrub_rate: float | None
    patients_with_leak: int


@dataclass(frozen=True, slots=True)
class LeakCurve:
    """`points` run from the highest threshold to the lowest."""

    points: tuple[CurvePoint, ...]
    gold_spans: int
    patients: int
    folds: int

    @property
    def lowest_budget(self) -> float:
        """The smallest budget that some threshold keeps, rounded up to a figure that a person can type."""
        return math.ceil(min(point.upper_bound for point in self.points) * 10_000) / 10_000

    def point_for(self, max_leak_rate: float) -> CurvePoint:
        """The point that scrubs least among those whose upper bound is within the budget."""
        if not 0 < max_leak_rate <= 1:
            raise BudgetError("a leak budget is a share above 0 and at most 1: 0.01 means 1%")
        for point in self.points:
            if point.upper_bound <= max_leak_rate:
                return point
        budget = f"a leak budget of {max_leak_rate * 100:g}%"
        lowest = f"the lowest that this tagger can keep is {self.lowest_budget:g} ({self.lowest_budget:.2%})"
        fewest = min(point.leaks for point in self.points)
        if fewest / self.gold_spans >= max_leak_rate:
            raise BudgetError(
                f"no threshold reaches {budget}: at best {fewest:,} of {self.gold_spans:,} gold spans leaked out of "
                f"fold; {lowest}. Train on more gold"
            )
        raise BudgetError(
            f"gold is too scarce to show {budget}: it has {self.gold_spans:,} spans, and about "
            f"{self._spans_needed(max_leak_rate):,} would do; {lowest}"
        )

    def _spans_needed(self, max_leak_rate: float) -> int:
        """How much gold would bring the bound within the budget if leaks kept their rate and their clustering."""
        best = min(self.points, key=lambda point: (point.leaks, point.upper_bound))
        shrink = (best.upper_bound - best.leak_rate) / (max_leak_rate - best.leak_rate)
        # The margin falls with the sample's size where nothing leaks, and otherwise with its root.
        needed = self.gold_spans * (shrink**2 if best.leaks else shrink)
        return math.ceil(needed / 100) * 100

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"points": [asdict(point) for point in self.points]}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "LeakCurve":
        points = tuple(CurvePoint(**point) for point in fields["points"])
        return cls(points, fields["gold_spans"], fields["patients"], fields["folds"])
