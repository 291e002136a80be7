"""CoNLL: a token a line, with its tag last, in IOB1, IOB2, BIOES or BILOU.

A note runs from one `-DOCSTART-` line to the next; without those, each sentence is a note. Our writer puts the id, the
patient and the white space between tokens on that line, which other tools skip.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from urllib.parse import unquote

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Span
from apps.formats.core.context import Context, Draft
from apps.formats.core.sources import Source

DOCSTART = "-DOCSTART-"
OWN_VERSION = "1"
TAG = re.compile(r"O|([BIESLU])[-_](\S+)")
_GAP = re.compile(r"(\d{1,9}):([^,]*)")


@dataclass
class _Document:
    line: int
    header: dict[str, str] = field(default_factory=dict)
    tokens: list[tuple[str, str, bool]] = field(default_factory=list)  # Each with its tag, and if it starts a sentence.


def default_gap(index: int, starts_sentence: bool) -> str:
    return "" if index == 0 else "\n" if starts_sentence else " "


def is_comment(line: str) -> bool:
    return line.startswith("#") and not TAG.fullmatch(line.split()[-1])


def read(source: Source, context: Context) -> Iterator[Draft]:
    with context.decoded(source) as decoded:
        for document in _documents(decoded.lines(), source, context):
            if document.header.get("clinsynth", OWN_VERSION) != OWN_VERSION:
                raise InputError("was written by a newer release of ClinSynth", source.name, document.line)
            if document.tokens or "clinsynth" in document.header:
                yield _draft(document, context, source)


def _documents(lines: Iterator[str], source: Source, context: Context) -> Iterator[_Document]:
    document, marked, starts = _Document(1), False, True
    size, most = 0, context.limits.note_bytes
    for number, line in enumerate(chain(lines, [""]), 1):
        cells = line.split()
        if not cells:
            starts = True
            if not marked:
                yield document
                document, size = _Document(number + 1), 0
        elif cells[0] == DOCSTART:
            yield document
            document = _Document(number, dict(cell.split("=", 1) for cell in cells if "=" in cell))
            marked, starts, size = True, True, 0
        elif len(cells) > 1 and (cells[-1] == "O" or TAG.fullmatch(cells[-1])):
            # Between tabs, a token may have spaces in it.
            token = (len(cells) > 2 and "\t" in line.strip() and line.partition("\t")[0].strip()) or cells[0]
            document.tokens.append((token, cells[-1], starts))
            size, starts = size + len(token) + 1, False
            if size > 2 * most:
                raise InputError(context.limits.note_too_long, source.name, document.line)
        elif not line.startswith("#") and cells != ["O"]:  # A tag alone is that of a token of white space.
            raise InputError(
                "a line must be a token and then its tag, such as O, B-NAME or I-NAME", source.name, number
            )
    yield document


def _draft(document: _Document, context: Context, source: Source) -> Draft:
    header, tokens = document.header, document.tokens
    gaps: dict[int, str] = {}
    if header.get("tokens") == str(len(tokens)):
        gaps = {int(at): gap and unquote(gap) for at, gap in _GAP.findall(header.get("gaps", ""))}
    else:
        context.report.tally.add("CoNLL notes, whose text was rebuilt with a space between tokens")
    parts: list[str] = []
    spans: list[Span] = []
    at, open_label = 0, None
    for index, (token, tag, starts) in enumerate(tokens):
        piece = (gaps[index] if index in gaps else default_gap(index, starts)) + token
        parts.append(piece)
        at += len(piece)
        if tag == "O":
            open_label = None
            continue
        position, label = tag[0], tag[2:]
        if position in "IEL" and label == open_label and not starts:
            spans[-1] = Span(spans[-1].start, at, label)
        else:
            spans.append(Span(at - len(token), at, label))
        open_label = label if position in "BI" else None
    text = "".join(parts) + gaps.get(len(tokens), "")
    note_id, patient = (unquote(header.get(key, "")) or None for key in ("id", "patient"))
    unseen = header.get("annotated") == "no" and not spans
    return Draft(text, note_id, patient, None if unseen else spans, line=document.line)
