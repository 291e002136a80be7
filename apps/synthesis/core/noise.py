"""The randomness that the guarantee rests on. It comes from the operating system, and has no seed to store or guess."""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

Floats = NDArray[np.floating[Any]]

# One floating-point draw can take too few values to hide what it was added to (Holohan and Braghin, 2021).
_DRAWS = 4


def uniform(count: int) -> Floats:
    """Strictly between 0 and 1."""
    bits = np.frombuffer(os.urandom(8 * count), dtype=np.uint64) >> np.uint64(12)
    return (bits + 0.5) / 2.0**52


def gaussian(shape: tuple[int, ...], deviation: float) -> Floats:
    total = np.zeros(math.prod(shape))
    for _ in range(_DRAWS if deviation else 0):
        total += ndtri(uniform(len(total)))
    return (total * (deviation / math.sqrt(_DRAWS))).reshape(shape)


def noised(sums: Floats, deviation: float) -> Floats:
    """Rounded, since the last digits tell of nothing but the arithmetic."""
    return np.round(sums + gaussian(sums.shape, deviation), 4)


def poisson_sample(count: int, rate: float) -> list[int]:
    """Each of `count` places, independently, with probability `rate`."""
    return [int(place) for place in np.flatnonzero(uniform(count) < rate)]
