"""Intervals for a mean over judges and notes, where every judge met the same notes and both are samples.

Taking each answer as independent would be far too sure: some judges are sharper, and some notes are easier.
"""

import math
from dataclasses import dataclass

import numpy as np

from apps.stats.intervals import Floats, clopper_pearson_upper

_ONE_SIDE = 0.975
_NOTHING = 1e-12


@dataclass(frozen=True, slots=True)
class Estimate:
    """With its 95% interval, where there is one."""

    value: float
    low: float | None = None
    high: float | None = None

    def side_of(self, level: float) -> int:
        """1 if the whole interval lies above the level, -1 if below, and otherwise 0."""
        return 0 if self.low is None or self.high is None else (self.low > level) - (self.high < level)


def exact_share(share: float, trials: float) -> Estimate:
    """Clopper and Pearson's interval."""
    failing, high = (clopper_pearson_upper(part * trials, trials, _ONE_SIDE) for part in (1 - share, share))
    return Estimate(share, None if failing is None else 1 - failing, high)


def crossed_mean(scores: Floats) -> Estimate:
    """`scores` has a row for each judge. Scores that never vary say nothing of how they might."""
    mean, reach = float(scores.mean()), _half_width(scores)
    return Estimate(mean, mean - reach, mean + reach) if reach else Estimate(mean)


def crossed_share(scores: Floats, *, answers_in_a_score: int = 1) -> Estimate:
    """The exact interval, at the number of independent answers that would give the same precision.

    That is never more than there are. Where the scores do not vary, the judges count as one.
    """
    from scipy.special import ndtri

    share, reach, notes = float(scores.mean()), _half_width(scores), scores.shape[1] * answers_in_a_score
    worth = share * (1 - share) * (float(ndtri(_ONE_SIDE)) / reach) ** 2 if reach else notes
    return exact_share(share, min(worth, len(scores) * notes))


def _half_width(scores: Floats) -> float | None:
    """From a two-way analysis of variance with both effects random, and Satterthwaite's degrees of freedom."""
    from scipy.special import stdtrit

    judges, notes = scores.shape
    if notes < 2:
        return None
    of_notes = judges * float(scores.mean(axis=0).var(ddof=1))
    total, freedom = of_notes, notes - 1.0
    if judges > 1:
        of_judges = notes * float(scores.mean(axis=1).var(ddof=1))
        rest = scores - scores.mean(axis=0) - scores.mean(axis=1, keepdims=True) + scores.mean()
        noise = float(np.square(rest).sum()) / ((judges - 1) * (notes - 1))
        # Neither the judges nor the notes can vary by less than nothing.
        of_judges, of_notes = max(of_judges, noise), max(of_notes, noise)
        total = of_judges + of_notes - noise
        spread = of_judges**2 / (judges - 1) + (of_notes - noise) ** 2 / (notes - 1)
        freedom = total**2 / spread if total > _NOTHING else 0
    return float(stdtrit(freedom, _ONE_SIDE)) * math.sqrt(total / scores.size) if total > _NOTHING else None
