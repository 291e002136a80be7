"""Weights that learn by AdaGrad, whose steps are large for rare features and small for common ones."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from apps.taggers.core.learning.arrays import Floats


class Weights:
    """`caution` is the squared gradient that is taken as seen already, so that a tiny gradient makes a tiny step."""

    def __init__(self, values: Floats, rate: float = 0.0, caution: float = 0.1) -> None:
        self.values, self._rate, self._caution = values, rate, caution
        self._squares = np.zeros(values.shape, np.float32)

    def learn(self, gradient: Floats, pace: float, rows: Any = slice(None)) -> None:
        gradient = gradient.astype(np.float32, copy=False)
        squares = self._squares[rows] + gradient * gradient
        self._squares[rows] = squares
        self.values[rows] -= self._rate * pace * gradient / np.sqrt(squares + self._caution)

    def learn_from(self, features: Any, gradient: Floats, pace: float) -> None:
        """Given the gradient by `features @ values`, change only the rows that the sparse `features` use."""
        rows, columns = np.unique(features.indices, return_inverse=True)
        used = csr_array((features.data, columns, features.indptr), shape=(features.shape[0], len(rows)))
        self.learn(used.T @ gradient.astype(np.float32, copy=False), pace, rows)


def drop_features(features: Any, share: float, generator: np.random.Generator) -> Any:
    """Hide a share of the features, so that the model cannot lean on a word that new notes will not have."""
    features.data *= (generator.random(len(features.data), np.float32) >= share) / np.float32(1 - share)
    features.eliminate_zeros()
    return features
