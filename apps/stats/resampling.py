"""Many statistics from one resampling of clusters: bootstrap intervals, and a paired permutation test.

Counts have a row for each cluster. A statistic turns column sums, along the last axis, into values; it gives NaN where
there is nothing to count.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from apps.stats.intervals import Floats

Statistic = Callable[[Floats], Floats]

_CELLS_AT_ONCE = 2_000_000
_TIE = 1e-12


def quotient(part: Floats, whole: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(whole > 0, part / whole, np.nan)


def bootstrap_sums(counts: Floats, *, resamples: int = 1000, seed: int = 0) -> Floats:
    """The column sums of each resample of the rows."""
    generator, rows = np.random.default_rng(seed), len(counts)
    shares = np.full(rows, 1 / rows)
    return np.concatenate(
        [generator.multinomial(rows, shares, len(block)) @ counts for block in _blocks(resamples, rows)]
    )


def percentile_interval(values: Floats, confidence: float = 0.95) -> tuple[float, float] | None:
    """`None` where the resamples all agree: a sample with no error in it says nothing of how errors would vary."""
    known = values[~np.isnan(values)]
    if not known.size or np.ptp(known) < _TIE:
        return None
    low, high = np.quantile(known, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)


def paired_permutation_p(
    first: Floats, second: Floats, statistic: Statistic, *, resamples: int = 9999, seed: int = 0
) -> float | None:
    """The two-sided chance of so large a difference if it did not matter which side each row's counts were on.

    It is exact where few enough rows differ for every way of swapping them to be tried.
    """
    sums = first.sum(axis=0), second.sum(axis=0)
    observed = abs(float(statistic(sums[0]) - statistic(sums[1])))
    if np.isnan(observed):
        return None
    gaps = (second - first)[(first != second).any(axis=1)]
    exact = 2 ** len(gaps) <= resamples + 1
    generator, extreme = np.random.default_rng(seed), 0
    for block in _blocks(2 ** len(gaps) if exact else resamples, len(gaps)):
        if exact:
            swaps = (np.asarray(block)[:, None] >> np.arange(len(gaps))) & 1
        else:
            swaps = generator.integers(0, 2, (len(block), len(gaps)))
        moved = swaps @ gaps
        differences = np.abs(statistic(sums[0] + moved) - statistic(sums[1] - moved))
        extreme += int(np.count_nonzero(~(differences < observed - _TIE)))  # A swap with no value counts against.
    return extreme / float(2 ** len(gaps)) if exact else (extreme + 1) / (resamples + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p-value, adjusted so that all of them together hold their level."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = adjusted[at] = max(highest, min(1.0, (len(p_values) - rank) * p_values[at]))
    return adjusted


def _blocks(resamples: int, rows: int) -> Iterator[range]:
    size = max(1, _CELLS_AT_ONCE // max(rows, 1))
    return (range(start, min(start + size, resamples)) for start in range(0, resamples, size))
