"""The demo's corpus: model-written notes about invented patients, the same on every run.

The gold spans use the HIPAA scheme. As in that rule, states and ages under 90 are not labelled.
"""

from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.demo.core.cast import ADULT, Case, cases, seeded, staff
from apps.demo.core.grammar import Piece, assemble, expand, prose
from apps.demo.core.identifiers import Identifiers
from apps.demo.core.untidiness import untidy

DESCRIPTION = "Model-written notes about invented patients. No real person's record is in them."

_NOTES_A_PATIENT = (3, 2, 4, 3, 3)
_RETIREMENT_AGE = 66
_HURRIED_AUTHORS = ("nurse", "emergency", "social_worker")
# Facts about the patient, which must not change from one of their notes to the next.
_LASTING = frozenset(
    {"diagnosis", "complaint", "history", "medicines", "new_medicines", "story", "allergy", "home", "work", "results"}
)


def demo_notes() -> list[Note]:
    notes = []
    for number, case in enumerate(cases()):
        draw = seeded("notes", case.id)
        unwritten = list(prose("notes")["types"].values())
        count = _NOTES_A_PATIENT[number % len(_NOTES_A_PATIENT)]
        chosen = [unwritten.pop(draw.below(len(unwritten))) for _ in range(count)]
        dated = []
        for note_type in chosen:
            start = case.discharged if note_type.get("after_discharge") else case.admitted
            dated.append((start + timedelta(days=draw.between(*note_type["day"])), note_type))
        for position, (day, note_type) in enumerate(sorted(dated, key=lambda pair: pair[0]), 1):
            notes.append(_Writer(f"{case.id}-{position}", case, note_type, day).note())
    return notes


def demo_patients() -> list[PatientRecord]:
    return [
        PatientRecord(
            case.id,
            names=(case.person.name,),
            record_numbers=(case.mrn,),
            birth_date=case.born,
            attributes={"sex": case.person.sex, "city": case.town.name, "zip": case.town.zip},
        )
        for case in cases()
    ]


def demo_staff() -> list[StaffRecord]:
    members = [(role, person) for role, people in staff().items() for person in people]
    return [
        StaffRecord(person.name, f"S{number:03}", {"role": role.replace("_", " ")})
        for number, (role, person) in enumerate(members, 1)
    ]


class _Writer:
    """Writes one note."""

    def __init__(self, note_id: str, case: Case, note_type: dict[str, Any], day: date) -> None:
        self._id, self._case, self._type, self._day = note_id, case, note_type, day
        self._draw = seeded("note", note_id)
        self._identifiers = Identifiers(case, case.team[note_type["author"]], day, self._draw)
        self._used: dict[str, set[str]] = defaultdict(set)
        shared, age = prose("notes")["phrases"], case.age_on(day)
        stage = "child" if age < ADULT else "adult" if age < _RETIREMENT_AGE else "retired"
        self._phrases = {
            **shared,
            "work": shared[f"work_{stage}"],
            **{name: value for name, value in case.condition.items() if isinstance(value, list)},
        }

    def note(self) -> Note:
        pieces = expand(self._draw.choice(self._type["forms"]), self._draw, self._fill)
        text, spans = assemble(untidy(pieces, self._draw, hurried=self._type["author"] in _HURRIED_AUTHORS))
        meta = {
            "note_type": self._type["title"],
            "specialty": self._case.condition["specialty"],
            "date": self._day.isoformat(),
        }
        return Note(self._id, text, self._case.id, spans, meta)

    def _fill(self, slot: str) -> list[Piece]:
        if slot not in self._phrases:
            return self._identifiers.fill(slot)
        if slot in _LASTING:
            draw = seeded(self._case.id, slot)
            return list(expand(draw.choice(self._phrases[slot]), draw, self._fill))
        fresh = [phrase for phrase in self._phrases[slot] if phrase not in self._used[slot]]
        phrase = self._draw.choice(fresh or self._phrases[slot])
        self._used[slot].add(phrase)
        return list(expand(phrase, self._draw, self._fill))
