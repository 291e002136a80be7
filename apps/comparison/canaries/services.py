"""Starting a grid or an audit. Each is entered in the ledger as sealed, which costs no budget."""

from dataclasses import dataclass
from uuid import UUID, uuid4, uuid5

from django.db import IntegrityError

from apps.accounts.models import User
from apps.budget.models import Charge
from apps.budget.services import reserve
from apps.comparison.core.audit import Audit
from apps.comparison.core.canaries.design import Design
from apps.comparison.core.canaries.forecast import Forecast, forecast_audit, forecast_grid
from apps.comparison.models.canaries import Trial
from apps.corpora.models import Corpus
from apps.jobs.models import Job
from apps.jobs.services import start_job
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.proposals import located
from apps.synthesis.sources import Selection, select

RUN_TRIAL = "run-trial"


@dataclass(frozen=True, slots=True)
class Outlook:
    """A trial before its launch."""

    source: Corpus
    design: Design | Audit
    selection: Selection
    forecast: Forecast


def outlook_of(source: Corpus, design: Design | Audit) -> Outlook:
    """Raises for whatever can be known to be wrong without reading a note."""
    plan, selection = located(design.plan), select(source, design.plan)
    if isinstance(design, Audit):
        return Outlook(source, design, selection, forecast_audit(design, plan, selection.census))
    return Outlook(source, design, selection, forecast_grid(design, plan, selection.census))


def start_trial(*, actor: User, outlook: Outlook, name: str = "", key: str = "") -> Trial:
    """The same request under the same `key` gives the first one's trial, so a double click does not run it twice."""
    trial_id = uuid5(outlook.source.id, repr((key, outlook.design.as_dict(), name))) if key else uuid4()
    made = Trial.objects.filter(id=trial_id)
    try:
        if not made.exists():
            _launch(actor, outlook, name, trial_id)
    except IntegrityError:
        if not made.exists():  # Or else its twin got there first.
            raise
    return made.get()


def _launch(actor: User, outlook: Outlook, name: str, trial_id: UUID) -> None:
    source, design, project = outlook.source, outlook.design, outlook.source.project
    kind = Trial.Kind.AUDIT if isinstance(design, Audit) else Trial.Kind.GRID
    what = f"Audit of ε = {design.plan.epsilon:g}" if kind == Trial.Kind.AUDIT else kind.label
    name = (name or f"{what}: {ENGINES[design.plan.engine].title} on {source.name}")[:200]

    def launch(_: Charge) -> Job:
        job = start_job(actor=actor, project=project, kind=RUN_TRIAL, title=name, trial=str(trial_id))
        project.trials.create(
            id=trial_id,
            job=job,
            kind=kind,
            name=name,
            source=source,
            source_name=source.name[:200],
            source_fingerprint=source.fingerprint,
            last_note=outlook.selection.last_note,
            designed=design.as_dict(),
            runs=outlook.forecast.runs,
            seconds=outlook.forecast.seconds,
            created_by=actor,
        )
        return job

    payers = outlook.selection.payers
    reserve(
        actor=actor,
        project=project,
        name=name,
        source_name=source.name,
        payers=payers,
        cost=None,
        sealed=True,
        launch=launch,
    )
