"""Joining notes to the patient table: the truth about each note, and the population that is used by default."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from apps.attacks.core.linkage.design import Case
from apps.attacks.core.linkage.population import Person, attributes_of, class_of
from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord


def patient_of(note: Note) -> str:
    """A note with no patient is its own patient, whom a table may list under the note's id."""
    return note.patient or note.id


def case_of(
    released: Note, original: Note | None, record: PatientRecord | None, patient: str, diagnoses: str = ""
) -> Case:
    """Where the patient table and the note's metadata both give a value, the table's counts."""
    values = {**released.meta, **(original.meta if original else {}), **(attributes_of(record) if record else {})}
    return Case(
        patient, released.text, values, original.text if original else None, values.get(diagnoses), released.meta
    )


def own_people(table: Iterable[PatientRecord], cases: Iterable[Case], attributes: Sequence[str]) -> Iterator[Person]:
    """The patient table. Values and patients that it lacks come from each patient's first note that has them."""
    noted: dict[str, dict[str, Any]] = {}
    for case in cases:
        for name in attributes:
            if class_of(case.values.get(name)) is not None:
                noted.setdefault(case.patient, {}).setdefault(name, case.values[name])
    for record in table:
        from_notes: Mapping[str, Any] = noted.pop(record.id, {})
        yield record.id, {**from_notes, **attributes_of(record)}
    yield from noted.items()
