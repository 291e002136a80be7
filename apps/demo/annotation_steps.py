"""What each role finds in the demo's annotation workbench. A script stands in for the annotators, and says so."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db import transaction

from apps.accounts.models import User
from apps.annotation.core.guidelines import Advice
from apps.annotation.core.marks import Mark
from apps.annotation.models import Assignment, Batch, Question
from apps.annotation.services import editing, queue
from apps.annotation.services.batches import DRAW, start_batch
from apps.annotation.services.guidelines import current_number, edit_guidelines
from apps.annotation.services.plans import Plan
from apps.annotation.services.questions import ask
from apps.corpora.core.notes import Span
from apps.corpora.models import Corpus, Entry, Layer
from apps.corpora.storing import new_entry
from apps.corpora.summaries import summarise_layer
from apps.demo.waiting import completed
from apps.jobs.models import UNFINISHED
from apps.projects.access import MEMBERS, Access, access_to

Truth = Mapping[str, Sequence[Span]]

ANSWERS = "Model-made answers for practice"
PRACTICE = "Practice with feedback"
BY_A_SCRIPT = "by a script, not by people"
SCRIPTED = f"Round 1 (begun {BY_A_SCRIPT})"

PRACTICE_NOTES = 3
BATCH_NOTES = 24
SCRIPTED_NOTES = 14
QUESTION = "A question from the demo's script: should a title, such as “Dr.” or “Mrs.”, be part of this span?"


def play(corpus: Corpus, truth: Truth) -> None:
    """Do whatever has not been done yet."""
    project, manager = corpus.project, User.objects.get(username="manager")
    for job in project.jobs.filter(kind=DRAW, state__in=UNFINISHED):
        completed(job)
    if not current_number(project):
        rule = "Tag ages over 89 only, as HIPAA asks. Leave out “years old”."
        labels = {"AGE": Advice(rule, ["A [92]-year-old woman.", "Her son is 61."])}
        edit_guidelines(actor=manager, project=project, based_on=0, labels=labels, comment="Say which ages to tag.")
    answers = _answers(manager, corpus, truth)
    _batch(manager, Plan(corpus, PRACTICE_NOTES, PRACTICE, Batch.Purpose.PRACTICE, answers=answers, seed=1))
    plan = Plan(corpus, BATCH_NOTES, SCRIPTED, double_share=0.5, suggestions=True, unassisted_share=0.25, seed=1)
    _annotate(_batch(manager, plan), truth)


@transaction.atomic
def _answers(manager: User, corpus: Corpus, truth: Truth) -> Layer:
    """Only the practice notes have known gold: the rest of the corpus stays unlabelled."""
    layer, new = corpus.layers.get_or_create(name=ANSWERS, origin=Layer.Origin.IMPORTED, created_by=manager)
    if new:
        firsts = {note.patient_id: note for note in corpus.notes.all() if truth.get(note.external_id)}
        notes = sorted(firsts.values(), key=lambda note: len(note.text))[:PRACTICE_NOTES]
        Entry.objects.bulk_create(new_entry(None, layer, note, truth[note.external_id]) for note in notes)
        summarise_layer(layer, None)
        layer.save()
    return layer


def _batch(manager: User, plan: Plan) -> Batch:
    if not plan.corpus.batches.filter(name=plan.name).exists():
        completed(start_batch(actor=manager, plan=plan))
    return plan.corpus.batches.filter(name=plan.name).earliest("created_at")


@transaction.atomic
def _annotate(batch: Batch, truth: Truth) -> None:
    """All at once or not at all, and never after anyone has begun: the script does not touch a visitor's work."""
    if Assignment.objects.filter(item__batch=batch).exclude(annotator=None).exists():
        return
    users = [User.objects.get(username=name) for name in ("annotator", "annotator2")]
    accesses = [access_to(user, batch.project_id, MEMBERS) for user in users]
    for item in batch.items.all()[:SCRIPTED_NOTES]:
        for turn in range(item.assignments.count()):
            access = accesses[(item.number + turn) % 2]
            assignment = queue.next_assignment(access, batch)
            assert assignment is not None
            spans = truth.get(item.note.external_id, ())
            finish_with(access, assignment, _with_slips(spans, item.note.text, item.number) if turn else spans)
    if assignment := queue.next_assignment(accesses[1], batch):
        queue.open_assignment(accesses[1], assignment)
        _ask_about_a_name(users[1], assignment, truth.get(assignment.item.note.external_id, ()))


def finish_with(access: Access, assignment: Assignment, spans: Sequence[Span]) -> None:
    queue.open_assignment(access, assignment)
    marks = list(map(Mark.of, spans))
    action = editing.FINISH if marks else editing.FINISH_EMPTY
    edit = editing.Edit("script", assignment.revision, add=marks, remove=assignment.marks, action=action)
    editing.save_assignment(actor=access.user, assignment=assignment, edit=edit)


def _ask_about_a_name(user: User, assignment: Assignment, spans: Sequence[Span]) -> Question:
    name = next((span for span in spans if span.label in ("DOCTOR", "PATIENT")), None)
    start, end = (name.start, name.end) if name else (None, None)
    return ask(actor=user, assignment=assignment, text=QUESTION, start=start, end=end)


def _with_slips(spans: Sequence[Span], text: str, seed: int) -> list[Span]:
    """What a second annotator might do: miss a span, cut one short, or take one kind of name for another."""
    draw = random.Random(seed)
    kept = []
    for span in spans:
        roll, first_word = draw.random(), text[span.start : span.end].split()[0]
        if roll < 0.06:
            continue
        if roll < 0.16 and first_word.isalpha():
            kept.append(replace(span, end=span.start + len(first_word)))
        elif roll < 0.3 and span.label in ("DOCTOR", "NAME"):
            kept.append(replace(span, label="NAME" if span.label == "DOCTOR" else "PATIENT"))
        else:
            kept.append(span)
    return kept
