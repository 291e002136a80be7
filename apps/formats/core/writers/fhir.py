"""New `DocumentReference` resources. They are built from the note alone, so nothing of an old wrapper can survive."""

import base64
import re
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from typing import Any

from apps.corpora.core.notes import SYNTHETIC, Note
from apps.formats.core.decoding import BOM
from apps.formats.core.readers.fhir import META_URL, NOTE_SYSTEM, PATIENT_SYSTEM
from apps.formats.core.report import Tally
from apps.formats.core.writers.jsonl import dumps
from apps.formats.core.writers.protocol import WriteOptions

_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")
_TEST_DATA = {"system": "http://terminology.hl7.org/CodeSystem/v3-ActReason", "code": "HTEST"}
_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")


def write(notes: Iterable[Note], path: Path, options: WriteOptions, dropped: Tally) -> None:
    """Bulk NDJSON; or a bundle, to a file that is named `.json`."""
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix.lower() != ".json":
            file.writelines(f"{dumps(_resource(note))}\n" for note in notes)
            return
        file.write('{"resourceType": "Bundle", "type": "collection", "entry": [')
        for number, note in enumerate(notes):
            file.write(f"{',' if number else ''}\n{dumps({'resource': _resource(note)})}")
        file.write("\n]}\n")


def _resource(note: Note) -> dict[str, Any]:
    resource: dict[str, Any] = {"resourceType": "DocumentReference", "id": note.id, "status": "current"}
    if note.meta.get(SYNTHETIC) is True:
        resource["meta"] = {"security": [_TEST_DATA]}
    if not _ID.fullmatch(note.id):
        resource["id"] = blake2b(note.id.encode(), digest_size=16).hexdigest()
        resource["identifier"] = [{"system": NOTE_SYSTEM, "value": note.id}]
    if note.patient and _ID.fullmatch(note.patient):
        resource["subject"] = {"reference": f"Patient/{note.patient}"}
    elif note.patient:
        resource["subject"] = {"type": "Patient", "identifier": {"system": PATIENT_SYSTEM, "value": note.patient}}
    standard = {name: value for name, value in note.meta.items() if _has_element(name, value)}
    for name, value in standard.items():
        resource[name] = {"type": {"text": value}, "category": [{"text": value}]}.get(name, value)
    if len(standard) < len(note.meta):
        resource["extension"] = [{"url": META_URL, "valueString": dumps(dict(note.meta))}]
    data = base64.b64encode((BOM * note.text.startswith(BOM) + note.text).encode()).decode()
    return {**resource, "content": [{"attachment": {"contentType": "text/plain; charset=utf-8", "data": data}}]}


def _has_element(name: str, value: Any) -> bool:
    if not value or not isinstance(value, str):
        return False
    return (
        name in ("type", "category")
        or (name, value) == ("status", "superseded")
        or (name == "date" and bool(_INSTANT.fullmatch(value)))
    )
