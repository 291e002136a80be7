"""Making, closing and deleting studies."""

from collections.abc import Sequence
from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.kinds import Kind
from apps.corpora.models import Provenance
from apps.jobs.models import UNFINISHED, Job
from apps.jobs.services import start_job
from apps.projects.models import Invitation
from apps.readers.core import advice
from apps.readers.core.policies import DEFAULT_KINDS, replacing
from apps.readers.making.plans import CandidatePlan, Plan
from apps.readers.models import Study, StudyCorpus

CLOSED = Action("study.close", "Closed a reader study")
REOPENED = Action("study.reopen", "Reopened a reader study")
DELETED = Action("study.delete", "Deleted a reader study")

# The quick path trains nothing, so it does not wait behind those that do.
FROM_CANDIDATES, FROM_RELEASE = "study-candidates", "study-release"


def start_study(
    *,
    actor: User,
    plan: Plan,
    kinds: Sequence[str] = DEFAULT_KINDS,
    name: str = "",
    corpus_name: str = "",
    terms: str = "",
) -> Job:
    """Build a new study's first corpus. The job's result names the `study`."""
    if not kinds:
        raise ClinSynthError("Choose at least one kind to attack.")
    attacked = [kind.value for kind in Kind if kind in kinds]
    name = (name or f"Readers on {plan.source_name}")[:200]
    return _start(actor, plan, attacked, None, name=name, corpus_name=corpus_name, terms=terms)


@transaction.atomic
def add_corpus(*, actor: User, study: Study, plan: Plan, corpus_name: str = "") -> Job:
    _refuse_while_building(study)
    return _start(actor, plan, study.kinds, study, name=study.name, corpus_name=corpus_name)


def start_weakened(*, actor: User, corpus: StudyCorpus) -> Job:
    """A new study with the same draws, whose taggers learn from as few notes as the advice found."""
    trial, study = advice.recommended(corpus.tallies, corpus.trials), corpus.study
    if trial is None:
        raise ClinSynthError("No smaller training set gave enough leaks of more kinds.")
    plan = replace(CandidatePlan.from_dict(corpus.provenance.settings), training=trial.training, max_leak_rate=None)
    # Readers see the study's name, and that its tagger is weak would hint at the number of leaks.
    name = f"{study.name[:190]}, again"
    return start_study(actor=actor, plan=plan, kinds=study.kinds, name=name, corpus_name=corpus.name, terms=study.terms)


def _start(actor: User, plan: Plan, kinds: list[str], study: Study | None, *, name: str, **given: str) -> Job:
    """What can be refused is refused now, and not by the job."""
    if isinstance(plan, CandidatePlan):
        replacing(plan.policy, kinds)
        plan.draws(study)
    else:
        plan.kinds_among(kinds)
        plan.entries(study)
    return start_job(
        actor=actor,
        project=plan.project,
        kind=FROM_CANDIDATES if isinstance(plan, CandidatePlan) else FROM_RELEASE,
        title=f"Reader study: {name}",
        study=study and str(study.id),
        name=name,
        kinds=kinds,
        plan=plan.as_dict(),
        **given,
    )


@transaction.atomic
def set_closed(*, actor: User, study: Study, closed: bool) -> None:
    """While a study is closed, its readers get none of its notes."""
    study.closed_at = timezone.now() if closed else None
    study.save(update_fields=["closed_at"])
    (CLOSED if closed else REOPENED).record(actor=actor, project=study.project, target=study)


@transaction.atomic
def delete_study(*, actor: User, study: Study) -> None:
    _refuse_while_building(study)
    DELETED.record(actor=actor, project=study.project, target=study)
    Invitation.objects.open().filter(id__in=study.readers.values("invitation")).update(closed_at=timezone.now())
    made = (
        [study.lineup.provenance_id] if study.is_judging else list(study.corpora.values_list("provenance", flat=True))
    )
    study.delete()
    Provenance.objects.filter(id__in=made).delete()


def _refuse_while_building(study: Study) -> None:
    if study.project.jobs.filter(state__in=UNFINISHED, arguments__study=str(study.id)).exists():
        raise ClinSynthError("A corpus is being added to this study. Wait for that job, or cancel it.")
