"""The job that runs a grid or an audit. Each run's figures are kept as it ends, so a restart repeats none."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path

from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.budget import services as ledger
from apps.budget.models import Charge
from apps.comparison.canaries import sources, summaries
from apps.comparison.canaries.services import RUN_TRIAL
from apps.comparison.core.audit import run_audit
from apps.comparison.core.canaries import reading
from apps.comparison.core.canaries.grid import run_grid, within
from apps.comparison.models.canaries import Trial
from apps.corpora.models import Provenance
from apps.jobs.kinds import job_kind
from apps.jobs.run import Run
from apps.synthesis.proposals import located
from apps.synthesis.training import close_run, work_folder

MEASURED = Action("trial.run", "Ran a canary grid or an audit of ε")


@job_kind(RUN_TRIAL, training=True, resumes=True, attempts=5, tidy=close_run)
def run_trial(run: Run) -> None:
    trial = Trial.objects.select_related("source__project", "job").get(id=run.arguments["trial"])
    run.progress("Reading the notes")
    drawn = sources.draw(trial, trial.design.notes if trial.is_grid else trial.audit.notes)
    _fix_notes(run, trial, drawn)
    work = work_folder(run.job)
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    for outcomes in (_cells if trial.is_grid else _guessings)(run, trial, drawn, work):
        trial.outcomes |= outcomes
        with run.write():
            trial.save(update_fields=["outcomes"])
    assert trial.source is not None
    trial.source.fingerprint = trial.source_fingerprint
    with run.finish(summary=summaries.sentence(trial), link=trial.get_absolute_url(), trial=str(trial.id)):
        trial.provenance = Provenance.record(
            run.job, f"canary-{trial.kind}", trial.version, inputs=[trial.source], settings=trial.designed
        )
        trial.save(update_fields=["provenance"])
        MEASURED.record(actor=run.actor, project=run.project, target=trial, kind=trial.kind, flagged=trial.flagged)


def _fix_notes(run: Run, trial: Trial, drawn: sources.Drawn) -> None:
    """Every run must learn from the same notes. The ledger keeps only the patients who are read."""
    if trial.basis and trial.basis != drawn.basis:
        raise ClinSynthError(
            "It cannot resume: a patient opted out, or a note was erased, after it began. Start another."
        )
    trial.basis, trial.note_count = drawn.basis, len(drawn.real)
    charge = Charge.objects.get(job=run.job)
    with run.write():
        ledger.excuse(charge, set(charge.charged.values_list("patient", flat=True)) - drawn.patients)
        trial.save(update_fields=["basis", "note_count"])


def _cells(run: Run, trial: Trial, drawn: sources.Drawn, work: Path) -> Iterator[Mapping[str, object]]:
    design = replace(trial.design, plan=located(trial.plan))
    for spots, outcome in run_grid(design, drawn.real, drawn.holdout, work, trial.outcomes, run.progress):
        yield reading.keep(spots, outcome)


def _guessings(run: Run, trial: Trial, drawn: sources.Drawn, work: Path) -> Iterator[Mapping[str, object]]:
    audit = replace(trial.audit, plan=located(trial.plan))
    for number, name in enumerate(audit.plans, 1):
        if name not in trial.outcomes:
            progress = within(run.progress, number, len(audit.plans))
            # The job's id is random, and no user can choose it.
            yield {name: asdict(run_audit(audit, name, drawn.real, work, run.job.id.int, progress))}
