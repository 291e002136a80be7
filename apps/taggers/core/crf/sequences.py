"""From a note to the sequences that crfsuite reads, and from spans to its tags."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping

from apps.corpora.core.notes import Span
from apps.taggers.core.tokens import tokenize

OUTSIDE = "O"
# crfsuite's memory grows with tokens times tags, so a very long note is read in passages. Part of feature version 1.
_LONGEST_PASSAGE = 5000


def passages(text: str) -> Iterator[list[tuple[int, int]]]:
    """A note's tokens: all at once, unless the note is very long."""
    tokens = tokenize(text)
    first = 0
    while len(tokens) - first > _LONGEST_PASSAGE:
        cuts = range(first + _LONGEST_PASSAGE, first + _LONGEST_PASSAGE // 2, -1)
        cut = max(cuts, key=lambda at: _safety_of_cut(text, tokens[at - 1], tokens[at]))
        yield tokens[first:cut]
        first = cut
    if tokens:
        yield tokens[first:]


def _safety_of_cut(text: str, before: tuple[int, int], after: tuple[int, int]) -> tuple[bool, int, bool]:
    """An identifier seldom runs over the end of a sentence or a line, and context seldom matters across both."""
    gap = text[before[1] : after[0]]
    ends_sentence = text[before[0]] == "." and text[max(before[0] - 4, 0) : before[0]].islower()
    return bool(gap) and ends_sentence, min(gap.count("\n"), 2), bool(gap) and text[before[0]].islower()


def tags_of(tokens: list[tuple[int, int]], spans: Iterable[Span], numbers: Mapping[str, int]) -> list[str]:
    """B or I with the label's number, for each token that a span touches. Of overlapping spans, the longer comes first.

    Numbers stand in for labels, which may hold characters that crfsuite cannot.
    """
    tags = [OUTSIDE] * len(tokens)
    for span in sorted(spans, key=lambda span: (span.start - span.end, span)):
        first = bisect_right(tokens, span.start, key=lambda token: token[1])
        stop = bisect_left(tokens, span.end, key=lambda token: token[0])
        mark = "B"
        for at in range(first, stop):
            if tags[at] == OUTSIDE:
                tags[at], mark = f"{mark}{numbers[span.label]}", "I"
            else:
                mark = "B"
    return tags
