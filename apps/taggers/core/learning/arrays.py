"""Names for arrays, and the step between sequences laid end to end and side by side."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Arrays = dict[str, NDArray[Any]]


def places(lengths: Integers) -> tuple[Integers, Integers]:
    """For each token of sequences laid end to end: its position within its sequence, and which sequence that is."""
    sequence = np.repeat(np.arange(len(lengths)), lengths)
    return np.arange(len(sequence)) - (np.cumsum(lengths) - lengths)[sequence], sequence
