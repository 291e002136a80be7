"""What a site knows about its patients and staff, apart from the notes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date


@dataclass(frozen=True, slots=True)
class PatientRecord:
    """A row of the patient table. `id` is what the notes give as their patient."""

    id: str
    names: tuple[str, ...] = ()
    record_numbers: tuple[str, ...] = ()
    birth_date: date | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    study_id: str | None = None
    shift_days: int | None = None


@dataclass(frozen=True, slots=True)
class StaffRecord:
    """A row of the staff roster."""

    name: str
    id: str | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)


def loosely(identifier: str) -> str:
    """Without what spreadsheets and typists change: case, zeros in front, and `.0` after a whole number.

    Erased patients' tombstones are digests of this, so a change would let their notes in again.
    """
    return re.sub(r"^(\d+)\.0+$", r"\1", identifier.strip()).casefold().lstrip("0")
