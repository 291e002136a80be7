from collections.abc import Iterator

from django.urls import reverse

from apps.annotation.access import (
    ADJUDICATORS,
    ANNOTATORS,
    blind_notes,
    misses_for,
    questions_for,
    to_adjudicate,
)
from apps.annotation.models import Adjudication, Assignment, Item
from apps.annotation.reports.progress import own_work
from apps.base.templatetags.figures import counted
from apps.corpora.access import blinder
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
    detail = f"{counted(waiting, 'question')} to answer. Annotators set the note aside until you answer."
    return Step("Answer annotators", detail, _url(access, "questions"), "Answer") if waiting else None
