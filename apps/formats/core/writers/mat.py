"""MAT-JSON version 2, one file a note."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from apps.corpora.core.notes import Note
from apps.formats.core.readers.mat import OWN_KEY, OWN_VERSION, STRUCTURE
from apps.formats.core.report import Tally
from apps.formats.core.writers.file_names import with_stems
from apps.formats.core.writers.jsonl import dumps
from apps.formats.core.writers.protocol import WriteOptions


def write(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    for stem, note in with_stems(notes, None):
        by_label: dict[str, list[list[Any]]] = defaultdict(list)
        for span in note.spans or ():
            by_label[span.label].append([span.start, span.end])
        own = {"version": OWN_VERSION, "id": note.id, "patient": note.patient, "meta": dict(note.meta)}
        document = {
            "signal": note.text,
            "version": 2,
            "asets": [_annotations(label, rows) for label, rows in by_label.items()],
            "metadata": {"phasesDone": [] if note.spans is None else ["tag"], OWN_KEY: own},
        }
        (path / f"{stem}.json").write_bytes(f"{dumps(document)}\n".encode())


def _annotations(label: str, rows: list[list[Any]]) -> dict[str, Any]:
    shape = {"type": label, "hasID": False, "hasSpan": True, "attrs": [], "annots": rows}
    if label in STRUCTURE:  # As a type, it would mean MAT's own tokens or zones.
        shape |= {
            "type": "PHI",
            "attrs": [{"name": "type", "type": "string"}],
            "annots": [[*row, label] for row in rows],
        }
    return shape
