"""The `semi-crf` engine: a semi-Markov CRF, which scores whole segments.

A segment's score adds up the features of its first token, of its last token and of all its tokens, its length, and its
own traits. Outside identifiers each token is a segment, with label 0 and a score of 0.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array

from apps.taggers.core.learning.arrays import Arrays, Floats, Integers, places
from apps.taggers.core.learning.passages import Passage, Reading, Segment
from apps.taggers.core.learning.tagger import Learnt
from apps.taggers.core.learning.weights import Weights, drop_features
from apps.taggers.core.learning.windows import Window, cut, features_of, lengths_of
from apps.taggers.core.semi_crf import lattice
from apps.taggers.core.semi_crf.traits import TRAITS, known_traits, traits_of

_WINDOW, _PARTS = 64, ("features", "traits", "lengths", "transitions")


class SemiCrf:
    def __init__(self, arrays: Arrays, settings: Mapping[str, Any]) -> None:
        self._known, self._longest, self._dropout = arrays["known"], len(arrays["lengths"]), settings["dropout"]
        self._weights = {part: Weights(arrays[part].astype(np.float32), settings["learning_rate"]) for part in _PARTS}
        self._generator = np.random.default_rng([settings["seed"], 1])
        self._traits: WeakKeyDictionary[Passage, Integers] = WeakKeyDictionary()

    def windows(self, passage: Passage) -> list[Window]:
        return list(cut(passage, _WINDOW))

    def step(self, windows: Sequence[Window], pace: float) -> Floats:
        features = drop_features(features_of(windows), self._dropout, self._generator)
        traits = drop_features(self._traits_of(windows), self._dropout, self._generator)
        lengths, moves = lengths_of(windows), self._weights["transitions"].values
        scores = self._scores(features, traits, lengths)
        log_totals, by_score, by_transition = lattice.posterior(scores, lengths, moves)
        gold = np.array([row for number, window in enumerate(windows) for row in self._gold(number, window)])
        number, first, extra, label, before = gold.T
        segments = first + (np.cumsum(lengths) - lengths)[number], extra, label
        losses: Floats = log_totals - np.bincount(number, scores[segments] + moves[before, label])
        by_score[segments] -= 1
        by_score[:, :, 0] = 0
        np.subtract.at(by_transition, (before, label), 1)
        self._weights["transitions"].learn(by_transition, pace)
        self._weights["lengths"].learn(by_score.sum(axis=0), pace)
        self._weights["traits"].learn(traits.T @ by_score.reshape(traits.shape[0], -1), pace)
        self._weights["features"].learn_from(features, np.hstack(lattice.by_token(by_score)), pace)
        return losses

    def read(self, passage: Passage) -> Reading:
        whole, moves = [Window(passage, 0, len(passage.tokens))], self._weights["transitions"].values
        scores = self._scores(passage.features, self._traits_of(whole), lengths_of(whole)).astype(np.float64)
        chances = lattice.posterior(scores, lengths_of(whole), moves).segments
        segments = [
            Segment(first, stop, label, float(chances[first, stop - first - 1, label]))
            for first, stop, label in lattice.best_segments(scores, moves)
            if label
        ]
        return Reading(segments, lattice.by_token(chances)[2])

    def arrays(self) -> Arrays:
        return {"known": self._known, **{part: weights.values.copy() for part, weights in self._weights.items()}}

    def _scores(self, features: Any, traits: Any, lengths: Integers) -> Floats:
        count, longest = features.shape[0], self._longest
        as_first, as_last, as_any = np.hsplit(features @ self._weights["features"].values, 3)
        scores: Floats = (traits @ self._weights["traits"].values).reshape(count, longest, -1)
        scores += self._weights["lengths"].values
        through = np.cumsum(as_any, axis=0, dtype=np.float64)
        ends = np.pad(through + as_last, ((0, longest - 1), (0, 0)))
        scores += sliding_window_view(ends, longest, axis=0).swapaxes(1, 2) + (as_first + as_any - through)[:, None]
        at, sequence = places(lengths)
        scores[np.arange(longest) >= (lengths[sequence] - at)[:, None]] = -np.inf
        scores[:, 0, 0], scores[:, 1:, 0] = 0, -np.inf
        return scores

    def _traits_of(self, windows: Sequence[Window]) -> Any:
        """A sparse matrix with a row for each segment."""
        for passage, _, _ in windows:
            if passage not in self._traits:
                self._traits[passage] = traits_of(passage, self._longest, self._known)
        traits = np.concatenate([self._traits[passage][first:stop] for passage, first, stop in windows])
        traits = traits.reshape(-1, TRAITS)
        known = traits > 0
        edges = np.append(0, np.cumsum(known.sum(axis=1)))
        return csr_array((np.ones(edges[-1], np.float32), traits[known], edges), shape=(len(traits), len(self._known)))

    def _gold(self, number: int, window: Window) -> Iterator[tuple[int, int, int, int, int]]:
        """Each segment's window, first token, further tokens, label, and the label before. Long spans come in parts."""
        spans = {at: (stop, label) for first, stop, label, _ in window.gold for at in range(first, stop)}
        first = before = 0
        while first < window.length:
            stop, label = spans.get(first, (first + 1, 0))
            stop = min(stop, first + self._longest)
            yield number, first, stop - first - 1, label, before
            first, before = stop, label


def untrained(
    passages: Sequence[Passage], labels: int, features: int, settings: Mapping[str, Any]
) -> tuple[SemiCrf, dict[str, Any]]:
    longest, width = settings["longest_span"], labels + 1
    known = known_traits(passages, longest)
    shapes = (features, 3 * width), (len(known), width), (longest, width), (width, width)
    arrays: Arrays = {part: np.zeros(shape, np.float32) for part, shape in zip(_PARTS, shapes, strict=True)}
    return SemiCrf(arrays | {"known": known}, settings), {}


def reader(learnt: Learnt) -> SemiCrf:
    return SemiCrf(learnt.arrays, learnt.settings)
