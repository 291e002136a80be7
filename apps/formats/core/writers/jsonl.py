"""The native format."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from apps.corpora.core.notes import Note
from apps.formats.core.report import Tally
from apps.formats.core.writers.protocol import WriteOptions


def dumps(value: Any) -> str:
    """JSON on one line, even for programs that end lines at Unicode's other separators."""
    line = json.dumps(value, ensure_ascii=False, default=str)
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def as_record(note: Note) -> dict[str, Any]:
    record: dict[str, Any] = {"id": note.id}
    if note.patient is not None:
        record["patient"] = note.patient
    record["text"] = note.text
    if note.spans is not None:
        record["spans"] = [span.as_dict() for span in note.spans]
    if note.meta:
        record["meta"] = dict(note.meta)
    return record


def write(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"{dumps(as_record(note))}\n" for note in notes)
