"""CoNLL with two columns and IOB2 tags. Tokens are cut at every span's edges, so no span moves."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from apps.corpora.core.notes import Note, Span
from apps.formats.core.readers.conll import DOCSTART, OWN_VERSION, default_gap
from apps.formats.core.report import Tally
from apps.formats.core.writers.brat import one_word
from apps.formats.core.writers.protocol import WriteOptions

_TOKEN = re.compile(r"[\w\u0300-\u036f]+|\S")


def write(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for note in notes:
            file.write(_document(note, dropped))


def _document(note: Note, dropped: Tally) -> str:
    text, lines, gaps = note.text, [], []
    at = count = 0
    for start, end, tag in _tokens(text, _flat(note, dropped)):
        gap = text[at:start]
        starts_sentence = count > 0 and "\n" in gap and not tag.startswith("I")  # A span stays in one sentence.
        if gap != default_gap(count, starts_sentence):
            gaps.append(f"{count}:{quote(gap)}")
        lines += [""] * starts_sentence + [f"{text[start:end]}\t{tag}"]
        at, count = end, count + 1
    if text[at:]:
        gaps.append(f"{count}:{quote(text[at:])}")
    header = {
        "clinsynth": OWN_VERSION,
        "id": quote(note.id),
        "patient": quote(note.patient or ""),
        "annotated": "no" if note.spans is None else "",
        "tokens": str(count),
        "gaps": ",".join(gaps),
    }
    fields = " ".join(f"{name}={value}" for name, value in header.items() if value)
    return "\n".join([f"{DOCSTART} {fields}\tO", "", *lines, "", ""])


def _flat(note: Note, dropped: Tally) -> list[Span]:
    """A token has one tag. Of spans that overlap, the later keeps what the earlier leaves, so nothing is uncovered."""
    flat: list[Span] = []
    for span in sorted(note.spans or (), key=lambda span: (span.start, -span.end)):
        start = max(span.start, flat[-1].end) if flat else span.start
        covered = note.text[start : span.end]
        if start != span.start:
            dropped.add("Spans that overlap another, cut back or dropped, as CoNLL has one tag a token")
        elif covered != covered.strip():
            dropped.add("Spans whose white space at either end was dropped, as CoNLL tags only tokens")
        if covered.strip():
            flat.append(
                Span(span.end - len(covered.lstrip()), start + len(covered.rstrip()), one_word(span.label, dropped))
            )
    return flat


def _tokens(text: str, spans: list[Span]) -> Iterator[tuple[int, int, str]]:
    at = 0
    for span in [*spans, Span(len(text), len(text), "")]:
        for token in _TOKEN.finditer(text, at, span.start):
            yield *token.span(), "O"
        for token in _TOKEN.finditer(text, span.start, span.end):
            yield *token.span(), f"{'B' if token.start() == span.start else 'I'}-{span.label}"
        at = span.end
