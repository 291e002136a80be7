"""The lower bound on ε from one training run (Steinke, Nasr and Jagielski, 2023)."""

import numpy as np

_LEVEL = 0.05
_HIGHEST = 64.0


def p_value(canaries: int, guesses: int, right: int, epsilon: float, delta: float) -> float:
    """At most the chance of so many right guesses, were the mechanism (ε, δ)-private."""
    from scipy.special import expit
    from scipy.stats import binom

    correct = binom(guesses, expit(epsilon))
    gaps = np.arange(1, right + 1)
    near = np.max(np.cumsum(correct.pmf(right - gaps)) / gaps, initial=0.0)
    return min(float(correct.sf(right - 1) + 2 * canaries * delta * near), 1.0)


def lower_bound(canaries: int, guesses: int, right: int, delta: float) -> float:
    """The largest ε that the guesses refute at 95%, or 0 if they refute none."""
    if not 0 <= right <= guesses <= canaries:
        raise ValueError("there cannot be more right guesses than guesses, or more guesses than canaries")
    low, high = 0.0, _HIGHEST
    while high - low > 1e-5:
        middle = (low + high) / 2
        low, high = (middle, high) if p_value(canaries, guesses, right, middle, delta) < _LEVEL else (low, middle)
    return low
