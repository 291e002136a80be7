"""The `neural-crf` engine: a CRF whose scores come from a hidden layer over the features of `crf`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from apps.taggers.core.learning.arrays import Arrays, Floats
from apps.taggers.core.learning.chain_model import ChainModel
from apps.taggers.core.learning.passages import Passage
from apps.taggers.core.learning.tagger import Learnt
from apps.taggers.core.learning.weights import Weights
from apps.taggers.core.learning.windows import Window, cut

_WINDOW, _HIDDEN_DROPOUT = 64, 0.2


class HiddenLayer:
    """Rectified units, each of which sums its own weight for each of a token's features."""

    def __init__(self, arrays: Arrays, settings: Mapping[str, Any]) -> None:
        self._generator = np.random.default_rng([settings["seed"], 2])
        self._bias = Weights(arrays["bias"].copy(), settings["learning_rate"])
        self._output = Weights(arrays["output"].copy(), settings["learning_rate"])

    def windows(self, passage: Passage) -> list[Window]:
        return list(cut(passage, _WINDOW))

    def with_context(self, windows: Sequence[Window]) -> list[Window]:
        return list(windows)  # The features hold the context.

    def scores(self, windows: Sequence[Window], vectors: Floats, *, training: bool) -> Floats:
        sums = vectors + self._bias.values
        self._slopes = (sums > 0).astype(np.float32)
        if training:
            kept = self._generator.random(sums.shape, np.float32) >= _HIDDEN_DROPOUT
            self._slopes *= kept / np.float32(1 - _HIDDEN_DROPOUT)
        self._hidden: Floats = sums * self._slopes
        return self._hidden @ self._output.values

    def learn(self, gradient: Floats, pace: float) -> Floats:
        by_sum: Floats = (gradient @ self._output.values.T) * self._slopes
        self._output.learn(self._hidden.T @ gradient, pace)
        self._bias.learn(by_sum.sum(axis=0), pace)
        return by_sum

    def arrays(self) -> Arrays:
        return {"bias": self._bias.values.copy(), "output": self._output.values.copy()}


def untrained(
    passages: Sequence[Passage], labels: int, features: int, settings: Mapping[str, Any]
) -> tuple[ChainModel, dict[str, Any]]:
    width = settings["hidden_size"]
    output = np.random.default_rng([settings["seed"], 3]).normal(0, width**-0.5, (width, 2 * labels + 1))
    own: Arrays = {"bias": np.full(width, 0.1, np.float32), "output": output.astype(np.float32)}
    return _model(ChainModel.new_arrays(features, width, labels) | own, settings), {}


def reader(learnt: Learnt) -> ChainModel:
    return _model(learnt.arrays, learnt.settings)


def _model(arrays: Arrays, settings: Mapping[str, Any]) -> ChainModel:
    return ChainModel(HiddenLayer(arrays, settings), arrays, settings, settings["learning_rate"])
