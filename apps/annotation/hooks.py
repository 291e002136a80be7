from collections.abc import Iterator

from django.urls import reverse

from apps.annotation.access import (
    ADJUDICATORS,
    ANNOTATORS,
    blind_notes,
    gold_batches,
    misses_for,
    questions_for,
    to_adjudicate,
    versions_for,
)
from apps.annotation.models import Adjudication, Assignment, Item
from apps.annotation.reports.progress import own_work
from apps.base.templatetags.figures import counted
from apps.corpora.access import blinder, reference_layers_for
from apps.corpora.labels import label_use
from apps.projects.access import MANAGERS, Access
from apps.projects.models import Project
from apps.projects.steps import Step, step

blinder(blind_notes)


@label_use
def annotation_batches(project: Project) -> Iterator[str]:
    items = Item.objects.filter(batch__project=project)
    stores = [
        items.values_list("predicted", flat=True),
        items.values_list("answer", flat=True),
        *(model.objects.filter(item__in=items).values_list("spans", flat=True) for model in (Assignment, Adjudication)),
    ]
    return (span["label"] for store in stores for spans in store for span in spans or ())


def _url(access: Access, name: str) -> str:
    return reverse(f"annotation:{name}", args=[access.project.id])


@step(order=1, roles=ANNOTATORS)
def annotate(access: Access) -> Step | None:
    work, url = own_work(access), _url(access, "work")
    answers = questions_for(access).filter(assignment__annotator=access.user, unread=True).count()
    news = f" {counted(answers, 'question')} of yours {'has' if answers == 1 else 'have'} been answered." * bool(
        answers
    )
    if upcoming := next((one for one in work if one.left), None):
        detail = f"{counted(sum(one.left for one in work), 'note')} to do, starting with {upcoming.batch.name}.{news}"
        return Step("Annotate", detail, url, "Annotate")
    if not work:
        return None
    detail = f"You have finished {counted(sum(one.finished for one in work), 'note')}.{news}"
    return Step("Annotate", detail, url, "Your notes", done=not answers)


@step(order=2, roles=ADJUDICATORS)
def adjudicate(access: Access) -> Step | None:
    if waiting := to_adjudicate(access).count():
        detail = f"{counted(waiting, 'note')} to settle."
        return Step("Adjudicate", detail, _url(access, "adjudications"), "Adjudicate")
    if finds := misses_for(access).count():
        detail = f"{counted(finds, 'possible miss,possible misses')} in the gold to decide on."
        return Step("Check what everyone may have missed", detail, _url(access, "misses"), "Check")
    return None


@step(order=3, roles=MANAGERS)
def answer_questions(access: Access) -> Step | None:
    waiting = questions_for(access).filter(answered_at=None).count()
    detail = f"{counted(waiting, 'question')} in your inbox. Annotators set the note aside until you answer."
    return Step("Answer annotators", detail, _url(access, "questions"), "Open the inbox") if waiting else None


@step(order=20, roles=MANAGERS)
def build_gold(access: Access) -> Step:
    title = "Build a gold standard"
    if version := versions_for(access).first():
        detail = f"{version.layer.name} has {counted(version.layer.note_count, 'note')}."
        return Step(title, detail, _url(access, "gold"), "Open", done=True)
    imported = reference_layers_for(access).exists()
    items = Item.objects.filter(batch__in=gold_batches(access.project))
    if total := items.count():
        gold = items.filter(state=Item.State.GOLD).count()
        detail = f"Gold so far: {gold:,} of {counted(total, 'note')}. Freeze a version to train on it."
        url, button = (_url(access, "gold"), "Freeze") if gold == total else (_url(access, "batches"), "See progress")
        return Step(title, detail, url, button, optional=imported)
    detail = "Draw a batch of notes for people to annotate. A tagger learns from them, and is measured against them."
    return Step(title, detail, _url(access, "new-batch"), "Draw a batch", optional=imported)
