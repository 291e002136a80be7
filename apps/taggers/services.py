import shutil
from collections.abc import Sequence
from functools import partial

from django.db import transaction
from django.db.models import RestrictedError

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Corpus, Layer
from apps.jobs.models import UNFINISHED, Job
from apps.jobs.services import start_job
from apps.projects.models import Project
from apps.taggers.core.engines import ENGINES
from apps.taggers.models import Tagger, name_of

DELETED = Action("tagger.delete", "Deleted a tagger")

TRAIN, TAG, EVALUATE = "train", "tag", "evaluate"
TRAINABLE = {name: engine for name, engine in ENGINES.items() if engine.trains}


def start_training(*, actor: User, project: Project, layers: Sequence[Layer], engine: str, name: str = "") -> Job:
    if not any(layer.span_count for layer in layers):
        raise ClinSynthError("These layers have no spans to learn from.")
    if len({layer.corpus_id for layer in layers}) < len(layers):
        raise ClinSynthError("Choose one layer of each corpus: two could disagree about the same note.")
    name = name or f"{ENGINES[engine].title} on {', '.join(layer.corpus.name for layer in layers)}"[:200]
    ids = [str(layer.id) for layer in layers]
    return start_job(
        actor=actor, project=project, kind=TRAIN, title=f"Train {name}", name=name, engine=engine, layers=ids
    )


def start_tagging(*, actor: User, corpus: Corpus, tagger: Tagger | None, max_leak_rate: float | None = None) -> Job:
    title = f"Tag {corpus.name} with {name_of(tagger)}"
    settings = tagging_settings(tagger, max_leak_rate)
    return start_job(actor=actor, project=corpus.project, kind=TAG, title=title, corpus=str(corpus.id), **settings)


def start_evaluation(*, actor: User, gold: Layer, tagger: Tagger | None, max_leak_rate: float | None = None) -> Job:
    title = f"Evaluate {name_of(tagger)} on {gold.corpus.name}"
    settings = tagging_settings(tagger, max_leak_rate)
    return start_job(
        actor=actor, project=gold.corpus.project, kind=EVALUATE, title=title, gold=str(gold.id), **settings
    )


def tagging_settings(tagger: Tagger | None, max_leak_rate: float | None) -> dict[str, str | float | None]:
    """A job's arguments for a tagger. A budget that it cannot keep is refused now, and not by the job."""
    if max_leak_rate is not None:
        if tagger is None or tagger.leak_curve is None:
            raise ClinSynthError(
                "This tagger cannot keep a leak budget, since its leaks were never measured on enough of your notes. "
                "Train one on more gold, or leave the budget empty."
            )
        tagger.leak_curve.point_for(max_leak_rate)
    return {"tagger": str(tagger.id) if tagger else None, "max_leak_rate": max_leak_rate}


@transaction.atomic
def delete_tagger(*, actor: User, tagger: Tagger) -> None:
    """Its evaluations go with it. The layers that it tagged stay."""
    if tagger.project.jobs.filter(state__in=UNFINISHED).exists():
        raise ClinSynthError("Wait until this project's jobs have ended: one of them may be using the tagger.")
    DELETED.record(actor=actor, project=tagger.project, target=tagger)
    try:
        tagger.delete()
    except RestrictedError as error:
        users = sorted({str(row._meta.verbose_name_plural) for row in error.restricted_objects})
        raise ClinSynthError(f"This tagger is still needed by: {', '.join(users)}.") from error
    transaction.on_commit(partial(shutil.rmtree, tagger.folder, ignore_errors=True))
