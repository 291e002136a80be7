"""The notes grouped by the unit of privacy, with their labels checked against the public list."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from apps.base.core.errors import ClinSynthError
from apps.corpora.core.notes import Note
from apps.synthesis.core.plans import Plan

# Places in the plan's `label_values`, in ascending order.
Labels = tuple[int, ...]


class LabelError(ClinSynthError):
    """The message may be stored, so it quotes neither `value` nor `note_id`, which are for the user's eyes alone."""

    def __init__(self, field: str, value: str, note_id: str) -> None:
        super().__init__(field, value, note_id)
        self.field, self.value, self.note_id = field, value, note_id

    def __str__(self) -> str:
        return f"a note's {self.field} is outside the public list of label values; add it, or leave such notes out"


@dataclass(frozen=True, slots=True)
class Record:
    text: str
    labels: Labels = ()
    has_list: bool = False


Patient = Sequence[Record]


@dataclass(frozen=True, slots=True)
class Census:
    """What an estimate needs to know of the notes. `patients` counts each note with no patient id as one."""

    patients: int
    notes: int
    characters: int
    notes_without_patient: int = 0
    notes_without_label: int = 0
    public_characters: int = 0


@dataclass(frozen=True, slots=True)
class Cohort:
    patients: Sequence[Patient]
    census: Census
    public_texts: Sequence[str] = ()

    def records(self) -> Iterator[Record]:
        return (record for patient in self.patients for record in patient)

    def digest(self) -> str:
        """The same for the same notes in any order. It is confidential, since it would confirm a guess at them."""
        patients = sorted(_digest(sorted(map(astuple, own))) for own in self.patients)
        return _digest([patients, sorted(map(_digest, self.public_texts))])


def gather(notes: Iterable[Note], plan: Plan, public_texts: Iterable[str] = ()) -> Cohort:
    """Copies of one text with no patient id are one patient's: a file that was imported twice would double ε."""
    groups: dict[object, list[Record]] = {}
    unlinked = 0
    for number, (note, record) in enumerate(recorded(notes, plan)):
        unlinked += note.patient is None
        key = number if plan.unit == "note" else (note.text.strip(),) if note.patient is None else note.patient
        groups.setdefault(key, []).append(record)
    records = [record for own in groups.values() for record in own]
    if not records:
        raise ClinSynthError("the corpus is empty: it has no notes with any text")
    unlabelled = sum(not record.labels for record in records) if plan.label_field else 0
    if unlabelled == len(records):
        raise ClinSynthError(f"no note has a value for the label field {plan.label_field}; check its name")
    public = [text for text in public_texts if text.strip()]
    if not {text.strip() for text in public}.isdisjoint(record.text.strip() for record in records):
        raise ClinSynthError("some public notes are also among the private ones, and would get no protection")
    characters = sum(len(record.text) for record in records)
    census = Census(len(groups), len(records), characters, unlinked, unlabelled, sum(map(len, public)))
    return Cohort(list(groups.values()), census, public)


def recorded(notes: Iterable[Note], plan: Plan) -> Iterator[tuple[Note, Record]]:
    """Each note that is not blank, with its labels checked."""
    places = {value: place for place, value in enumerate(plan.label_values)}
    for note in notes:
        if note.text.strip():
            values, is_list = label_values(note.meta.get(plan.label_field) if plan.label_field else None, places)
            if unknown := [value for value in values if value not in places]:
                raise LabelError(plan.label_field, unknown[0], note.id)
            yield note, Record(note.text, tuple(sorted({places[value] for value in values})), is_list)


def label_values(given: Any, known: Mapping[str, int]) -> tuple[list[str], bool]:
    """A note's label values, and whether they came as a list. A table's cell holds a list as JSON, or with ; | or ,."""
    if isinstance(given, list | tuple):
        return [value for item in given if (value := _text(item))], True
    text = _text(given)
    if not text or text in known:
        return [text] if text else [], False
    for separator in ";|,":
        parts = [part for piece in text.strip("[]").split(separator) if (part := piece.strip().strip("\"'"))]
        if all(part in known for part in parts):
            return parts, True
    return [text], False


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value, default=str)


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
