"""What a release takes from a note's metadata: the patient's date shift, and the fields that may leave."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord
from apps.surrogates.core.patient import Patient

SHIFT_FIELD = "shift_days"
LONGEST_SHIFT = 365_000

_WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,9})(?:\.0*)?")


def given_shift(notes: Sequence[Note], known: PatientRecord | None) -> int | None:
    """The shift that the notes or the patient table set. A patient has only one, or intervals would break."""
    shift = known.shift_days if known else None
    for note in notes:
        value = note.meta.get(SHIFT_FIELD)
        written = "" if value is None else str(value).strip().replace("−", "-")
        if not written:
            continue
        number = _WHOLE_NUMBER.fullmatch(written)
        if not number or abs(int(number[1])) > LONGEST_SHIFT:
            raise InputError(f"note {note.id}: {SHIFT_FIELD} must be a whole number of days, at most {LONGEST_SHIFT:,}")
        if shift is not None and shift != int(number[1]):
            raise InputError(
                f"note {note.id}: {SHIFT_FIELD} differs from that of the patient's other notes or of the patient "
                "table, and a patient has one shift"
            )
        shift = int(number[1])
    return shift


def released_meta(meta: Mapping[str, Any], fields: Sequence[str], patient: Patient) -> dict[str, Any]:
    return {field: meta[field] for field in fields if field in meta and field != SHIFT_FIELD}
