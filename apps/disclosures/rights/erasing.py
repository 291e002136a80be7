"""Erasing a patient. Every step of its job can be run again, so a job that stopped is simply started once more."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.annotation.models import Item
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.corpora import consent
from apps.corpora.core.people import loosely
from apps.corpora.identity import names_by_patient, originals_of, telling_texts
from apps.corpora.models import Corpus, Entry, Note, PatientRow, Tombstone
from apps.corpora.summaries import summarise_corpus
from apps.disclosures.models import Copy, Erasure, Marking
from apps.disclosures.register.withdrawing import withdraw
from apps.disclosures.rights import holders, scrubbing, storage
from apps.disclosures.rights.gathering import traces_of
from apps.disclosures.rights.holdings import Holdings, holdings_of
from apps.disclosures.rights.persons import Person
from apps.disclosures.rights.removing import remove_rows
from apps.disclosures.rights.scope import rows_of
from apps.formats import uploads
from apps.formats.models import uploads_folder
from apps.jobs.kinds import job_kind
from apps.jobs.models import UNFINISHED
from apps.jobs.run import Run
from apps.jobs.services import start_job
from apps.jobs.tidying import tidy
from apps.notices.services import notify
from apps.projects.access import MANAGERS, Access, Roles
from apps.projects.models import Project, Role
from apps.readers.models import Arm, StudyNote
from apps.releases.models import AnswerKey

ERASE = "erase-patient"
ASKED = Action("patient.start-erasure", "Began to erase a patient")
ERASED = Action("patient.erase", "Erased a patient")

# What goes, in the order of the pages. The keys are stored, and are in the API.
COUNTED = {
    "imported_notes": "Original notes, with their ids and metadata",
    "released_notes": "Released notes",
    "synthetic_notes": "Synthetic notes that repeat theirs",
    "spans": "Spans, in every layer",
    "answer_keys": "Answer-key and crosswalk rows",
    "annotations": "Notes in annotation batches, with their drafts, history and questions",
    "study_notes": "Notes in reader studies, with their marks",
    "table_rows": "Rows of the patient table",
    "site_rules": "Site rules that only their notes needed",
    "packages": "Recipients' stored packages",
    "uploads": "Uploads that wait to be imported, whoever they are about",
}


def in_words(counts: dict[str, int]) -> list[tuple[str, int]]:
    return [(words, counts[name]) for name, words in COUNTED.items() if counts.get(name)]


def erasers_of(project: Project) -> Roles:
    return frozenset({Role.OFFICER}) if project.is_governed() else MANAGERS


@dataclass(frozen=True, slots=True)
class Preview:
    """`counts` lacks what only the job finds: synthetic notes and site rules."""

    counts: dict[str, int]
    copies: int
    holdings: Holdings


def preview_of(person: Person) -> Preview:
    project, notes = person.patient.project, person.notes
    counts = {
        "imported_notes": person.originals.count(),
        "released_notes": notes.exclude(source=None).count(),
        "spans": sum(map(len, Entry.objects.filter(note__in=notes).values_list("data", flat=True))),
        "answer_keys": AnswerKey.objects.filter(note__in=notes).count(),
        "annotations": Item.objects.filter(note__in=notes).count(),
        "study_notes": StudyNote.objects.filter(source__in=notes, arm=Arm.RELEASE).count(),
        "table_rows": PatientRow.objects.filter(patient__in=person.patients).count(),
        "packages": _packages(project, notes).filter(withdrawn_at=None).count(),
        "uploads": project.uploads.count(),
    }
    return Preview(counts, person.originals.exclude(patient=person.patient).count(), holdings_of(project, notes))


def holdings_after(erasure: Erasure) -> Holdings:
    return holdings_of(erasure.project, Note.with_drafts.filter(id__in=erasure.notes), erasure.taggers)


def released_ids(erasure: Erasure) -> list[str]:
    """What recipients know the erased notes by."""
    released = Note.with_drafts.filter(id__in=erasure.notes).exclude(source=None)
    return sorted(set(released.values_list("external_id", flat=True)))


@transaction.atomic
def start_erasure(access: Access, person: Person) -> Erasure:
    """The caller has asked for the password again. From now on the patient counts as having opted out."""
    project = access.project
    access.require(erasers_of(project))
    now = consent.moment(project)
    erasure = Erasure.objects.filter(patient=person.patient).first()
    if erasure and not erasure.has_stopped:
        raise ClinSynthError("This patient's erasure has been started already.")
    if project.jobs.filter(state__in=UNFINISHED).exists():
        raise ClinSynthError(
            "Wait until this project's jobs have ended, or cancel them: one may have these notes in hand. Meanwhile "
            "you can opt the patient out."
        )
    erasure = erasure or Erasure(project=project, patient=person.patient, created_by=access.user)
    _bury(person)
    consent.willing(person.notes).update(withheld_at=now)
    erasure.job = start_job(
        actor=access.user, project=project, kind=ERASE, title="Erase a patient", erasure=str(erasure.id)
    )
    erasure.save()
    ASKED.record(actor=access.user, project=project, target=person.patient.uid, erasure=erasure.id)
    return erasure


def resume(access: Access, erasure: Erasure) -> Erasure:
    """It needs no password: that the patient is to go was settled when it began."""
    return start_erasure(access, Person.of(erasure.patient))


def _others_names(person: Person) -> set[str]:
    names = names_by_patient(person.patient.project)
    return {name for patient, own in names.items() if patient not in person.patients for name in own}


def _bury(person: Person) -> None:
    """Later imports go by these digests. None may fit another patient, who could never be given back."""
    project, others = person.patient.project, _others_names(person)
    similar = set(map(loosely, others))
    names = {*person.ids, *person.record_numbers} - others if person.patient.erased_at is None else set()
    digests = [consent.name_digest(project, name, exact=loosely(name) in similar) for name in names]
    shared = originals_of(project).exclude(id__in=person.note_ids).values("digest")
    digests += telling_texts(project, person.originals.exclude(digest__in=shared))
    Tombstone.objects.bulk_create((Tombstone(project=project, digest=one) for one in digests), ignore_conflicts=True)


@job_kind(ERASE, attempts=5, cancellable=False, alone=True)
def erase(run: Run) -> None:
    project, erasure = run.project, Erasure.objects.get(id=run.arguments["erasure"])
    # A job that failed may not have been cleared up yet, and its drafts and checkpoints may hold the patient.
    for job in project.jobs.filter(tidied=False).exclude(state__in=UNFINISHED):
        tidy(job.id)
    if erasure.removed_at is None:
        _remove(run, erasure)
    notes = Note.with_drafts.filter(id__in=erasure.notes)
    run.progress("Counting what is left")
    for corpus in Corpus.with_drafts.filter(id__in=notes.values("corpus")):
        _recount(run, corpus)
    run.progress("Removing files")
    for copy in _packages(project, notes).exclude(job=None).select_related("job"):
        assert copy.job is not None
        storage.remove(copy.job.folder)
    for upload in erasure.uploads:
        storage.remove(uploads_folder() / upload)
    storage.remove_leftovers(run)
    storage.forget_searches(project)
    notices = storage.compact(run)
    models = len(holdings_after(erasure).models)
    summary = f"Erased {counted(erasure.counts.get('imported_notes', 0), 'original note')} and all that came from them."
    summary += f" {counted(models, 'model')} must be trained again." if models else ""
    with run.finish(summary=summary, link=erasure.get_absolute_url(), notices=notices, erasure=str(erasure.id)):
        ERASED.record(actor=run.actor, project=project, target=erasure.patient.uid, models=models, **erasure.counts)
        if models:
            title = f"A patient was erased from {project.name}: {counted(models, 'model')} must be trained again"
            notify(people=project.people(Role.MANAGER), project=project, title=title, url=erasure.get_absolute_url())


def _remove(run: Run, erasure: Erasure) -> None:
    """The notes go last, and at once: until then the traces can be worked out from them again."""
    project, person = run.project, Person.of(erasure.patient)
    traces = traces_of(person, run.progress)
    is_theirs = scrubbing.only_theirs(person, traces)
    own_ids = set(map(loosely, (*person.ids, *person.record_numbers))) - set(map(loosely, _others_names(person)))
    scrubbing.scrub_text(run, traces)
    scrubbing.scrub_fixes(run, person, is_theirs)
    run.progress("Looking through synthetic notes")
    copies = list(scrubbing.synthetic_copies(project, person.notes, traces))
    rules = scrubbing.rules_without_them(project, traces, is_theirs)
    run.progress("Removing the notes")
    with run.write():
        erasure.notes = sorted({*person.note_ids, *copies})
        notes = Note.with_drafts.filter(id__in=erasure.notes)
        rules_removed, with_rules = scrubbing.replace_rules(run, rules)
        erasure.taggers = sorted({*with_rules, *map(str, holders.taggers(project, notes).values_list("id", flat=True))})
        project.taggers.filter(id__in=erasure.taggers).update(holds_erased=True)
        scrubbing.scrub_lists(project, traces, own_ids)
        listed = project.opt_outs.values_list("id", "patient")
        project.opt_outs.filter(id__in=[one for one, name in listed if loosely(name) in own_ids]).delete()
        packages, waiting = list(_packages(project, notes).filter(withdrawn_at=None)), list(project.uploads.all())
        for copy in packages:
            withdraw(copy, "A patient in it was erased.", actor=run.actor)
        for upload in waiting:  # They may be in any format, and cannot be edited.
            uploads.DISCARDED.record(actor=run.actor, project=project, target=upload)
            uploads.remove(upload)
        Marking.objects.filter(patient__in=person.patients).delete()
        counts = remove_rows(project, notes, person.patients)
        erasure.counts = {**counts, "site_rules": rules_removed, "packages": len(packages), "uploads": len(waiting)}
        erasure.uploads, erasure.removed_at = [str(upload.id) for upload in waiting], timezone.now()
        erasure.save(update_fields=["notes", "taggers", "counts", "uploads", "removed_at"])


def _packages(project: Project, notes: QuerySet[Note]) -> QuerySet[Copy]:
    holding = [*notes.order_by().values_list("corpus", flat=True).distinct()]
    holding += holders.unguaranteed_corpora(project, notes).values_list("id", flat=True)
    return rows_of(Copy, project).filter(disclosure__approval__corpus__in=holding)


def _recount(run: Run, corpus: Corpus) -> None:
    """Its fingerprint stays, and so do a release's counts: they say what was signed."""
    summarise_corpus(corpus, None)
    counts = [] if corpus.origin == Corpus.Origin.RELEASED else ["note_count", "patient_count", "notes_without_patient"]
    with run.write():
        corpus.save(update_fields=["meta_fields", *counts])
