"""Other tools' offsets, turned into code points of the text as it is.

Tools differ in what they count: UTF-16 units or bytes, a CRLF as one or two, a byte-order mark or not. Where a file
quotes its spans, the quotes decide which. Where it does not, the format's own way holds, unless another way puts more
of the spans' edges between words.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Span


class Mark(NamedTuple):
    """A span in its file's own offsets."""

    start: int
    end: int
    label: str
    quote: str | None = None
    line: int | None = None
    score: float | None = None


class Counting(NamedTuple):
    unit: str = "code points"
    line_end: int | None = None  # How many units every line end counts as.
    bom: bool = False  # Whether a byte-order mark before the text is counted.


CODE_POINTS = Counting()
UTF16 = Counting("utf-16-le")
ANY_COUNTING = tuple(
    Counting(unit, line_end) for unit in ("code points", "utf-16-le", "utf-8") for line_end in (None, 1, 2)
)
RECOUNTED = "Notes whose offsets counted UTF-16 units, bytes or other line ends, and were converted"

_WIDE = {"code points": "", "utf-16-le": "|[\U00010000-\U0010ffff]", "utf-8": "|[^\x00-\x7f]"}


class Ruler:
    """Maps offsets under one way of counting to code points."""

    def __init__(self, text: str, counting: Counting) -> None:
        self._length = len(text)
        self._bom = _width("\ufeff", counting) if counting.bom else 0
        # For each character that counts as more or less than it is: where it starts and ends there, and ends here.
        self._odd: list[tuple[int, int, int]] = []
        surplus = 0
        if counting.line_end or counting.unit != "code points":
            for found in re.finditer(rf"\r?\n{_WIDE[counting.unit]}", text):
                start = found.start() + surplus
                surplus += _width(found[0], counting) - len(found[0])
                if found.end() + surplus - start != len(found[0]):
                    self._odd.append((start, found.end() + surplus, found.end()))
        self._ends = [end for _, end, _ in self._odd]

    def point(self, offset: int) -> int | None:
        """`None` for an offset outside the text or within a character."""
        if offset < 0:
            return None
        offset = max(offset - self._bom, 0)
        index = bisect_right(self._ends, offset)
        if index < len(self._odd) and self._odd[index][0] < offset:
            return None
        if index:
            offset += self._odd[index - 1][2] - self._ends[index - 1]
        return offset if offset <= self._length else None

    def span(self, mark: Mark) -> Span | None:
        start, end = self.point(mark.start), self.point(mark.end)
        return None if start is None or end is None or start > end else Span(start, end, mark.label, mark.score)


def _width(piece: str, counting: Counting) -> int:
    if piece.endswith("\n"):
        return counting.line_end or len(piece)
    if counting.unit == "code points":
        return 1
    return len(piece.encode(counting.unit, "surrogatepass")) // (2 if counting.unit == "utf-16-le" else 1)


def align(text: str, marks: Sequence[Mark], countings: Sequence[Counting], file: str) -> tuple[list[Span], bool]:
    """One span for each mark, and whether any offset had to move for more than a byte-order mark."""
    if not marks:
        return [], False
    quoted = any(mark.quote is not None for mark in marks)
    fitting: list[tuple[Counting, list[Span]]] = []
    fewest_misfits = list(marks)
    for counting in countings:
        ruler = Ruler(text, counting)
        placed = [(mark, ruler.span(mark)) for mark in marks]
        misfits = [mark for mark, span in placed if span is None or not _fits(text, span, mark.quote)]
        if misfits:
            fewest_misfits = min(fewest_misfits, misfits, key=len)
            continue
        fitting.append((counting, [span for _, span in placed if span]))
        if quoted and all(span and mark.quote in (None, text[span.start : span.end]) for mark, span in placed):
            del fitting[:-1]
            break
    if not fitting:
        raise InputError(_cause(text, fewest_misfits[0]), file, fewest_misfits[0].line)
    counting, spans = fitting[0] if len(fitting) == 1 else max(fitting, key=lambda each: clean_edges(text, each[1]))
    return spans, any(span.end != mark.end - counting.bom for mark, span in zip(marks, spans, strict=True))


def _fits(text: str, span: Span, quote: str | None) -> bool:
    if quote is None:
        return True
    if span.end - span.start > 4 * len(quote) + 200:
        return False
    covered = text[span.start : span.end]
    return quote == covered or _letters(quote) == _letters(covered)


def _letters(text: str) -> str:
    """Quotes lose their white space to XML, to editors and to Label Studio, which writes a line end as `\\n`."""
    return unicodedata.normalize("NFC", re.sub(r"\s|\\n|\ufeff", "", text))


def clean_edges(text: str, spans: Sequence[Span]) -> int:
    """How many of the spans' starts and ends lie at the edge of a word."""

    def clean(inside: int, outside: int) -> bool:
        if not 0 <= inside < len(text) or text[inside].isspace():
            return False
        return not (0 <= outside < len(text) and text[outside].isalnum())

    return sum(clean(span.start, span.start - 1) + clean(span.end - 1, span.end) for span in spans)


def _cause(text: str, mark: Mark) -> str:
    if mark.start > mark.end:
        return f"the span [{mark.start}, {mark.end}) ends before it starts"
    if mark.start < 0 or mark.end > len(text):
        return f"the span [{mark.start}, {mark.end}) lies outside its text of {len(text)} characters"
    if mark.quote is None:
        return f"the span [{mark.start}, {mark.end}) lies outside its text, or splits a character"
    return f"the span [{mark.start}, {mark.end}) does not match the text that it quotes; was the note edited?"
