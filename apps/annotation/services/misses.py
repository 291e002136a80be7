"""Searching the gold for what everyone missed, and deciding on each find."""

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.annotation.access import gold_batches
from apps.annotation.core import marks, misses
from apps.annotation.models import Item, Miss
from apps.annotation.services.adjudication import current_draft
from apps.annotation.services.drawing import in_scheme
from apps.annotation.services.standing import locked, update_standing
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Note
from apps.corpora.schemes import scheme_of
from apps.jobs.models import UNFINISHED, Job
from apps.jobs.run import Run
from apps.jobs.services import start_job
from apps.projects.models import Project
from apps.taggers.models import Tagger
from apps.taggers.tagging import TaggedPatient, load_tagger, patients_seen_in_training, tag_notes

DECIDED = Action("miss.decide", "Decided on a possible miss")

SEARCH = "find-misses"


@transaction.atomic
def start_search(*, actor: User, project: Project, tagger: Tagger | None) -> Job:
    if not Item.objects.filter(batch__in=gold_batches(project), state=Item.State.GOLD).exists():
        raise ClinSynthError("No note is gold yet, so there is nothing to search.")
    if project.jobs.filter(kind=SEARCH, state__in=UNFINISHED).exists():
        raise ClinSynthError("A search is running already.")
    chosen = str(tagger.id) if tagger else None
    return start_job(actor=actor, project=project, kind=SEARCH, title="Look for missed identifiers", tagger=chosen)


def search(run: Run, tagger: Tagger | None) -> tuple[int, list[str]]:
    """Store new finds as drafts of the job. Returns their number, and what to tell whoever asked."""
    gold = Item.objects.filter(batch__in=gold_batches(run.project), state=Item.State.GOLD)
    notes = Note.objects.filter(id__in=gold.values("note"))
    count = 0
    for patients in tag_notes(load_tagger(run.project, tagger), notes, progress=run.progress):
        items = {item.note_id: item for item in gold.filter(note__in=[row for one in patients for row in one.rows])}
        known = set(Miss.objects.filter(item__in=items.values()).values_list("item", "start", "end"))
        found = [miss for patient in patients for miss in _in_patient(run, patient, items)]
        with run.write():
            new = Miss.objects.bulk_create(one for one in found if (one.item_id, one.start, one.end) not in known)
        count += len(new)
    notices = []
    if seen := patients_seen_in_training(tagger, notes):
        notices.append(
            f"The tagger learnt from {seen:,} of these patients, misses included, so it finds fewer of theirs. "
            "Search with the built-in rules or an earlier tagger too."
        )
    return count, notices


def _in_patient(run: Run, patient: TaggedPatient, items: dict[int, Item]) -> list[Miss]:
    scheme = scheme_of(run.project)
    own = [(items[row.id], note) for row, note in zip(patient.rows, patient.notes, strict=True) if row.id in items]
    strings = misses.tagged_strings((note.text, item.gold_spans) for item, note in own)
    found = []
    for item, note in own:
        repeated = misses.tagged_elsewhere(note.text, item.gold_spans, strings)
        sure = misses.sure_and_lacking(note.text, item.gold_spans + repeated, in_scheme(note.spans or (), scheme))
        for source, spans in ((misses.PATIENT, repeated), (misses.TAGGER, sure)):
            found += [Miss(job=run.job, item=item, source=source, **span.as_dict()) for span in spans]
    return found


@transaction.atomic
def decide(*, actor: User, miss: Miss, accept: bool) -> None:
    """Accepting adds the span to the note's gold, in place of any span of its label that it contains."""
    item = locked(miss.item)
    project = item.batch.project
    if item.state != Item.State.GOLD:
        raise ClinSynthError("This note is being worked on again. Decide once it is gold.")
    if not Miss.with_drafts.filter(id=miss.id, accepted=None).update(accepted=accept, decided_by=actor):
        raise ClinSynthError("Somebody has decided on this already.")
    if accept:
        draft = current_draft(item)
        new = marks.Mark.of(miss.span, source=miss.source, by=str(actor.id))
        parts = [one for one in draft.marks if one.label == new.label and new.start <= one.start < one.end <= new.end]
        labels = list(scheme_of(project).kinds)
        draft.spans = marks.dump(
            marks.apply_change(draft.marks, add=[new], remove=parts, text=item.note.text, labels=labels)
        )
        draft.revision, draft.finished_at = draft.revision + 1, timezone.now()
        draft.settled_by = draft.settled_by or actor
        draft.save()
        update_standing(item)
    DECIDED.record(actor=actor, project=project, target=item, accepted=accept, source=miss.source)
