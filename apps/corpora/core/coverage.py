"""Which characters and words of a note a set of spans covers."""

import re
from collections.abc import Iterable

from apps.corpora.core.notes import Span

# A run of letters and digits. An accent typed as a character of its own does not end a word.
WORD = re.compile(r"[^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*")


def covered(text: str, spans: Iterable[Span]) -> bytearray:
    """One byte for each character: 1 under a span, 0 elsewhere."""
    mask = bytearray(len(text))
    for span in spans:
        start, end = max(span.start, 0), min(span.end, len(text))
        mask[start:end] = b"\1" * (end - start)
    return mask


def leaks(text: str, gold: Iterable[Span], predicted: Iterable[Span]) -> list[Span]:
    """The gold spans with any letter or digit left uncovered, whatever label covers the rest."""
    mask = covered(text, predicted)
    return [
        span
        for span in sorted(set(gold))
        if mask.find(0, span.start, span.end) >= 0
        and any(text[at].isalnum() and not mask[at] for at in range(span.start, min(span.end, len(text))))
    ]


def words_under(text: str, spans: Iterable[Span]) -> set[int]:
    """Where each word starts that a span covers, wholly or in part."""
    found: set[int] = set()
    reached = 0
    for span in sorted(spans):
        start = max(span.start, reached)
        while start > reached and (text[start - 1].isalnum() or "\u0300" <= text[start - 1] <= "\u036f"):
            start -= 1
        for word in WORD.finditer(text, start):
            if word.start() >= span.end:
                reached = max(reached, word.start())
                break
            if word.end() > span.start:
                found.add(word.start())
                reached = word.end()
        else:
            break
    return found
