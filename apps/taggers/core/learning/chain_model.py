"""A CRF on top of a network, which is given each token's features as a vector."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from apps.taggers.core.learning import chain
from apps.taggers.core.learning.arrays import Arrays, Floats, Integers
from apps.taggers.core.learning.passages import Passage, Reading, Segment
from apps.taggers.core.learning.weights import Weights, drop_features
from apps.taggers.core.learning.windows import Window, features_of, lengths_of

_WINDOWS_AT_ONCE = 16


class Network(Protocol):
    """Scores each token's tags. Tag 0 is "outside"; label n begins with tag 2n - 1, and goes on with tag 2n."""

    def windows(self, passage: Passage) -> list[Window]: ...

    def with_context(self, windows: Sequence[Window]) -> list[Window]:
        """What to read in order to tag each of a passage's windows."""

    def scores(self, windows: Sequence[Window], vectors: Floats, *, training: bool) -> Floats:
        """A row for each token of the windows, end to end, as `vectors` has."""

    def learn(self, gradient: Floats, pace: float) -> Floats:
        """Take a step, given the gradient by the last scores. Return the gradient by their vectors."""

    def arrays(self) -> Arrays: ...


class ChainModel:
    def __init__(self, network: Network, arrays: Arrays, settings: Mapping[str, Any], feature_rate: float) -> None:
        self._network, self._dropout = network, settings["dropout"]
        self._generator = np.random.default_rng([settings["seed"], 1])
        self._vectors = Weights(arrays["features"].astype(np.float32), feature_rate, caution=0.001)
        self._transitions = Weights(arrays["transitions"].copy(), 0.1)
        self._barred = _barred(len(self._transitions.values))

    @staticmethod
    def new_arrays(features: int, width: int, labels: int) -> Arrays:
        tags = 2 * labels + 1
        return {"features": np.zeros((features, width), np.float32), "transitions": np.zeros((tags, tags), np.float32)}

    def windows(self, passage: Passage) -> list[Window]:
        return self._network.windows(passage)

    def step(self, windows: Sequence[Window], pace: float) -> Floats:
        features = drop_features(features_of(windows), self._dropout, self._generator)
        scores = self._network.scores(windows, features @ self._vectors.values, training=True)
        gold = np.concatenate([_tags(window) for window in windows])
        moves = self._transitions.values + self._barred
        losses, by_score, by_transition = chain.loss(scores, lengths_of(windows), moves, gold)
        self._transitions.learn(by_transition, pace)
        self._vectors.learn_from(features, self._network.learn(by_score.astype(np.float32), pace), pace)
        return losses

    def read(self, passage: Passage) -> Reading:
        scores = scores_of(passage, self._network, passage.features @ self._vectors.values)
        return decode(scores, self._transitions.values + self._barred)

    def arrays(self) -> Arrays:
        own = {"features": self._vectors.values.astype(np.float16), "transitions": self._transitions.values.copy()}
        return self._network.arrays() | own


def scores_of(passage: Passage, network: Network, vectors: Floats) -> Floats:
    """Every token's scores, each from the one window that it belongs to."""
    windows = network.windows(passage)
    wide, parts = network.with_context(windows), []
    for at in range(0, len(windows), _WINDOWS_AT_ONCE):
        batch = wide[at : at + _WINDOWS_AT_ONCE]
        scores = network.scores(batch, np.concatenate([vectors[w.first : w.stop] for w in batch]), training=False)
        rows = np.split(scores, np.cumsum(lengths_of(batch))[:-1])
        for own, read, part in zip(windows[at : at + _WINDOWS_AT_ONCE], batch, rows, strict=True):
            parts.append(part[own.first - read.first : own.stop - read.first])
    return np.concatenate(parts)


def decode(scores: Floats, transitions: Floats) -> Reading:
    """A segment's score is the chance of its least likely decision, its end included."""
    path = chain.best_path(scores, transitions)
    chances = chain.posterior(scores, np.array([len(scores)]), transitions).tags
    segments, stop = [], 0
    for first, tag in enumerate(path):
        if tag and first >= stop:
            label, stop = (tag + 1) // 2, first + 1
            while stop < len(path) and path[stop] == 2 * label:
                stop += 1
            ends = 1 - chances[stop, 2 * label] if stop < len(path) else 1.0
            least = chances[np.arange(first, stop), path[first:stop]].min()
            segments.append(Segment(first, stop, label, float(min(least, ends))))
    return Reading(segments, np.column_stack([chances[:, 0], chances[:, 1::2] + chances[:, 2::2]]))


def _barred(tags: int) -> Floats:
    """A label can only go on after it has begun."""
    barred = np.zeros((tags, tags), np.float32)
    for inside in range(2, tags, 2):
        barred[:, inside] = -np.inf
        barred[inside - 1 : inside + 1, inside] = 0
    return barred


def _tags(window: Window) -> Integers:
    tags = np.zeros(window.length, np.int64)
    for first, stop, label, _ in window.gold:
        tags[first:stop] = 2 * label
        tags[first] -= 1
    return tags
