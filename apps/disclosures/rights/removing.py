"""Removing one patient's rows from every app. All of it is one transaction, so that it can be tried again."""

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict

from django.db.models import QuerySet
from django.utils import timezone

from apps.annotation.models import Item
from apps.attacks.models import Accusation, PatientAtRisk
from apps.corpora import indexing
from apps.corpora.models import Corpus, Entry, Layer, Note, Patient, PatientRow
from apps.lab.models import Example
from apps.oversight.models import SampledNote
from apps.projects.models import Project
from apps.readers.core.keys import tally
from apps.readers.models import Arm, Sheet, StudyCorpus, StudyNote
from apps.releases.models import AnswerKey, Finding
from apps.releases.services.starting import PREVIEW


def remove_rows(project: Project, notes: QuerySet[Note], patients: Collection[int]) -> Counter[str]:
    """Returns how many of each kind of thing went."""
    counts: Counter[str] = Counter()
    counts["spans"] = _remove_entries(notes)
    counts["answer_keys"] = AnswerKey.objects.filter(note__in=notes).delete()[0]
    counts["annotations"] = Item.objects.filter(note__in=notes).delete()[1].get(Item._meta.label, 0)
    counts["study_notes"] = _blank_study_notes(notes)
    counts["table_rows"] = PatientRow.with_drafts.filter(patient__in=patients).delete()[0]
    for model in (Finding, Example, Accusation, PatientAtRisk):
        model._base_manager.filter(note__in=notes).delete()
    # Its counts stay, or an erasure would be a way to take a leak out of an audit.
    SampledNote.objects.filter(note__in=notes, spans__isnull=False).update(spans=[], leaks=[])
    _forget_places(project, set(notes.values_list("id", flat=True)))
    indexing.forget(notes)
    counts.update(_blank_notes(notes))
    for patient in Patient.objects.filter(id__in=patients):
        # The ledger adds up a patient's runs only if they have an id.
        patient.external_id = patient.external_id and f"erased-{patient.uid.hex}"
        patient.erased_at = timezone.now()
        patient.save()
    return counts


def _remove_entries(notes: QuerySet[Note]) -> int:
    """Each layer's counts follow. Its fingerprint is what results and approvals name, and stays."""
    entries = Entry.with_drafts.filter(note__in=notes)
    layers, spans = Layer.with_drafts.select_for_update().in_bulk(set(entries.values_list("layer", flat=True))), 0
    for entry in entries:
        layer, spans = layers[entry.layer_id], spans + len(entry.data)
        layer.note_count = max(layer.note_count - 1, 0)
        layer.suggested_count -= entry.suggested
        layer.uncertain_count -= entry.picked == Entry.Picked.UNCERTAINTY
        layer.label_counts = dict(Counter(layer.label_counts) - Counter(span["label"] for span in entry.data))
    for layer in layers.values():
        layer.save()
    entries.delete()
    return spans


def _blank_study_notes(notes: QuerySet[Note]) -> int:
    """The rows stay, since readers know notes by number. Results are worked out again without these."""
    gone = StudyNote.with_drafts.filter(source__in=notes)
    Sheet.objects.filter(note__in=gone).delete()
    count: int = gone.filter(arm=Arm.RELEASE).count()
    gone.update(text="", folded="", key=[])
    for corpus in StudyCorpus.with_drafts.filter(id__in=gone.filter(practice=False).values("corpus")):
        numbers = {str(one) for one in gone.filter(corpus=corpus, practice=False).values_list("number", flat=True)}
        corpus.scripted = {
            script: [{number: marks for number, marks in stage.items() if number not in numbers} for stage in stages]
            for script, stages in corpus.scripted.items()
        }
        left = StudyNote.with_drafts.filter(corpus=corpus, arm=Arm.RELEASE, practice=False).only("key")
        corpus.counts = {kind: asdict(one) for kind, one in tally(left, corpus.kinds).items()}
        corpus.save(update_fields=["scripted", "counts"])
    return count


def _forget_places(project: Project, notes: set[int]) -> None:
    for evaluation in project.evaluations.only("first_leaks", "project"):
        if (kept := [leak for leak in evaluation.first_leaks if leak[0] not in notes]) != evaluation.first_leaks:
            project.evaluations.filter(id=evaluation.id).update(first_leaks=kept)
    project.release_plans.filter(job__kind=PREVIEW).delete()
    for plan in project.release_plans.exclude(failures=[]):
        plan.failures = [[note, "it has been erased" if note in notes else cause] for note, cause in plan.failures]
        plan.save(update_fields=["failures"])


def _blank_notes(notes: QuerySet[Note]) -> Counter[str]:
    """A released note keeps its released id, by which its recipients can be told what to destroy."""
    now, rows = timezone.now(), list(notes.select_related("corpus").defer("text", "folded"))
    for note in rows:
        if note.corpus.origin == Corpus.Origin.IMPORTED:
            note.external_id = f"erased-{note.uid.hex}"
        note.text, note.folded, note.meta, note.patient_ref = "", "", {}, None
        note.erased_at, note.withheld_at = now, note.withheld_at or now
    changed = ["external_id", "text", "folded", "meta", "patient_ref", "erased_at", "withheld_at"]
    Note.with_drafts.bulk_update(rows, changed, batch_size=100)
    return Counter(f"{note.corpus.origin}_notes" for note in rows)
