"""What can be said of a run before it spends anything."""

from collections.abc import Iterable
from dataclasses import dataclass

from apps.corpora.core.notes import Note
from apps.synthesis.core.cohort import Census, gather
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.statement import guarantee_warnings


@dataclass(frozen=True, slots=True)
class Forecast:
    """Times are rough, and for this machine. `warnings` are whole sentences, to show before the launch."""

    seconds: float
    seconds_per_note: float
    memory_bytes: int
    least_patients: int
    has_too_few_patients: bool
    warnings: tuple[str, ...]


def estimate(plan: Plan, census: Census) -> Forecast:
    """Quick enough for a page: it reads no notes, imports no torch and downloads nothing."""
    cost = ENGINES[plan.engine].module.cost(plan, census)
    has_too_few = plan.is_noised and census.patients < cost.least_patients
    warnings = list(guarantee_warnings(plan, census))
    if plan.is_private and not census.notes_without_patient and census.patients == census.notes > 1:
        # An exact fact of the notes, so it stays out of the statement, which travels with the output.
        warnings.append(
            "No two notes share a patient id. If these are really ids of notes or visits, "
            "a person with several notes is not protected at the stated ε."
        )
    if has_too_few:
        warnings.append(
            f"Too few patients: at ε = {plan.epsilon:g} the {plan.engine} engine needs about {cost.least_patients:,} "
            f"to give anything useful, and there are {census.patients:,}. "
            f"Use more patients{', fewer label values' if plan.label_field else ''} or a larger ε."
        )
    if census.notes_without_label:
        warnings.append(f"Notes with no {plan.label_field}, which teach no label: {census.notes_without_label:,}.")
    if not plan.is_private:
        warnings.append("This run is not private. Its output must be guarded like the original notes.")
    return Forecast(
        cost.seconds, cost.seconds_per_note, cost.memory_bytes, cost.least_patients, has_too_few, tuple(warnings)
    )


def survey(plan: Plan, notes: Iterable[Note], public_texts: Iterable[str] = ()) -> Census:
    """Count the notes, and raise for an empty corpus or a label value outside the list. It imports no torch."""
    return gather(notes, plan, public_texts).census
