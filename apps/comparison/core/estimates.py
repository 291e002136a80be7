"""Values with 95% intervals. `patients` numbers each note's patient, whose notes stay together."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from apps.comparison.core.ngrams import Ints
from apps.comparison.core.results import Estimate
from apps.stats.intervals import Floats, korn_graubard_upper
from apps.stats.resampling import Statistic, bootstrap_sums, percentile_interval, quotient

Mask = NDArray[np.bool_]

_BLOCKS = 20
# The bootstrap draws this many clusters at most. More patients than that are pooled at random.
_MOST_CLUSTERS = 1000


def share(hits: ArrayLike, patients: Ints) -> Estimate:
    """With Korn and Graubard's interval, which unlike the bootstrap's has a width when no note is a hit."""
    sums = _by_patient(np.column_stack([hits, np.ones(len(patients))]), patients)
    events, trials = sums[:, 0], sums[:, 1]
    high, missed = (korn_graubard_upper(own.tolist(), trials.tolist(), 0.975) for own in (events, trials - events))
    return Estimate(float(events.sum() / trials.sum()), None if high is None or missed is None else (1 - missed, high))


def mean(values: ArrayLike, patients: Ints) -> Estimate:
    return rate(values, np.ones(len(patients)), patients)


def rate(parts: ArrayLike, wholes: ArrayLike, patients: Ints) -> Estimate:
    return of_sums(np.column_stack([parts, wholes]), patients, lambda sums: quotient(sums[..., 0], sums[..., 1]))


def of_sums(counts: ArrayLike, patients: Ints, statistic: Statistic) -> Estimate:
    """A statistic of the column sums, with a bootstrap over patients."""
    sums = _by_patient(counts, patients)
    if len(sums) > _MOST_CLUSTERS:
        sums = _by_patient(sums, np.random.default_rng(0).permutation(len(sums)) % _MOST_CLUSTERS)
    return Estimate(float(statistic(sums.sum(axis=0))), percentile_interval(statistic(bootstrap_sums(sums))))


def jackknifed(statistic: Callable[[Mask, Mask], float], first: Ints, second: Ints, most: float = 1.0) -> Estimate:
    """A statistic of two samples, given which notes of each to use, with a twentieth of the patients left out in turn.

    A bootstrap would repeat notes, which biases whatever depends on how many distinct words there are.
    """
    from scipy.special import stdtrit

    value = statistic(np.ones(len(first), dtype=bool), np.ones(len(second), dtype=bool))
    blocks = min(_BLOCKS, int(first.max()) + 1, int(second.max()) + 1)
    if blocks < 3:
        return Estimate(value)
    values = [statistic(first % blocks != block, second % blocks != block) for block in range(blocks)]
    return around(value, float(stdtrit(blocks - 1, 0.975) * np.sqrt((blocks - 1) * np.var(values))), most)


def around(value: float, margin: float, most: float = 1.0) -> Estimate:
    return Estimate(value, (max(value - margin, 0.0), min(value + margin, most)) if margin > 1e-12 else None)


def _by_patient(counts: ArrayLike, patients: Ints) -> Floats:
    rows = np.asarray(counts, dtype=np.float64)
    distinct, numbers = np.unique(patients, return_inverse=True)
    sums = np.zeros((len(distinct), rows.shape[1]))
    np.add.at(sums, numbers, rows)
    return sums
