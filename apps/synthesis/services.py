import shutil
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID, uuid4, uuid5

from django.db import IntegrityError, transaction

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.budget.models import Charge
from apps.budget.services import OverBudget, reserve, settle
from apps.jobs.models import UNFINISHED, Job
from apps.jobs.services import start_job
from apps.synthesis.models import Generator
from apps.synthesis.proposals import Outlook, Proposal, outlook_of
from apps.synthesis.sources import opted_out_since
from apps.taggers.core.settings import Setting, SettingError, resolve

DELETED = Action("generator.delete", "Deleted a generator")

TRAIN, WRITE_TERMS, WRITE_PROSE = "train-generator", "write-terms", "write-prose"
MOST_NOTES = 1_000_000


def start_generator(*, actor: User, proposal: Proposal, name: str = "", key: str = "") -> Generator:
    """Reserve the run's share of the budget and queue its job, in one transaction.

    The same request under the same `key` gives the first one's run, so a double click or a retry does not pay twice.
    """
    generator_id = uuid5(proposal.source.id, repr((key, proposal, name))) if key else uuid4()
    made = Generator.objects.filter(id=generator_id)
    try:
        if not made.exists():
            _launch(actor, proposal, name, generator_id)
    except (IntegrityError, OverBudget):
        if not made.exists():  # Or else its twin got there first.
            raise
    return made.get()


def _launch(actor: User, proposal: Proposal, name: str, generator_id: UUID) -> None:
    source, outlook = proposal.source, outlook_of(proposal)
    selection, forecast = outlook.selection, outlook.forecast
    generator = Generator(
        id=generator_id,
        project=source.project,
        source=source,
        planned=outlook.plan.as_dict(),
        last_note=selection.last_note,
        note_count=selection.census.notes,
        opted_out=selection.opted_out,
        warnings=list(forecast.warnings),
        seconds=forecast.seconds,
        seconds_per_note=forecast.seconds_per_note,
        created_by=actor,
    )
    generator.name = (name or f"{generator.engine.title} on {source.name[:140]}, {_guarantee(outlook)}")[:200]

    def launch(charge: Charge) -> Job:
        generator.charge = charge
        generator.save(force_insert=True)
        given = {"generator": str(generator.id), "source_fingerprint": source.fingerprint}
        return start_job(actor=actor, project=source.project, kind=TRAIN, title=f"Train {generator.name}", **given)

    reserve(
        actor=actor,
        project=source.project,
        name=generator.name,
        source_name=source.name,
        payers=selection.payers,
        cost=outlook.cost,
        sealed=proposal.sealed,
        launch=launch,
    )


def sampling_of(generator: Generator) -> list[Setting]:
    """The settings that may differ each time that it writes, with its own values as their defaults."""
    return [replace(one, default=generator.plan.settings[one.name]) for one in generator.engine.sampling]


def why_not_write(generator: Generator) -> str | None:
    if not generator.is_ready:
        return "This generator has not finished its training."
    if not generator.plan.is_private and (count := len(opted_out_since(generator))):
        return (
            f"It writes no more notes: {counted(count, 'patient')} opted out after it was trained, and with no "
            "guarantee it may repeat their notes. Train another."
        )
    return None


@transaction.atomic
def start_writing(
    *,
    actor: User,
    generator: Generator,
    count: int,
    name: str = "",
    label: str = "",
    hips: bool = False,
    sampling: Mapping[str, Any] | None = None,
) -> Job:
    """A new synthetic corpus. It reads no real note, so it is not charged."""
    if reason := why_not_write(generator):
        raise ClinSynthError(reason)
    if not 1 <= count <= MOST_NOTES:
        raise SettingError(f"a corpus takes from 1 to {MOST_NOTES:,} notes; for more, write another", "count")
    if label and label not in generator.plan.label_values:
        raise SettingError("the label is not one of the generator's public values", "label")
    name = (name or f"Synthetic notes {generator.published().count() + 1} from {generator.name}")[:200]
    return start_job(
        actor=actor,
        project=generator.project,
        kind=WRITE_PROSE if generator.engine.is_readable else WRITE_TERMS,
        title=f"Write {name}",
        generator=str(generator.id),
        name=name,
        count=count,
        label=label,
        hips=hips,
        sampling=resolve(sampling_of(generator), sampling or {}),
    )


@transaction.atomic
def delete_generator(*, actor: User, generator: Generator) -> None:
    """Its line in the ledger stays, with its cost and its patients."""
    if generator.project.jobs.filter(state__in=UNFINISHED, arguments__generator=str(generator.id)).exists():
        raise ClinSynthError("A job is still using this generator. Wait for it, or cancel it.")
    if generator.outputs.exists():
        raise ClinSynthError("Delete its synthetic corpora first: their privacy statement is this generator's.")
    settle(generator.charge)
    DELETED.record(actor=actor, project=generator.project, target=generator)
    generator.delete()
    if generator.provenance:
        generator.provenance.delete()
    transaction.on_commit(partial(shutil.rmtree, generator.job.folder, ignore_errors=True))


def _guarantee(outlook: Outlook) -> str:
    if outlook.sealed:
        return f"sealed at ε = {outlook.plan.epsilon:g}" if outlook.cost else "sealed and not private"
    return f"ε = {outlook.plan.epsilon:g}" if outlook.cost else "not private"
