"""One person, with every row of `Patient` and every note that is theirs."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.consent import Refusals, withheld
from apps.corpora.core.people import PatientRecord
from apps.corpora.identity import notes_about, originals_of, patients_going_by
from apps.corpora.models import Note, Patient, PatientRow
from apps.corpora.people import patient_records
from apps.disclosures.models import Erasure
from apps.projects.access import OVERSEERS, Access
from apps.releases.core.patient_lists import LONGEST_ID
from apps.releases.services.opt_outs import add_opt_outs

SOUGHT = Action("patient.find", "Looked for a patient")
READ = Action("patient.read", "Saw what holds a patient's notes")

MOST_MATCHES = 20


@dataclass(frozen=True)
class Person:
    """`patients` are the primary keys of `patient` and of the rows that are the same person under another id."""

    patient: Patient
    patients: frozenset[int]
    note_ids: frozenset[int]

    @classmethod
    def of(cls, patient: Patient) -> "Person":
        project = patient.project
        notes = notes_about(project, [patient.id])
        originals = originals_of(project)
        # Whoever has no note but copies of this patient's is this patient.
        holders = set(originals.filter(id__in=notes).values_list("patient", flat=True))
        others = originals.filter(patient__in=holders).exclude(id__in=notes).values_list("patient", flat=True)
        same = (holders - set(others)) | {patient.id}
        # The patient table may list a note that has no patient under the note's id, unless other notes have it too.
        unnamed = originals.filter(patient__external_id=None)
        own = set(unnamed.filter(patient__in=same).values_list("external_id", flat=True))
        own -= set(unnamed.filter(external_id__in=own).exclude(patient__in=same).values_list("external_id", flat=True))
        same.update(project.patients.filter(external_id__in=own, notes=None).values_list("id", flat=True))
        return cls(patient, frozenset(same), frozenset(notes))

    @property
    def notes(self) -> QuerySet[Note]:
        notes: QuerySet[Note] = Note.with_drafts.filter(id__in=self.note_ids)
        return notes

    @property
    def originals(self) -> QuerySet[Note]:
        return originals_of(self.patient.project).filter(id__in=self.note_ids)

    @cached_property
    def ids(self) -> list[str]:
        """Their own first."""
        named = Patient.objects.filter(id__in=self.patients).exclude(external_id=None).values_list("id", "external_id")
        unnamed = self.originals.filter(patient__external_id=None, patient__in=self.patients)
        found = sorted([*named, *unnamed.values_list("patient", "external_id")], key=lambda r: r[0] != self.patient.id)
        return list(dict.fromkeys(name or "" for _, name in found))

    @cached_property
    def record_numbers(self) -> list[str]:
        rows = PatientRow.with_drafts.filter(patient__in=self.patients).values_list("record_numbers", flat=True)
        return list(dict.fromkeys(number for numbers in rows for number in numbers))

    @cached_property
    def record(self) -> PatientRecord | None:
        return patient_records([self.patient.id]).get(self.patient.id)

    @property
    def name(self) -> str:
        return self.record.names[0] if self.record and self.record.names else ""

    @property
    def corpus_names(self) -> list[str]:
        return list(self.originals.order_by("corpus__name").values_list("corpus__name", flat=True).distinct())

    @cached_property
    def has_opted_out(self) -> bool:
        own, refusals = (*self.ids[:1], *self.record_numbers), Refusals(self.patient.project)
        if any(map(refusals.has_name, own)):
            return True
        return withheld(self.originals).exists() and self.patient.id in refusals.unlinked


def find(access: Access, identifier: str) -> list[Person]:
    """Everyone whom an id or a record number could mean, the exact match first."""
    access.require(OVERSEERS)
    found = patients_going_by(access.project, identifier)
    SOUGHT.record(actor=access.user, project=access.project, matches=len(found))
    if len(found) > MOST_MATCHES:
        raise ClinSynthError(f"{len(found):,} patients go by that. Give an id or a record number that is one person's.")
    if not found and Refusals(access.project).is_erased(identifier.strip()):
        raise ClinSynthError("The patient with that id has been erased, and later imports leave them out.")
    patients = access.project.patients.filter(id__in=found).select_related("project").order_by("id")
    ranked = sorted(map(Person.of, patients), key=lambda one: (not one.note_ids, one.ids[:1] != [identifier.strip()]))
    persons: list[Person] = []
    for person in ranked:
        if not any(person.patient.id in earlier.patients for earlier in persons):
            persons.append(person)
    return persons


def person_for(access: Access, patient_id: UUID) -> Person:
    """The trail records this."""
    access.require(OVERSEERS)
    person = Person.of(get_object_or_404(access.project.patients, uid=patient_id, erased_at=None))
    READ.record(actor=access.user, project=access.project, target=patient_id)
    return person


def opt_out(access: Access, person: Person) -> None:
    if not (ids := [one for one in (*person.ids[:1], *person.record_numbers) if len(one) <= LONGEST_ID]):
        raise ClinSynthError(f"The opt-out list takes ids of up to {LONGEST_ID} characters, and this patient has none.")
    add_opt_outs(actor=access.user, project=access.project, patients=ids[:1])


def erasures_for(access: Access) -> QuerySet[Erasure]:
    access.require(OVERSEERS)
    return Erasure.objects.filter(project=access.project).select_related("job", "created_by")
