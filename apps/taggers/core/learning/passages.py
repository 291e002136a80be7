"""Notes as the models see them: tokens, numbered features, and gold as runs of tokens."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from apps.base.core.progress import Progress
from apps.corpora.core.notes import Note
from apps.taggers.core.crf.features_v1 import Features
from apps.taggers.core.crf.sequences import OUTSIDE, passages, tags_of
from apps.taggers.core.learning.arrays import Floats

# A feature that was seen once teaches little, and such features are most of a model's size. Small gold needs them.
_PLENTY_OF_TOKENS = 20_000


class Segment(NamedTuple):
    """The tokens from `first` up to `stop`. Labels are numbered from 1, since 0 stands for "outside"."""

    first: int
    stop: int
    label: int
    score: float = 1.0


class Reading(NamedTuple):
    """A passage's best segments, and each token's chance of each label."""

    segments: list[Segment]
    chances: Floats


@dataclass(eq=False)
class Passage:
    """A note, or a part of a very long one. `features` is a sparse matrix with a row for each token."""

    text: str
    tokens: list[tuple[int, int]]
    features: Any
    gold: Sequence[Segment] = ()

    @cached_property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.tokens]

    @cached_property
    def gaps(self) -> list[int]:
        """What comes before each token: 0 for nothing, 1 for a space, 2 for more, 3 for the end of a line."""
        between = (self.text[end:start] for (_, end), (start, _) in zip(self.tokens, self.tokens[1:], strict=False))
        return [3, *(3 if "\n" in gap or "\r" in gap else min(len(gap), 2) for gap in between)]


def read_passages(text: str, features: Features, numbers: Mapping[str, int]) -> Iterator[Passage]:
    for tokens in passages(text):
        yield Passage(text, tokens, _matrix(features.of(text, tokens), numbers))


def gold_passages(
    notes: Sequence[Note], labels: Sequence[str], features: Features, progress: Progress
) -> tuple[list[Passage], list[str]]:
    """The passages to learn from, and the names of their features in the order of their numbers."""
    counts: Counter[str] = Counter()
    numbers = {label: number for number, label in enumerate(labels, 1)}
    found = []
    # The features are worked out twice, since as strings they would take a hundred times the notes' own memory.
    for note in notes:
        progress("Reading the gold notes")
        for tokens in passages(note.text):
            counts.update(chain.from_iterable(features.of(note.text, tokens)))
            found.append((note.text, tokens, _segments(tags_of(tokens, note.spans or (), numbers))))
    fewest = 2 if sum(len(tokens) for _, tokens, _ in found) > _PLENTY_OF_TOKENS else 1
    columns = {name: at for at, name in enumerate(name for name, count in counts.items() if count >= fewest)}
    read = []
    for text, tokens, gold in found:
        progress("Reading the gold notes")
        read.append(Passage(text, tokens, _matrix(features.of(text, tokens), columns), gold))
    return read, list(columns)


def _matrix(rows: list[list[str]], numbers: Mapping[str, int]) -> Any:
    columns = np.fromiter(map(numbers.get, chain.from_iterable(rows), repeat(-1)), np.int32)
    known = columns >= 0
    edges = np.append(0, np.cumsum(known))[np.cumsum([0, *map(len, rows)])].astype(np.int32)
    return csr_array((np.ones(edges[-1], np.float32), columns[known], edges), shape=(len(rows), len(numbers)))


def _segments(tags: list[str]) -> list[Segment]:
    segments: list[Segment] = []
    for at, tag in enumerate(tags):
        if tag.startswith("I"):
            segments[-1] = segments[-1]._replace(stop=at + 1)
        elif tag != OUTSIDE:
            segments.append(Segment(at, at + 1, int(tag[1:])))
    return segments
