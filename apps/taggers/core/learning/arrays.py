"""NumPy as the models use it."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Arrays = dict[str, NDArray[Any]]


def places(lengths: Integers) -> tuple[Integers, Integers]:
    """For each token of sequences laid end to end: its position within its sequence, and which sequence that is."""
    sequence = np.repeat(np.arange(len(lengths)), lengths)
    return np.arange(len(sequence)) - (np.cumsum(lengths) - lengths)[sequence], sequence


def on_one_thread() -> AbstractContextManager[Any]:
    """The matrices are small, and NumPy's waiting threads would take the cores from torch or from other workers."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


@cache
def _thread_pools() -> Any:
    return ThreadpoolController().select(user_api="blas")
