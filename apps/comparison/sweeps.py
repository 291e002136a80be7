"""Launching a sweep, and taking each of its runs from training through writing to measuring.

No job waits for another. When one ends, its run takes the next step, so a restart loses nothing.
"""

from uuid import UUID, uuid4, uuid5

from django.db import IntegrityError, transaction
from django.db.models import Q

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.budget.services import REFUSED, OverBudget
from apps.comparison import services
from apps.comparison.core.groups import QUICK
from apps.comparison.models import Comparison, Sweep, SweepRun
from apps.comparison.sweep_plans import SweepOutlook, SweepPlan, outlook_of_sweep
from apps.corpora.models import Corpus
from apps.jobs.kinds import follower
from apps.jobs.models import UNFINISHED, Job, State
from apps.jobs.services import cancel_job
from apps.synthesis.services import TRAIN, WRITE_PROSE, WRITE_TERMS, start_generator, start_writing

LAUNCHED = Action("sweep.launch", "Launched a sweep of generators")
STOPPED = Action("sweep.stop", "Stopped a sweep")
RESUMED = Action("sweep.resume", "Carried on with a sweep")


def start_sweep(*, actor: User, plan: SweepPlan, name: str = "", key: str = "") -> Comparison:
    """Reserve the budget of every run, or of none. The same request under the same `key` starts no second sweep."""
    comparison_id = _id_of(actor, plan, name, key)
    made = Comparison.objects.filter(id=comparison_id)
    if made.exists():
        return made.get()
    outlook = outlook_of_sweep(plan)
    try:
        if outlook.refusal:
            raise OverBudget(outlook.refusal)
        with transaction.atomic():
            sizes = [plan.count, len(outlook.split.real)]
            name = name or f"{'Sealed sweep' if plan.sealed else 'Sweep'} on {outlook.terms.real.name}"
            _launch(actor, services.create(actor, outlook.terms, name, sizes, id=comparison_id), plan, outlook)
    except (IntegrityError, OverBudget) as error:
        if not made.exists():  # Or else its twin got there first.
            if isinstance(error, OverBudget):
                project, cost = outlook.terms.real.project, outlook.cost
                REFUSED.record(actor=actor, project=project, epsilon=repr(cost.epsilon), delta=repr(cost.delta))
            raise
    return made.get()


def launched(*, actor: User, plan: SweepPlan, name: str, key: str) -> Comparison | None:
    """The sweep that this very request has started already."""
    return Comparison.objects.filter(id=_id_of(actor, plan, name, key)).first()


def _id_of(actor: User, plan: SweepPlan, name: str, key: str) -> UUID:
    return uuid5(actor.id, repr((key, plan, name))) if key else uuid4()


def _launch(actor: User, comparison: Comparison, plan: SweepPlan, outlook: SweepOutlook) -> None:
    sweep = Sweep.objects.create(comparison=comparison, count=plan.count, sealed=plan.sealed)
    for position, run in enumerate(outlook.runs):
        generator = start_generator(actor=actor, proposal=run.proposal, name=f"{run.name} ({comparison.name})")
        sweep.runs.create(position=position, name=run.name, generator=generator)
    LAUNCHED.record(actor=actor, project=comparison.project, target=sweep, runs=len(outlook.runs), sealed=plan.sealed)


@follower
def follow_sweeps(job: Job) -> None:
    if job.kind in (TRAIN, WRITE_TERMS, WRITE_PROSE) and job.state == State.SUCCEEDED:
        for run in SweepRun.objects.filter(Q(generator__charge__job=job) | Q(writing=job)):
            with transaction.atomic():
                if not (sweep := _locked(run.sweep)).stopped:
                    _advance(sweep, sweep.in_order().get(id=run.id), job.created_by)


@transaction.atomic
def stop_sweep(*, actor: User, sweep: Sweep) -> None:
    """A run keeps what it has spent, and the rest of its budget is free again."""
    sweep = _locked(sweep)
    sweep.stopped = True
    sweep.save(update_fields=["stopped"])
    latest = [run.job.id for run in sweep.in_order() if run.job]
    for job in Job.objects.select_for_update().filter(id__in=latest, state__in=UNFINISHED):
        cancel_job(actor=actor, job=job)
    STOPPED.record(actor=actor, project=sweep.comparison.project, target=sweep)


@transaction.atomic
def resume_sweep(*, actor: User, sweep: Sweep) -> None:
    """Write and measure for the generators that are trained. None is trained again, since that would cost again."""
    sweep = _locked(sweep)
    if not (runs := [run for run in sweep.in_order() if run.can_carry_on]):
        raise ClinSynthError("No trained generator is waiting. A run whose training did not finish needs a new sweep.")
    sweep.stopped = False
    sweep.save(update_fields=["stopped"])
    for run in runs:
        run.writing, run.measuring = run.writing if _written(run) else None, None
        _advance(sweep, run, actor)
    RESUMED.record(actor=actor, project=sweep.comparison.project, target=sweep)


def _advance(sweep: Sweep, run: SweepRun, actor: User) -> None:
    """Safe to repeat."""
    run.refusal = ""
    try:
        if run.generator and not run.writing:
            run.writing = start_writing(actor=actor, generator=run.generator, count=sweep.count, name=run.name)
        elif not run.measuring and (corpus := _written(run)):
            services.enter(sweep.comparison, [corpus])
            # The grid across the corpora waits for the last of them.
            is_last = not any(one.is_running and not one.measuring for one in sweep.in_order().exclude(id=run.id))
            groups = services.AT_FIRST if is_last else QUICK
            (run.measuring,) = services.start_measuring(actor=actor, comparison=sweep.comparison, groups=groups)
    except ClinSynthError as error:
        run.refusal = str(error)
    run.save()


def _written(run: SweepRun) -> Corpus | None:
    return Corpus.objects.filter(job=run.writing).first() if run.writing else None


def _locked(sweep: Sweep) -> Sweep:
    return Sweep.objects.select_for_update(no_key=True).get(id=sweep.id)
