"""Lining up two sets of spans over one note, to say how they differ."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from apps.annotation.core.conflicts import clusters
from apps.annotation.core.marks import overlap
from apps.corpora.core.notes import Span


class Way(StrEnum):
    LABEL = "label"
    EDGES = "edges"
    MISSED = "missed"
    EXTRA = "extra"


@dataclass(frozen=True, slots=True)
class Difference:
    expected: Span | None
    given: Span | None

    @property
    def way(self) -> Way:
        if self.expected is None:
            return Way.EXTRA
        if self.given is None:
            return Way.MISSED
        return Way.EDGES if self.expected.label == self.given.label else Way.LABEL

    @property
    def span(self) -> Span:
        span = self.expected or self.given
        assert span is not None
        return span


def differences(expected: Iterable[Span], given: Iterable[Span]) -> list[Difference]:
    """Each span that only one side has, with the one on the other side that is most like it, if any overlaps it."""
    ours, theirs = set(expected), set(given)
    found = []
    for cluster in clusters(ours ^ theirs):
        pairs = [(a, b) for a in cluster if a in ours for b in cluster if b in theirs and overlap(a, b)]
        unpaired = set(cluster)
        for one, other in sorted(pairs, key=_distance):
            if {one, other} <= unpaired:
                unpaired -= {one, other}
                found.append(Difference(one, other))
        # A name tagged whole on one side and in two parts on the other differs in its edges: nothing was missed.
        for span in sorted(unpaired):
            nearest = min((pair for pair in pairs if span in pair), key=_distance, default=None)
            found.append(Difference(*(nearest or ((span, None) if span in ours else (None, span)))))
    return sorted(found, key=lambda difference: difference.span)


def _distance(pair: tuple[Span, Span]) -> tuple[int, bool]:
    one, other = pair
    return abs(one.start - other.start) + abs(one.end - other.end), one.label != other.label
