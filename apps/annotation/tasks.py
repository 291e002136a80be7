from dataclasses import replace

from django.urls import reverse

from apps.annotation.models import Batch, GoldVersion
from apps.annotation.services import batches, misses
from apps.annotation.services.drawing import draw_batch
from apps.annotation.services.plans import Plan
from apps.audit.actions import Action
from apps.base.templatetags.figures import counted
from apps.jobs.kinds import job_kind
from apps.jobs.run import Run
from apps.taggers.tagging import chosen_tagger
from apps.taggers.training import TRAINED, train_draft

DRAWN = Action("batch.draw", "Drew a batch of notes to annotate")
SEARCHED = Action("miss.search", "Searched the gold for missed identifiers")


@job_kind(batches.DRAW)
def draw(run: Run) -> None:
    batch, notices = draw_batch(run, Plan.from_arguments(run.arguments["plan"]))
    summary = f"Drew {counted(batch.items.count(), 'note')}."
    with run.finish(summary=summary, link=batch.get_absolute_url(), notices=notices, batch=str(batch.id)):
        _record(run, batch)


@job_kind(batches.ROUND, training=True, attempts=2)
def next_round(run: Run) -> None:
    plan = Plan.from_arguments(run.arguments["plan"])
    layer = GoldVersion.objects.get(id=run.arguments["gold"]).layer
    tagger = train_draft(run, layers=[layer], engine="crf", name=f"{plan.name} on {plan.corpus.name}"[:200])
    batch, notices = draw_batch(run, replace(plan, tagger=tagger))
    summary = f"Trained on {counted(tagger.note_count, 'note')}, and drew {batch.items.count():,} more."
    made = {"batch": str(batch.id), "tagger": str(tagger.id)}
    with run.finish(summary=summary, link=batch.get_absolute_url(), notices=notices, **made):
        TRAINED.record(actor=run.actor, project=run.project, target=tagger, notes=tagger.note_count)
        _record(run, batch)


@job_kind(misses.SEARCH)
def find_misses(run: Run) -> None:
    tagger = chosen_tagger(run.arguments)
    count, notices = misses.search(run, tagger)
    summary = f"Found {counted(count, 'new possible miss,new possible misses')}."
    link = reverse("annotation:misses", args=[run.project.id])
    with run.finish(summary=summary, link=link, notices=notices, found=count):
        SEARCHED.record(actor=run.actor, project=run.project, found=count)


def _record(run: Run, batch: Batch) -> None:
    facts = {"purpose": str(batch.purpose), "picked": str(batch.picked), "suggestions": batch.suggestions}
    DRAWN.record(actor=run.actor, project=run.project, target=batch, notes=batch.items.count(), **facts)
