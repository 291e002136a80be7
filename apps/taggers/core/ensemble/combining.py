"""One reading of a note from several taggers' readings."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from apps.corpora.core.notes import Span
from apps.taggers.core.findings import LEAST_DOUBT, Findings


@dataclass(slots=True)
class _Stretch:
    """Characters within which no member's span or doubt starts or ends."""

    start: int
    end: int
    spans: list[Span] = field(default_factory=list)
    doubts: list[Span] = field(default_factory=list)

    @property
    def chances(self) -> list[float]:
        """Of being part of an identifier. A span's own score is also lowered by doubt about its edges and label."""
        return [*((1 + _score(span)) / 2 for span in self.spans), *map(_score, self.doubts)]


def combine(text: str, readings: Sequence[Findings], how: str) -> Findings:
    """First decide which characters are tagged, and then take the members' best supported spans to cover them.

    So where most members tag a name but no two agree on its edges or its label, the name is still tagged.
    """
    members, stretches = len(readings), _stretches(readings)
    starts = [stretch.start for stretch in stretches]
    tagged = [bool(stretch.spans) and (how == "union" or _is_elected(stretch, members)) for stretch in stretches]
    scores: defaultdict[Span, list[float]] = defaultdict(list)
    for reading in readings:
        for span in reading.spans:
            scores[span].append(_score(span))
    ranked = sorted(scores, key=lambda span: (-len(scores[span]) - sum(scores[span]), span.start - span.end, span))
    inside = {span: range(bisect_left(starts, span.start), bisect_left(starts, span.end)) for span in ranked}
    owners: list[Span | None] = [None] * len(stretches)
    # Whole spans go first. What they leave goes to the best span that holds it.
    for span in ranked:
        if all(tagged[at] and owners[at] is None for at in inside[span]):
            owners[inside[span].start : inside[span].stop] = [span] * len(inside[span])
    for span in ranked:
        for at in inside[span]:
            owners[at] = owners[at] or (span if tagged[at] else None)
    spans = []
    for owner, run in groupby(zip(owners, stretches, strict=True), key=lambda pair: pair[0]):
        if owner:
            own = [stretch for _, stretch in run]
            part = Span(own[0].start, own[-1].end, owner.label, sum(scores[owner]) / members)
            spans += [part] if part == owner else _trimmed(text, part)
    left = (stretch for stretch, owner in zip(stretches, owners, strict=True) if owner is None)
    return Findings(tuple(spans), tuple(doubt for stretch in left for doubt in _doubt(text, stretch, members, how)))


def _stretches(readings: Sequence[Findings]) -> list[_Stretch]:
    edges = sorted({edge for one in readings for span in (*one.spans, *one.doubts) for edge in (span.start, span.end)})
    stretches = [_Stretch(start, end) for start, end in pairwise(edges)]
    number = {edge: at for at, edge in enumerate(edges)}
    for reading in readings:
        for span in reading.spans:
            for stretch in stretches[number[span.start] : number[span.end]]:
                stretch.spans.append(span)
        for doubt in reading.doubts:
            for stretch in stretches[number[doubt.start] : number[doubt.end]]:
                stretch.doubts.append(doubt)
    return stretches


def _is_elected(stretch: _Stretch, members: int) -> bool:
    """A tie is tagged, since a leak costs more than a word scrubbed for nothing."""
    return 2 * len(stretch.spans) >= members


def _doubt(text: str, stretch: _Stretch, members: int, how: str) -> Iterator[Span]:
    chances = stretch.chances
    chance = max(chances, default=0.0) if how == "union" else sum(chances) / members
    if chance >= LEAST_DOUBT:
        labels: defaultdict[str, float] = defaultdict(float)
        for span, own in zip((*stretch.spans, *stretch.doubts), chances, strict=True):
            labels[span.label] += own
        yield from _trimmed(text, Span(stretch.start, stretch.end, max(labels, key=labels.__getitem__), chance))


def _trimmed(text: str, span: Span) -> list[Span]:
    """From its first letter or digit to its last, if it has any."""
    letters = [at for at in range(span.start, span.end) if text[at].isalnum() or "\u0300" <= text[at] <= "\u036f"]
    return [Span(letters[0], letters[-1] + 1, span.label, span.score)] if letters else []


def _score(span: Span) -> float:
    return 1.0 if span.score is None else span.score
