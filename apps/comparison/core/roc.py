"""How well scores tell members from others. Each score is one patient's, and a higher one says member."""

import math
from dataclasses import dataclass

import numpy as np

from apps.comparison.core.results import Estimate
from apps.stats.intervals import Floats, clopper_pearson_upper

FALSE_RATE = 0.01
# With fewer, a single false alarm is already more than that rate.
FEWEST_OTHERS = 100
_RESAMPLES = 400


@dataclass(frozen=True, slots=True)
class Tested:
    """`p` is the one-sided chance of so high a value, were the scores blind to membership."""

    estimate: Estimate
    p: float


def auc(members: Floats, others: Floats) -> Tested:
    """With Newcombe's (2006) score interval, which unlike a bootstrap's has a width where the sides lie apart."""
    from scipy.optimize import brentq
    from scipy.stats import mannwhitneyu

    test = mannwhitneyu(members, others, alternative="greater", method="asymptotic")
    pairs, typical = len(members) * len(others), (len(members) + len(others)) / 2
    value = float(test.statistic) / pairs

    def beyond(area: float) -> float:
        spread = 1 + (typical - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return abs(value - area) - 1.96 * math.sqrt(area * (1 - area) * spread / pairs)

    inner = min(max(value, 1e-9), 1 - 1e-9)
    low, high = (end if value == end else float(brentq(beyond, end, inner)) for end in (0.0, 1.0))
    return Tested(Estimate(value, (low, high)), float(np.nan_to_num(test.pvalue, nan=1.0)))


def true_positives(members: Floats, others: Floats) -> Tested:
    """The share of members found while at most 1% of the others are accused. A tie accuses nobody.

    A bootstrap carries the doubt about the threshold, and the exact interval keeps a width where none or all are found.
    """
    from scipy.stats import hypergeom

    allowed, count, rng = int(FALSE_RATE * len(others)), len(members), np.random.default_rng(0)
    ranked = np.sort(members)

    def found(scores: Floats) -> int:
        return count - int(np.searchsorted(ranked, np.partition(scores, -allowed - 1)[-allowed - 1], side="right"))

    hits = found(others)
    drawn = [rng.binomial(count, found(rng.choice(others, len(others))) / count) / count for _ in range(_RESAMPLES)]
    low, high = np.quantile(drawn, [0.025, 0.975])
    most, most_missed = (clopper_pearson_upper(own, count, 0.975) or 1.0 for own in (hits, count - hits))
    # By chance, any `hits + allowed` of the patients are as likely as any others to have the top scores.
    p = float(hypergeom.sf(hits - 1, count + len(others), count, hits + allowed)) if hits else 1.0
    return Tested(Estimate(hits / count, (min(float(low), 1 - most_missed), max(float(high), most))), p)
