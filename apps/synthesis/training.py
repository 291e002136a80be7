"""The job that trains a generator, and keeps the ledger in step with it."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.budget import services as ledger
from apps.budget.core.costs import as_spent
from apps.budget.models import Charge
from apps.corpora.models import Corpus, Protection, Provenance
from apps.jobs.models import Job
from apps.jobs.run import Run
from apps.synthesis import sources
from apps.synthesis.core import store
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.statement import Statement
from apps.synthesis.core.training import train
from apps.synthesis.models import TRAINING_VERSION, Generator
from apps.synthesis.proposals import located
from apps.taggers.confined import MODEL

TRAINED = Action("generator.train", "Trained a generator")

_OF_A_RELEASE = (
    "How the release was made. Its tagger may have learnt from these patients, and is taken as given. "
    "The run is charged to the real patients."
)


class _Meter:
    """Passes the run's spending to the ledger, and shows it in the job's progress."""

    def __init__(self, run: Run, charge: Charge) -> None:
        self._run, self._charge = run, charge

    def spend(self, epsilon: float, delta: float) -> None:
        with self._run.write():
            ledger.spend(self._charge, epsilon)
        self._charge.refresh_from_db()

    def progress(self, step: str, done: int = 0, total: int | None = None) -> None:
        if self._charge.epsilon:
            step = f"ε = {as_spent(self._charge.spent_epsilon)} of {as_spent(self._charge.epsilon)} spent · {step}"
        self._run.progress(step, done, total)


def work_folder(job: Job) -> Path:
    """Beside the job's own folder, which each new attempt empties."""
    return job.folder.with_name(f"{job.id}-work")


def train_generator(run: Run) -> None:
    generator = Generator.objects.select_related("source", "charge").get(id=run.arguments["generator"])
    charge, meter, plan = generator.charge, _Meter(run, generator.charge), located(generator.plan)
    _honour_opt_outs(run, generator)
    folder = run.job.attempt_folder / "generator"
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    trained = train(
        plan,
        sources.read(generator, meter.progress),
        folder,
        work=work_folder(run.job),
        progress=meter.progress,
        spend=meter.spend,
        spent=charge.spent_epsilon,
    )
    generator.stated = _for_the_site(trained.statement, generator, plan).as_dict()
    generator.path = str(folder.relative_to(settings.HOME))
    generator.fingerprint = hashlib.sha256((folder / store.MANIFEST).read_bytes()).hexdigest()
    generator.source.fingerprint = run.arguments["source_fingerprint"]
    summary = f"Trained on {counted(generator.note_count, 'note')} of {counted(charge.patient_count, 'patient')}."
    if charge.protection == Protection.PRIVATE:
        summary += f" It cost ε = {plan.epsilon:g} and δ = {plan.delta:g}."
    link = generator.get_absolute_url()
    with run.finish(summary=summary, link=link, notices=generator.warnings, generator=str(generator.id)):
        # The accountant may have found a little less. The ledger counts what the statement says.
        ledger.spend(charge, plan.epsilon)
        ledger.settle(charge)
        generator.provenance = Provenance.record(
            run.job, "generator", TRAINING_VERSION, inputs=[generator.source], settings=generator.planned
        )
        generator.save()
        TRAINED.record(actor=run.actor, project=run.project, target=generator, protection=charge.protection)


def close_run(job: Job) -> None:
    """However the job ended. What a run that failed had stored is never used, and it keeps its cost all the same."""
    shutil.rmtree(work_folder(job), ignore_errors=True)
    ledger.settle(Charge.objects.get(job=job))


def _honour_opt_outs(run: Run, generator: Generator) -> None:
    """Those who opted out while the job waited are left out. Once it has begun, what it has stored holds them."""
    if not (unwilling := sources.opted_out_since(generator)):
        return
    if work_folder(run.job).exists() or generator.charge.spent_epsilon:
        raise ClinSynthError(
            f"The run cannot resume: {counted(len(unwilling), 'patient')} opted out after it began. Start a new run."
        )
    with run.write():
        ledger.excuse(generator.charge, unwilling)
        generator.opted_out += len(unwilling)
        generator.note_count = generator.training_notes().count()
        generator.save(update_fields=["opted_out", "note_count"])


def _for_the_site(statement: Statement, generator: Generator, plan: Plan) -> Statement:
    """With no path of the server's, and with what only the site knows."""
    folder, name = plan.settings.get(MODEL, ""), generator.plan.settings.get(MODEL, "")
    outside = [line.replace(folder, name) for line in statement.outside]
    if generator.source.origin == Corpus.Origin.RELEASED:
        outside.append(_OF_A_RELEASE)
    return replace(statement, outside=outside)
