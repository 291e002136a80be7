"""A text file for each note, and for brat its spans beside it."""

import re
from collections.abc import Iterable
from pathlib import Path

from apps.corpora.core.notes import Note, Span
from apps.formats.core.decoding import BOM
from apps.formats.core.report import Tally
from apps.formats.core.writers.file_names import with_stems
from apps.formats.core.writers.protocol import WriteOptions

_BLANK = "Notes with no text, whose files will be skipped when they are read"
_LINE_ENDS = re.compile("[\r\n\v\f\x1c-\x1e\x85\u2028\u2029]+")


def write_text(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    for stem, note in with_stems(notes, dropped):
        _write_note(note, path / f"{stem}.txt")
        dropped.add(_BLANK, count=not note.text.strip())


def write(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    labels: set[str] = set()
    for stem, note in with_stems(notes, dropped):
        shift = _write_note(note, path / f"{stem}.txt")
        dropped.add(_BLANK, count=not (note.text if note.spans is not None else note.text.strip()))
        if note.spans is None:
            continue
        lines = []
        for number, span in enumerate(note.spans, 1):
            label = one_word(span.label, dropped)
            labels.add(label)
            fragments = _fragments(note.text, span)
            offsets = ";".join(f"{start + shift} {end + shift}" for start, end in fragments)
            lines.append(
                f"T{number}\t{label} {offsets}\t{' '.join(note.text[start:end] for start, end in fragments)}\n"
            )
        (path / f"{stem}.ann").write_bytes("".join(lines).encode())
    sections = ["[entities]", *sorted(labels), "[relations]", "[events]", "[attributes]", ""]
    (path / "annotation.conf").write_bytes("\n".join(sections).encode())


def one_word(label: str, dropped: Tally) -> str:
    word = re.sub(r"\s", "_", label)
    dropped.add("Spans whose label has white space, for which _ was written", count=word != label)
    return word


def _write_note(note: Note, path: Path) -> int:
    """Returns the length of the byte-order mark that was needed to keep the text from being read as something else."""
    mark = BOM if note.text.startswith(BOM) or "\0" in note.text else ""
    path.write_bytes((mark + note.text).encode())
    return len(mark)


def _fragments(text: str, span: Span) -> list[tuple[int, int]]:
    """An annotation is one line, so brat breaks a span at each line end."""
    edges = [
        span.start,
        *(edge for gap in _LINE_ENDS.finditer(text, span.start, span.end) for edge in gap.span()),
        span.end,
    ]
    return list(zip(edges[::2], edges[1::2], strict=True))
