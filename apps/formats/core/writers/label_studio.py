"""Tasks for Label Studio, to suit `<Labels name="label" toName="text">` and `<Text name="text" value="$text"/>`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from apps.corpora.core.notes import Note, Span
from apps.formats.core.report import Tally
from apps.formats.core.writers.jsonl import dumps
from apps.formats.core.writers.protocol import WriteOptions


def write(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("[")
        for number, note in enumerate(notes):
            file.write(f"{',' if number else ''}\n{dumps(_task(note))}")
        file.write("\n]\n")


def _task(note: Note) -> dict[str, Any]:
    # Label Studio numbers tasks itself, so the note's id goes into the data.
    data = {"text": note.text, "note_id": note.id, "patient": note.patient, "meta": dict(note.meta) or None}
    results = [_result(number, span, note.text) for number, span in enumerate(note.spans or (), 1)]
    return {
        "data": {name: value for name, value in data.items() if value is not None},
        "annotations": [] if note.spans is None else [{"result": results}],
    }


def _result(number: int, span: Span, text: str) -> dict[str, Any]:
    value = {"start": span.start, "end": span.end, "text": text[span.start : span.end], "labels": [span.label]}
    result = {"id": f"span{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
    return result if span.score is None else {**result, "score": round(span.score, 4)}
