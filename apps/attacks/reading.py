"""A stored release, as the attacks take it."""

from collections.abc import Iterator
from itertools import islice

from django.db.models import Count

from apps.attacks.core.linkage.cases import case_of, patient_of
from apps.attacks.core.linkage.design import Case
from apps.attacks.core.parrot.instances import Instances, Target
from apps.base.core.progress import Progress
from apps.base.models import in_batches
from apps.corpora.consent import willing
from apps.corpora.core.people import PatientRecord
from apps.corpora.models import Layer
from apps.corpora.people import patient_records, patient_table
from apps.corpora.reading import in_patient_order, spans_in
from apps.projects.models import Project
from apps.releases.models import Release

# Inference holds its notes in memory.
MOST_NOTES = 50_000
_PATIENTS_AT_ONCE = 200


def targets_of(release: Release, gold: Layer, progress: Progress) -> list[Target]:
    """The notes that have gold, each under its released note's primary key."""
    instances = Instances(release.scheme, release.rules, release.project.language)
    targets: list[Target] = []
    with_gold = willing(release.answer_keys(), "note").filter(note__source__in=gold.entries.values("note"))
    for keys in in_patient_order(with_gold, "note__patient"):
        progress("Reading the release", len(targets), gold.note_count)
        spans = spans_in(gold, [key.original for key in keys])
        for key in (key for key in keys if key.original.id in spans):
            own = instances.of(key.original.text, spans[key.original.id], key.replacements)
            targets.append(Target(str(key.note.id), str(key.original.patient_id), key.note.text, own))
    return targets


def cases_of(release: Release, diagnoses: str, progress: Progress) -> dict[int, Case]:
    """By the released note's primary key. Of a very large release, a random sample of whole patients."""
    cases: dict[int, Case] = {}
    places: dict[int, tuple[int, int]] = {}
    patients = _sampled_patients(release)
    while batch := list(islice(patients, _PATIENTS_AT_ONCE)):
        progress("Reading the release", len(cases), min(release.corpus.note_count, MOST_NOTES))
        records = patient_records(batch)
        for key in willing(release.answer_keys(), "note").filter(note__patient__in=batch).defer("data", "scores"):
            places[key.note.id] = key.note.patient_id, key.note.id
            original, record = key.original.as_core(), records.get(key.original.patient_id)
            cases[key.note.id] = case_of(key.note.as_core(), original, record, patient_of(original), diagnoses)
    return {note: cases[note] for note in sorted(cases, key=places.__getitem__)}


def table_of(project: Project, progress: Progress) -> Iterator[PatientRecord]:
    for rows in in_batches(patient_table(project), size=2000):
        progress("Reading the patient table")
        yield from (row.as_core() for row in rows)


def _sampled_patients(release: Release) -> Iterator[int]:
    # A patient's uid is random, so their order is.
    counts = willing(release.corpus.notes.all()).values_list("patient", "patient__uid").annotate(notes=Count("id"))
    taken = 0
    for patient, _, notes in counts.order_by("patient__uid"):
        if taken >= MOST_NOTES:
            return
        taken += notes
        yield patient
