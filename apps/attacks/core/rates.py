"""Shares with their intervals. Leaks and guesses cluster in patients, so an interval counts patients, not items."""

from collections.abc import Sequence
from dataclasses import dataclass

from apps.stats.intervals import clopper_pearson_upper, korn_graubard_upper

_ONE_SIDE = 0.975


@dataclass(frozen=True, slots=True)
class Rate:
    """`low` and `high` bound a 95% interval. All three are `None` where there is nothing to count."""

    value: float | None
    low: float | None = None
    high: float | None = None


def clustered_rate(events: Sequence[int], trials: Sequence[int]) -> Rate:
    """From each patient's counts, with Korn and Graubard's interval."""
    if not sum(trials):
        return Rate(None)
    others = [whole - part for part, whole in zip(events, trials, strict=True)]
    return Rate(sum(events) / sum(trials), 1 - _upper(others, trials), _upper(events, trials))


def _upper(events: Sequence[int], trials: Sequence[int]) -> float:
    bound = korn_graubard_upper(events, trials, _ONE_SIDE)
    if bound is None:  # One patient is worth one trial.
        bound = clopper_pearson_upper(sum(events) / sum(trials), 1, _ONE_SIDE)
    return 1.0 if bound is None else bound
