"""MAT-JSON, versions 1 and 2, as MIST writes it."""

from collections.abc import Iterator
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.context import Context, Draft
from apps.formats.core.offsets import CODE_POINTS, UTF16, Mark
from apps.formats.core.readers.json_notes import name_of
from apps.formats.core.readers.span_lists import offset_of, spans_of
from apps.formats.core.readers.text import file_patient
from apps.formats.core.sources import Source

STRUCTURE = frozenset({"lex", "zone", "SEGMENT", "untaggable", "VOTE"})
OWN_KEY, OWN_VERSION = "clinsynth", 1


def draft(record: dict[str, Any], context: Context, source: Source, *, first: bool) -> Draft:
    if record.get("version", 1) not in (1, 2, "1", "2"):
        raise InputError("this release reads MAT-JSON of versions 1 and 2 only")
    text, sets, metadata = record["signal"], record.get("asets") or [], record.get("metadata") or {}
    own = metadata.get(OWN_KEY, {}) if isinstance(metadata, dict) else None
    if not (
        isinstance(text, str)
        and isinstance(sets, list)
        and isinstance(own, dict)
        and isinstance(own.get("meta", {}), dict)
    ):
        raise InputError("not valid MAT-JSON: signal must be a string, asets a list and metadata an object")
    if own.get("version", OWN_VERSION) != OWN_VERSION:
        raise InputError("was written by a newer release of ClinSynth")
    marks = [mark for each in sets for mark in _marks(each)]
    spans = None
    if marks or "tag" in str(metadata.get("phasesDone")) or _is_gold(sets):
        # MIST's Java and JavaScript parts count UTF-16 units.
        spans = spans_of(text, marks, context, source, (CODE_POINTS,) if own else (CODE_POINTS, UTF16))
    note_id = name_of(own.get("id"), "id") or (context.files.note_id(source) if first else None)
    patient = name_of(own.get("patient"), "patient") or file_patient(source, context)
    return Draft(text, note_id, patient, spans, own.get("meta", {}))


def _marks(annotations: Any) -> Iterator[Mark]:
    kind, rows, attributes = (
        annotations.get(key) if isinstance(annotations, dict) else None for key in ("type", "annots", "attrs")
    )
    if not (isinstance(kind, str) and isinstance(rows, list) and isinstance(attributes, list | None)):
        raise InputError("not valid MAT-JSON: each of the asets needs a type and a list of annots")
    if kind in STRUCTURE or not annotations.get("hasSpan", True):
        return
    # Version 1 has an attribute's name where version 2 has an object. Tags such as ENAMEX keep their label in `type`.
    names = [str(each.get("name") if isinstance(each, dict) else each).lower() for each in attributes or ()]
    at = 2 + bool(annotations.get("hasID")) + names.index("type") if "type" in names else None
    for row in rows:
        if not isinstance(row, list) or len(row) < 2:
            raise InputError("a span has no start or no end offset")
        label = row[at] if at is not None and at < len(row) else None
        yield Mark(offset_of(row[0]), offset_of(row[1]), label if label and isinstance(label, str) else kind)


def _is_gold(sets: list[dict[str, Any]]) -> bool:
    segments = [row for each in sets if each["type"] == "SEGMENT" for row in each["annots"]]
    return any(isinstance(row, list) and ("human gold" in row or "reconciled" in row) for row in segments)
