"""Confidence bounds for rates, and bootstrap intervals. Each is `None` where there is nothing to count."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def clopper_pearson_upper(events: float, trials: float, confidence: float = 0.95) -> float | None:
    """The exact one-sided upper bound for a binomial proportion. Counts may be effective, and so fractional."""
    from scipy.special import betaincinv

    if not 0 <= events <= trials:
        raise ValueError("events must lie between 0 and trials")
    if trials == 0:
        return None
    return 1.0 if events == trials else float(betaincinv(events + 1, trials - events, confidence))


def weighted_clopper_pearson_upper(
    scores: Sequence[float], trials: int, largest: float, confidence: float = 0.95
) -> float | None:
    """The one-sided upper bound for the mean of trials that score from 0 to `largest`. Zeros may be left out.

    Clopper-Pearson's bound is a quantile of the mean of the trials and one added success, under flat Dirichlet weights.
    This is the same with the added trial scoring `largest`, from the beta distribution of that mean and variance. Where
    every score is 0 or `largest`, it is exactly `largest` times Clopper-Pearson's.
    """
    from scipy.special import betaincinv

    if len(scores) > trials or not all(0 <= score <= largest for score in scores):
        raise ValueError("there is at most one score a trial, between 0 and the largest")
    if trials == 0:
        return None
    shares = [score / largest for score in scores]
    mean = (sum(shares) + 1) / (trials + 1)
    variance = ((sum(share**2 for share in shares) + 1) / (trials + 1) - mean**2) / (trials + 2)
    if variance <= 0:
        return largest
    size = mean * (1 - mean) / variance - 1
    return largest * float(betaincinv(mean * size, (1 - mean) * size, confidence))


def fay_feuer_upper(events: Sequence[float], added: float, confidence: float = 0.95) -> float:
    """Fay and Feuer's (1997) gamma bound for the expected total of clusters' events, with one cluster of `added`."""
    from scipy.special import gammaincinv

    if added <= 0 or any(count < 0 for count in events):
        raise ValueError("the added cluster needs events, and no count may be negative")
    mean, variance = sum(events) + added, sum(count**2 for count in events) + added**2
    return variance / mean * float(gammaincinv(mean**2 / variance, confidence))


def korn_graubard_upper(events: Sequence[int], trials: Sequence[int], confidence: float = 0.95) -> float | None:
    """The one-sided upper bound for a rate whose events cluster, from each cluster's counts.

    This is Korn and Graubard's (1998): Clopper-Pearson at the sample size that the spread between clusters is worth,
    which is never taken to exceed the real one. It needs two clusters with trials.
    """
    from scipy.special import stdtrit

    hits, sizes = np.asarray(events, dtype=np.float64), np.asarray(trials, dtype=np.float64)
    clusters, total = int(np.count_nonzero(sizes)), float(sizes.sum())
    if clusters < 2:
        return None
    rate = float(hits.sum()) / total
    variance = clusters / (clusters - 1) * float(((hits - rate * sizes) ** 2).sum()) / total**2
    effective = rate * (1 - rate) / variance if variance > 0 else total
    effective *= float(stdtrit(total - 1, confidence) / stdtrit(clusters - 1, confidence)) ** 2
    effective = min(effective, total)
    return clopper_pearson_upper(rate * effective, effective, confidence)


def bootstrap_interval(
    counts: Sequence[Sequence[int]],
    statistic: Callable[[Floats], float | None],
    *,
    resamples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
) -> tuple[float, float] | None:
    """The percentile interval of a statistic of the column sums, resampling whole rows. It needs two rows."""
    if len(counts) < 2:
        return None
    # Drawing how often each distinct row comes up is the same resampling. It ignores the rows' order, and stays quick
    # for a million of them.
    rows, repeats = np.unique(np.asarray(counts, dtype=np.float64), axis=0, return_counts=True)
    generator, shares = np.random.default_rng(seed), repeats / len(counts)
    drawn = (statistic(generator.multinomial(len(counts), shares) @ rows) for _ in range(resamples))
    values = [value for value in drawn if value is not None]
    if not values:
        return None
    low, high = np.quantile(values, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)
