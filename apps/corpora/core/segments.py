"""Cutting a text at the edges of its spans, so that overlapping spans can be shown with the text shown once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from apps.corpora.core.notes import Span


@dataclass(frozen=True, slots=True)
class Segment:
    start: int
    end: int
    spans: tuple[Span, ...]  # Those that cover it, the shortest first.


def segments(start: int, end: int, spans: Sequence[Span]) -> Iterator[Segment]:
    """The stretches from `start` to `end` within which the covering spans do not change."""
    opening: defaultdict[int, list[Span]] = defaultdict(list)
    edges = {start, end}
    for span in spans:
        if span.start < end and span.end > start:
            opening[max(span.start, start)].append(span)
            edges.update((max(span.start, start), min(span.end, end)))
    covering: list[Span] = []
    for left, right in pairwise(sorted(edges)):
        covering = [span for span in covering if span.end > left] + opening[left]
        yield Segment(left, right, tuple(sorted(covering, key=lambda span: span.end - span.start)))
