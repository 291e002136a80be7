"""What became of each gold span, and which of a tagger's spans stand on nothing."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import accumulate
from typing import NamedTuple

from apps.corpora.core.notes import Span


class Outcome(StrEnum):
    CORRECT = "correct"
    WRONG_EDGES = "wrong_edges"  # The right label, on more or less text than gold's.
    WRONG_LABEL = "wrong_label"
    MISSING = "missing"  # No span touches it.
    SPURIOUS = "spurious"  # It touches no gold span.


class Cell(NamedTuple):
    outcome: Outcome
    gold: str | None
    predicted: str | None


class SpanIndex:
    """One note's spans, for asking which of them touch a stretch of text."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans = sorted(set(spans))
        self._starts = [span.start for span in self.spans]
        self._reach = list(accumulate((span.end for span in self.spans), max))

    def touching(self, start: int, end: int) -> list[Span]:
        near = self.spans[bisect_right(self._reach, start) : bisect_left(self._starts, end)]
        return [span for span in near if span.end > start]


def cells(gold: SpanIndex, predicted: SpanIndex) -> Iterator[tuple[Cell, Span]]:
    """Each gold span once, by the prediction that fits it best, and then each spurious prediction."""
    for span in gold.spans:
        best = max(predicted.touching(span.start, span.end), key=lambda one: _fit(span, one), default=None)
        if best is None:
            yield Cell(Outcome.MISSING, span.label, None), span
        elif best.label != span.label:
            yield Cell(Outcome.WRONG_LABEL, span.label, best.label), span
        else:
            yield Cell(Outcome.CORRECT if best == span else Outcome.WRONG_EDGES, span.label, span.label), span
    for span in predicted.spans:
        if not gold.touching(span.start, span.end):
            yield Cell(Outcome.SPURIOUS, None, span.label), span


def _fit(gold: Span, predicted: Span) -> tuple[bool, int, bool]:
    shared = min(gold.end, predicted.end) - max(gold.start, predicted.start)
    return predicted == gold, shared, predicted.label == gold.label
