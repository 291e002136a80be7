"""Lists of spans as JSON files have them: ours, Prodigy's, doccano's, spaCy's and Label Studio's."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Span
from apps.formats.core.context import Context
from apps.formats.core.offsets import ANY_COUNTING, CODE_POINTS, RECOUNTED, UTF16, Counting, Mark, align, clean_edges
from apps.formats.core.sources import Source

# doccano's page counts as JavaScript does, in a text whose CRLF the browser has folded. Scripts that write its
# format count as Python does.
DOCCANO = (Counting("utf-16-le", 1), UTF16, Counting(line_end=1), CODE_POINTS)

_SPANS_CHECKED = 5
_STARTS = ("start", "start_offset", "begin", "start_char", "startoffset")
_ENDS = ("end", "end_offset", "end_char", "endoffset")
_LABELS = ("label", "labels", "type", "entity_type", "entity_group", "entity", "tag", "category")


def looks_like_spans(value: Any) -> bool:
    """Tells spans from a list of classes, which may stand under the same key."""
    if not isinstance(value, list) or not value:
        return False
    first = value[0]
    if isinstance(first, dict):
        return any(str(key).lower() in _STARTS for key in first)
    return isinstance(first, list) and len(first) >= 3


def marks_of(items: Any, line: int | None) -> list[Mark]:
    if not isinstance(items, list):
        raise InputError('the spans must be a list, such as [{"start": 0, "end": 3, "label": "NAME"}]')
    return [mark for item in items for mark in _marks(item, line)]


def _marks(item: Any, line: int | None) -> Iterator[Mark]:
    if isinstance(item, list) and len(item) >= 3:
        item = {"start": item[0], "end": item[1], "label": item[2]}
    if not isinstance(item, dict):
        raise InputError("a span must have a start, an end and a label")
    start, end, labels = item.get("start"), item.get("end"), item.get("label")
    if not (type(start) is type(end) is int and type(labels) is str):
        item = {str(key).lower(): value for key, value in item.items()}
        start, end, labels = (
            next((item[k] for k in keys if item.get(k) is not None), None) for keys in (_STARTS, _ENDS, _LABELS)
        )
        start, end = offset_of(start), offset_of(end)
    quote, score = item.get("text"), item.get("score")
    score = score if type(score) in (int, float) and abs(score) < 1e300 and math.isfinite(score) else None
    for label in (labels or [None]) if isinstance(labels, list) else [labels]:
        if type(label) not in (str, int):
            raise InputError("a span has no label")
        yield Mark(start, end, str(label), quote if isinstance(quote, str) else None, line, score)


def offset_of(value: Any) -> int:
    if type(value) is int or (type(value) is str and value.isdecimal() and len(value) <= 12):
        return int(value)
    if value is None:
        raise InputError("a span has no start or no end offset")
    found = re.fullmatch(r"\s*(-?\d{1,12})(\.0*)?\s*", str(value))
    if not found:
        raise InputError("a span's start and end must be whole numbers")
    return int(found[1])


def spans_of(
    text: str, marks: Sequence[Mark], context: Context, source: Source, countings: Sequence[Counting] = (CODE_POINTS,)
) -> list[Span]:
    """`countings` are the format's own ways to count. Where spans are quoted, any way that fits the quotes will do."""
    quoted = any(mark.quote is not None for mark in marks)
    if not quoted and (tuple(countings) == (CODE_POINTS,) or (text.isascii() and "\r" not in text)):
        spans = [Span(mark.start, mark.end, mark.label, mark.score) for mark in marks]
    else:
        spans, moved = align(text, marks, (*countings, *ANY_COUNTING) if quoted else countings, source.name)
        if moved:
            context.notice(RECOUNTED, source, marks[0].line)
    # Nothing can prove unquoted offsets right, but offsets that have slipped rarely meet the edges of words.
    if not quoted and clean_edges(text, spans[-_SPANS_CHECKED:]) < len(spans[-_SPANS_CHECKED:]):
        context.notice(
            "Notes whose spans mostly cut through words, so that their offsets may be wrong", source, marks[0].line
        )
    return spans
