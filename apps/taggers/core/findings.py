"""What a tagger saw in one note, and the recall dial that turns it into spans."""

from dataclasses import dataclass

from apps.corpora.core.notes import Span

# Engines report no doubt smaller than this, so it is where the dial ends.
LEAST_DOUBT = 0.0002


@dataclass(frozen=True, slots=True)
class Findings:
    """`spans` is the tagger's best reading. `doubts` are tokens outside it, each scored by its chance of being part of
    an identifier. Both are in order, and nothing overlaps.
    """

    spans: tuple[Span, ...]
    doubts: tuple[Span, ...] = ()

    @property
    def uncertainty(self) -> float:
        """About how many mistakes the tagger expects to have made."""
        missed = sum(doubt.score or 0.0 for doubt in self.doubts)
        return missed + sum(1 - span.score for span in self.spans if span.score is not None)


def widen(text: str, findings: Findings, threshold: float) -> list[Span]:
    """Add the doubts that reach the threshold. A lower threshold never uncovers a character.

    A doubt joins a neighbour of its own label, but two spans of the best reading stay two.
    """
    added = [doubt for doubt in findings.doubts if threshold < 1 and (doubt.score or 0.0) >= threshold]
    if not added:
        return list(findings.spans)
    sure_starts = {span.start for span in findings.spans}
    joined: list[Span] = []
    last_is_sure = False
    for span in sorted([*findings.spans, *added]):
        sure = span.start in sure_starts
        last = joined[-1] if joined else None
        if last and last.label == span.label and not (sure and last_is_sure) and text[last.end : span.start] in _GAPS:
            joined[-1] = Span(last.start, span.end, span.label, min(last.score or 0.0, span.score or 0.0))
            last_is_sure |= sure
        else:
            joined.append(span)
            last_is_sure = sure
    return joined


_GAPS = frozenset({"", " ", "-", "/", ".", "@", "'", "’", "_"})
