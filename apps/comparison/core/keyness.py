"""Dunning's log-likelihood G² for a word's counts in two corpora, and its effect size."""

import numpy as np
from numpy.typing import ArrayLike

from apps.stats.intervals import Floats

ONE_PERCENT_LEVEL = 6.63


def g_squared(a: ArrayLike, b: ArrayLike, c: float, d: float) -> Floats:
    """For a word that occurs `a` times among `c` words and `b` times among `d`."""
    from scipy.special import rel_entr

    share = np.add(a, b) / max(c + d, 1)
    return np.asarray(np.maximum(2 * (rel_entr(a, c * share) + rel_entr(b, d * share)), 0))


def effect_size(a: ArrayLike, b: ArrayLike, c: float, d: float) -> Floats:
    """NaN where the smaller expected count is 1 or less."""
    least = min(c, d) * np.add(a, b) / max(c + d, 1)
    return np.asarray(g_squared(a, b, c, d) / ((c + d) * np.log(np.where(least > 1, least, np.nan))))
