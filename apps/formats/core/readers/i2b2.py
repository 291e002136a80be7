"""The XML of the i2b2 challenges: tags within the text in 2006, and beside it in 2014 and in MEDDOCAN."""

import re
from collections.abc import Iterator
from contextlib import suppress

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Span
from apps.formats.core.context import Context, Draft, NothingToReadError
from apps.formats.core.decoding import BOM, Decoded
from apps.formats.core.offsets import Mark
from apps.formats.core.readers.span_lists import offset_of, spans_of
from apps.formats.core.readers.text import file_patient
from apps.formats.core.sources import Source
from apps.formats.core.xmlstream import Node, elements

_KEPT_CR = "\U0010fffd"


def read_2006(source: Source, context: Context) -> Iterator[Draft]:
    annotated = _has_tags(source, context)
    with context.decoded(source) as decoded:
        for record in elements(decoded.chunks(), source, "record".__eq__):
            text = record.child("text")
            if text is None:
                raise InputError("a RECORD has no TEXT", source.name, record.line)
            spans: list[Span] = []
            _collect(text, 0, spans, source)
            yield Draft(text.text, record.get("id"), spans=spans if annotated else None, line=record.line)


def _has_tags(source: Source, context: Context) -> bool:
    """The challenge's test file has the same shape with no tags, which does not say that it has no identifiers."""
    tail = ""
    for chunk in Decoded(source, context.options.encoding).chunks():
        if "<phi" in (tail + chunk).lower():
            return True
        tail = chunk[-3:]
    return False


def _collect(node: Node, start: int, spans: list[Span], source: Source) -> int:
    end = start
    for part in node.content:
        end = end + len(part) if isinstance(part, str) else _collect(part, end, spans, source)
    if node.tag == "phi" and end > start:
        label = node.get("type")
        if not label:
            raise InputError("a PHI tag has no TYPE", source.name, node.line)
        spans.append(Span(start, end, label))
    return end


def read_2014(source: Source, context: Context) -> Iterator[Draft]:
    with context.decoded(source) as decoded:
        content = decoded.whole(context.limits.record_size)
    root, text = _parsed(content, source)
    tags, spans = root.child("tags"), None
    if tags is not None:
        marks = [_mark(tag, source) for tag in tags.children]
        text = _as_counted(text, marks, content, source)
        spans = spans_of(text, marks, context, source)
    elif (inline := root.child("text")) and inline.children:
        raise InputError("the TEXT has tags within it, but is in no RECORD", source.name, inline.line)
    if note_id := root.get("id"):
        yield Draft(text, note_id, root.get("patient"), spans)
        return
    if text.startswith(BOM):  # Copied in with a text file, as in MEDDOCAN. Without it, the two give the same note.
        text = text[1:]
        spans = spans and [Span(max(span.start - 1, 0), span.end - 1, span.label) for span in spans]
    named = re.fullmatch(r"([^-]+)-[^-]+", source.stem) if root.tag != "meddocan" else None
    yield Draft(text, context.files.note_id(source), file_patient(source, context) or (named and named[1]), spans)


def _parsed(content: str, source: Source) -> tuple[Node, str]:
    (root,) = elements([content], source, bool)
    text = root.child("text")
    if text is None or not (text.content or root.tag in ("deidi2b2", "meddocan")):
        raise NothingToReadError("is XML, but neither i2b2's, MEDDOCAN's nor UIMA's: it has no TEXT", source.name)
    return root, text.text


def _as_counted(text: str, marks: list[Mark], content: str, source: Source) -> str:
    """XML folds CRLF into LF. If the offsets count the CRs, the note had them, and gets them back."""

    def exact(candidate: str) -> int:
        return sum(
            "".join(candidate[mark.start : mark.end].split()) == "".join((mark.quote or "").split()) for mark in marks
        )

    opening, closing = content.find("<TEXT>"), content.rfind("</TEXT>")
    if "\r" in content and _KEPT_CR not in content and 0 <= opening < closing and exact(text) < len(marks):
        with suppress(InputError):
            _, kept = _parsed(
                content[:opening] + content[opening:closing].replace("\r", _KEPT_CR) + content[closing:], source
            )
            return max(text, kept.replace(_KEPT_CR, "\r"), key=exact)
    return text


def _mark(tag: Node, source: Source) -> Mark:
    start, end = tag.get("start"), tag.get("end")
    if start is None and (joined := tag.get("spans")):  # As the MAE tool writes it.
        start, _, end = joined.partition("~")
    try:
        return Mark(offset_of(start), offset_of(end), tag.get("type") or tag.name, tag.get("text") or None, tag.line)
    except InputError as error:
        raise InputError(error.cause, source.name, tag.line) from None
