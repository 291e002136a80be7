"""Starting, closing and deleting batches, and starting the next round."""

from dataclasses import replace

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from apps.accounts.models import User
from apps.annotation.models import Assignment, Batch
from apps.annotation.services.gold import freeze
from apps.annotation.services.plans import Plan, check_plan
from apps.annotation.services.standing import locked, update_standing
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Corpus
from apps.jobs.models import UNFINISHED, Job
from apps.jobs.services import start_job
from apps.projects.models import Project, Role

CLOSED = Action("batch.close", "Closed a batch")
DELETED = Action("batch.delete", "Deleted a batch")

DRAW, ROUND = "draw-batch", "next-round"


@transaction.atomic
def start_batch(*, actor: User, plan: Plan) -> Job:
    plan = _ready(plan)
    return start_job(
        actor=actor, project=plan.corpus.project, kind=DRAW, title=f"Draw {plan.name}", plan=plan.as_arguments()
    )


@transaction.atomic
def start_round(*, actor: User, corpus: Corpus, size: int | None = None, picked: str | None = None) -> Job:
    """Freeze the training gold, train on it, and draw a batch like the last with the new tagger's suggestions."""
    batches = corpus.batches.filter(purpose=Batch.Purpose.TRAINING)
    version = freeze(actor=actor, corpus=corpus, purpose=Batch.Purpose.TRAINING)
    if not version.layer.span_count:
        raise ClinSynthError("The gold so far has no spans to learn from.")
    last, name = batches.latest("created_at"), f"Round {batches.count() + 1}"
    plan = Plan(
        corpus,
        size or last.size,
        name=name,
        picked=picked or last.picked,
        field=last.field,
        cap=last.cap,
        double_share=last.double_share,
        single_is_gold=last.single_is_gold,
        suggestions=True,
        annotators=list(corpus.project.people(Role.ANNOTATOR).filter(id__in=last.annotators.all())),
    )
    plan = _ready(replace(plan, unassisted_share=last.unassisted_share) if last.suggestions else plan)
    title = f"Retrain, and draw {name}"
    return start_job(
        actor=actor, project=corpus.project, kind=ROUND, title=title, plan=plan.as_arguments(), gold=str(version.id)
    )


def _ready(plan: Plan) -> Plan:
    project = Project.objects.select_for_update(no_key=True).get(id=plan.corpus.project_id)
    if project.jobs.filter(kind__in=[DRAW, ROUND], state__in=UNFINISHED).exists():
        raise ClinSynthError("Another batch is being drawn. Wait for it, so that the two do not take the same notes.")
    check_plan(plan)
    number = project.batches.filter(purpose=plan.purpose).count() + 1
    return replace(plan, name=plan.name or f"{Batch.Purpose(plan.purpose).label} batch {number}")


@transaction.atomic
def close_batch(*, actor: User, batch: Batch) -> None:
    """End its queue. Notes that nobody has opened can be drawn again; work that was begun can be finished."""
    _refuse_audit(batch)
    batch.closed_at = batch.closed_at or timezone.now()
    batch.save(update_fields=["closed_at"])
    unopened = Assignment.objects.filter(item__batch=batch, opened_at=None)
    affected = list(unopened.values_list("item", flat=True))
    unopened.delete()
    if not batch.is_practice:
        batch.items.filter(~Exists(Assignment.objects.live().filter(item=OuterRef("pk")))).delete()
        for item in batch.items.filter(id__in=affected):
            update_standing(locked(item))
    CLOSED.record(actor=actor, project=batch.project, target=batch, dropped=len(affected))


@transaction.atomic
def delete_batch(*, actor: User, batch: Batch) -> None:
    """With all of its work. Frozen versions keep what they hold."""
    _refuse_audit(batch)
    if batch.project.jobs.filter(state__in=UNFINISHED).exists():
        raise ClinSynthError("Wait until this project's jobs have ended: one of them may be using the batch.")
    finished = Assignment.objects.done().filter(item__batch=batch).count()
    DELETED.record(actor=actor, project=batch.project, target=batch, finished=finished)
    batch.delete()


def _refuse_audit(batch: Batch) -> None:
    if batch.is_audit:
        raise ClinSynthError("An audit sample cannot be closed or deleted: every sample of a release counts.")
