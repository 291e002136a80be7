"""Cutting a passage into windows that cover all of it, at the places where least context is lost."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from apps.taggers.core.learning.arrays import Integers
from apps.taggers.core.learning.passages import Passage, Segment


class Window(NamedTuple):
    passage: Passage
    first: int
    stop: int

    @property
    def length(self) -> int:
        return self.stop - self.first

    @property
    def gold(self) -> list[Segment]:
        """The part of each gold segment that lies inside, counted from the window's start."""
        return [
            Segment(max(first, self.first) - self.first, min(stop, self.stop) - self.first, label)
            for first, stop, label, _ in self.passage.gold
            if first < self.stop and stop > self.first
        ]


def cut(passage: Passage, size: int, costs: Integers | None = None) -> Iterator[Window]:
    """Windows end to end, each of one token or more, and of at most `size` in its tokens' summed costs (1 each)."""
    spent, safety = _spent(passage, costs), _safety_of_cuts(passage)
    first, count = 0, len(passage.tokens)
    while first < count:
        stop = max(int(np.searchsorted(spent, spent[first] + size, side="right")) - 1, first + 1)
        if stop < count:
            stop = max(range(stop, first + (stop - first) // 3, -1), key=safety.__getitem__)
        yield Window(passage, first, stop)
        first = stop


def with_context(windows: Sequence[Window], margin: int, costs: Integers | None = None) -> list[Window]:
    """Each of a passage's windows, with up to `margin` more on either side."""
    passage = windows[0].passage
    spent = _spent(passage, costs)
    return [
        Window(
            passage,
            int(np.searchsorted(spent, spent[window.first] - margin)),
            int(np.searchsorted(spent, spent[window.stop] + margin, side="right")) - 1,
        )
        for window in windows
    ]


def lengths_of(windows: Sequence[Window]) -> Integers:
    return np.array([window.length for window in windows])


def features_of(windows: Sequence[Window]) -> Any:
    """The rows of the windows' features, end to end."""
    columns, sizes = [], []
    for passage, first, stop in windows:
        edges = passage.features.indptr[first : stop + 1]
        columns.append(passage.features.indices[edges[0] : edges[-1]])
        sizes.append(np.diff(edges))
    edges = np.append(0, np.cumsum(np.concatenate(sizes))).astype(np.int32)
    shape = len(edges) - 1, windows[0].passage.features.shape[1]
    return csr_array((np.ones(edges[-1], np.float32), np.concatenate(columns), edges), shape=shape)


def _spent(passage: Passage, costs: Integers | None) -> Integers:
    return np.arange(len(passage.tokens) + 1) if costs is None else np.append(0, np.cumsum(costs))


def _safety_of_cuts(passage: Passage) -> list[int]:
    """For a cut before each token. A line's end is best, then a sentence's, a space after a plain word, and a space."""
    words, safety = passage.words, [0]
    for at, gap in enumerate(passage.gaps[1:], 1):
        ends_sentence = words[at - 1] == "." and at > 1 and len(words[at - 2]) > 3 and words[at - 2].islower()
        is_plain = words[at - 1].islower() and words[at].islower()
        safety.append(0 if not gap else 4 if gap == 3 else 3 if ends_sentence else 2 if is_plain else 1)
    for first, stop, _, _ in passage.gold:
        safety[first + 1 : stop] = [-1] * (stop - first - 1)
    return safety
