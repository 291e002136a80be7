"""Reading the patient table and the staff roster. These check nobody's rights."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import islice
from uuid import UUID

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet

from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.corpora.models import Corpus, Note, Patient, PatientRow, StaffRow
from apps.projects.models import Project

_AT_ONCE = 500


def newer_patient_row() -> Exists:
    return Exists(PatientRow.objects.filter(patient=OuterRef("patient"), id__gt=OuterRef("id")))


def newer_staff_row() -> Exists:
    """One import may give a person several names, so only another import's rows are newer."""
    same_person = StaffRow.objects.filter(person=OuterRef("person"), id__gt=OuterRef("id"), job__isnull=False)
    return Exists(same_person.exclude(job=OuterRef("job")))


def patient_table(project: Project) -> QuerySet[PatientRow]:
    return PatientRow.objects.filter(~newer_patient_row(), project=project).select_related("patient").order_by("id")


def staff_roster(project: Project) -> QuerySet[StaffRow]:
    return StaffRow.objects.filter(~newer_staff_row(), project=project).order_by("id")


def patient_records(patient_ids: Iterable[int]) -> dict[int, PatientRecord]:
    """By the patient's primary key. Patients that the table does not list are left out.

    A note that came with no patient may be listed under its own id, unless other notes name a patient by that id.
    """
    found: dict[int, PatientRecord] = {}
    remaining = iter(patient_ids)
    while ids := list(islice(remaining, _AT_ONCE)):
        found |= _newest(PatientRow.objects.filter(patient_id__in=ids))
        found |= _listed_under_their_notes([each for each in ids if each not in found])
    return found


def staff_records(project: Project) -> list[StaffRecord]:
    return [row.as_core() for row in staff_roster(project)]


def coverage(project: Project) -> tuple[int, int]:
    """How many of the patients that have notes the table lists, and how many such patients there are."""
    corpora = project.corpora.filter(origin=Corpus.Origin.IMPORTED).values_list("fingerprint", "note_count")
    table = PatientRow.objects.filter(project=project).aggregate(rows=Count("id"), newest=Max("id"))
    return _coverage(project.id, tuple(corpora), table["rows"], table["newest"])


@lru_cache(maxsize=64)
def _coverage(project: UUID, _corpora: object, rows: int, _newest_row: int | None) -> tuple[int, int]:
    """Kept for as long as the notes and the table are unchanged, since it reads a row for each patient."""
    own_notes = Note.objects.filter(patient=OuterRef("pk"), corpus__origin=Corpus.Origin.IMPORTED)
    by_note_id = _rows_of_patients_without_notes().filter(
        patient__project=project, patient__external_id=OuterRef("external_id")
    )
    listed = Exists(PatientRow.objects.filter(patient=OuterRef("pk"))) | (
        Q(external_id=None) & Exists(own_notes.filter(Exists(by_note_id)))
    )
    patients = Patient.objects.filter(Exists(own_notes), project=project)
    return patients.filter(listed).count() if rows else 0, patients.count()


def count_with_notes(project: Project, ids: Collection[str]) -> int:
    """How many of these ids from a patient table would reach notes."""
    has_notes = Exists(Note.objects.filter(patient=OuterRef("pk")))
    named = project.patients.filter(has_notes, external_id__in=ids).values_list("external_id", flat=True)
    corpora = list(project.corpora.filter(origin=Corpus.Origin.IMPORTED))
    unnamed = Note.objects.filter(corpus__in=corpora, external_id__in=ids, patient_ref=None)
    return len({*named, *unnamed.values_list("external_id", flat=True)})


def _newest(rows: QuerySet[PatientRow]) -> dict[int, PatientRecord]:
    return {row.patient_id: row.as_core() for row in rows.select_related("patient").order_by("id")}


def _rows_of_patients_without_notes() -> QuerySet[PatientRow]:
    return PatientRow.objects.filter(~Exists(Note.objects.filter(patient=OuterRef("patient"))))


def _listed_under_their_notes(patient_ids: list[int]) -> dict[int, PatientRecord]:
    notes = Note.objects.filter(patient_id__in=patient_ids).values_list(
        "patient_id", "patient__project_id", "external_id", "patient__external_id", "source_id"
    )
    unnamed = [
        (patient, project, name) for patient, project, name, own, source in notes if own is None and source is None
    ]
    found: dict[int, PatientRecord] = {}
    for project in {project for _, project, _ in unnamed}:
        names = {patient: name for patient, own_project, name in unnamed if own_project == project}
        rows = _rows_of_patients_without_notes().filter(
            patient__project=project, patient__external_id__in=names.values()
        )
        records = {record.id: record for record in _newest(rows).values()}
        found |= {patient: records[name] for patient, name in names.items() if name in records}
    return found
