"""brat's standoff format: a `.txt` file, and its spans in an `.ann` file beside it."""

import re
from collections import deque
from collections.abc import Iterator

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Span
from apps.formats.core.context import Context, Draft
from apps.formats.core.decoding import BOM, Decoded
from apps.formats.core.offsets import ANY_COUNTING, RECOUNTED, Mark, align
from apps.formats.core.readers.text import file_patient
from apps.formats.core.sources import Source

_ENTITY = re.compile(r"T\S*[\t ]+(\S+) +(\d{1,12} \d{1,12}(?: ?; ?\d{1,12} \d{1,12})*)(?:[\t ](.*))?", re.DOTALL)
_OTHER = re.compile(r"[REAMN#*]\S*\s")
_WITH_BOM = tuple(counting._replace(bom=bom) for counting in ANY_COUNTING for bom in (True, False))


def read(source: Source, context: Context) -> Iterator[Draft]:
    annotations = source if source.suffix == ".ann" else context.files.beside(source, ".ann")
    if source.suffix == ".ann":
        text_file = context.files.beside(source, ".txt")
        if text_file is None:
            raise InputError("has no .txt file of the same name beside it", source.name)
        source = text_file
    with context.decoded(source) as decoded:
        text = decoded.whole(context.limits.note_bytes)
    spans = _spans(text, decoded.had_bom, annotations, context) if annotations else None
    if text:
        yield Draft(text, context.files.note_id(source), file_patient(source, context), spans, file=source.name)
    else:
        context.notice("Empty files, skipped", source)


def _spans(text: str, had_bom: bool, source: Source, context: Context) -> list[Span]:
    entities = list(_entities(source, context))
    marks = [mark for fragments in entities for mark in fragments]
    aligned, moved = align(text, marks, _WITH_BOM if had_bom else ANY_COUNTING, source.name)
    if moved:
        context.notice(RECOUNTED, source)
    following = iter(aligned)
    spans = []
    for fragments in entities:
        joined = _joined(text, sorted(next(following) for _ in fragments))
        if len(joined) != 1:
            what = "Discontinuous spans, read as one span for each part" if joined else "Empty spans, skipped"
            context.notice(what, source, fragments[0].line)
        spans += joined
    return spans


def _entities(source: Source, context: Context) -> Iterator[list[Mark]]:
    content = Decoded(source, context.options.encoding, context.advance).whole(context.limits.record_size)
    lines = deque(enumerate(re.split(r"\r\n?|\n", content), 1))
    while lines:
        number, line = lines.popleft()
        line = line.lstrip(f"{BOM} ")
        if entity := _ENTITY.fullmatch(line):
            label, offsets, quote = entity.groups()
            ranges = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
            while quote and len(ranges) == 1 and _runs_on(quote, ranges[0], lines):
                quote += f"\n{lines.popleft()[1]}"
            yield _fragments(label, ranges, quote or None, number)
        elif _OTHER.match(line):
            context.report.tally.add(
                "brat relations, events, attributes and comments, which are no spans and were skipped"
            )
        elif line.strip():
            raise InputError(
                "not a brat annotation: a span is written T1<tab>LABEL START END<tab>TEXT", source.name, number
            )


def _runs_on(quote: str, offsets: tuple[int, int], lines: deque[tuple[int, str]]) -> bool:
    """Scripts write a span's line ends into its quote, though brat does not."""
    return bool(lines) and "\t" not in lines[0][1] and len(quote) + len(lines[0][1]) < offsets[1] - offsets[0]


def _fragments(label: str, ranges: list[tuple[int, int]], quote: str | None, line: int) -> list[Mark]:
    """brat quotes the fragments of a span with one space between them."""
    if len(ranges) == 1:
        return [Mark(*ranges[0], label, quote, line)]
    marks, at = [], 0
    for start, end in ranges:
        marks.append(Mark(start, end, label, quote and quote[at : at + end - start], line))
        at += end - start + 1
    return marks


def _joined(text: str, fragments: list[Span]) -> list[Span]:
    """brat breaks a span at every line end, so fragments with only white space between them are one span."""
    spans = fragments[:1]
    for fragment in fragments[1:]:
        if text[spans[-1].end : fragment.start].strip():
            spans.append(fragment)
        else:
            spans[-1] = Span(spans[-1].start, max(fragment.end, spans[-1].end), fragment.label)
    return [span for span in spans if span.start < span.end]
