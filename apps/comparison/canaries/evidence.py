"""What the grids and audits say of a generator, for those who judge its notes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.urls import reverse

from apps.comparison.canaries import summaries
from apps.comparison.core.canaries import reading
from apps.comparison.core.canaries.design import Arrangement
from apps.comparison.models.canaries import Trial
from apps.stats.intervals import clopper_pearson_upper
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.plans import Plan
from apps.synthesis.models import Generator


@dataclass(frozen=True, slots=True)
class Finding:
    """`flagged` says that it found harm. A name that someone typed stands in curly quotes.

    For canaries, `value` is the share of written notes that tie one patient's planted name to the condition, at the
    generator's unit and ε (or a smaller ε that it came back at), and `upper` is its 95% bound. For an audit, `value`
    is the lower bound on ε.
    """

    state: Literal["measured", "running", "stale"]
    on_this_data: bool
    value: float | None
    flagged: bool
    sentence: str
    cautions: tuple[str, ...]
    link: str
    made_at: datetime
    upper: float | None = None


@dataclass(frozen=True, slots=True)
class Evidence:
    """Of each kind, the worst that bears on the generator. The links start another with its settings."""

    canaries: Finding | None
    audit: Finding | None
    canaries_link: str
    audit_link: str


def evidence_of(generator: Generator) -> Evidence:
    return evidence_of_all([generator])[generator.id]


def evidence_of_all(generators: Iterable[Generator]) -> dict[UUID, Evidence]:
    """In one query."""
    generators = list(generators)
    trials = list(
        Trial.objects.filter(project__in={one.project_id for one in generators}).select_related("job", "source")
    )
    return {one.id: _evidence(one, [trial for trial in trials if _bears_on(trial, one)]) for one in generators}


def _evidence(generator: Generator, trials: Sequence[Trial]) -> Evidence:
    grids = (_of_grid(trial, generator) for trial in trials if trial.is_grid)
    audits = (_of_audit(trial, generator) for trial in trials if not trial.is_grid)
    links = (
        f"{reverse(f'comparison:new-{kind}', args=[generator.project_id])}?generator={generator.id}"
        for kind in ("grid", "audit")
    )
    return Evidence(_worst(grids), _worst(audits), *links)


def _bears_on(trial: Trial, generator: Generator) -> bool:
    return trial.project_id == generator.project_id and trial.plan.engine == generator.plan.engine


def _can_clear(trial: Trial, plan: Plan) -> bool:
    """Trained the same way. A trial at a larger δ had less noise, so what stayed hidden there does at a smaller one."""
    return _training(trial.plan) == _training(plan) and (trial.plan.delta >= plan.delta or not plan.is_noised)


def _training(plan: Plan) -> Mapping[str, Any]:
    names = (setting.name for setting in ENGINES[plan.engine].training if setting.name != "unit")
    return {"engine": plan.engine, **{name: plan.settings[name] for name in names}}


def _of_grid(trial: Trial, generator: Generator) -> Finding | None:
    """A canary that came back through more noise counts too."""
    plan = generator.plan
    arrangement = Arrangement.PER_NOTE if plan.unit == "note" else Arrangement.PER_PATIENT
    if _training(trial.plan) != _training(plan) or arrangement not in trial.design.arrangements:
        return None
    is_alike = plan.epsilon in trial.design.epsilons and _can_clear(trial, plan)
    planted = [
        cell
        for cell in trial.cells
        if cell.spot.count
        and cell.spot.epsilon <= plan.epsilon
        and ((is_alike and cell.spot.epsilon == plan.epsilon) or cell.came_back)
    ]
    if not (cells := [cell for cell in planted if cell.spot.arrangement == arrangement]):
        return _pending(trial, generator) if is_alike else None
    worst = max((cell.outcome for cell in cells), key=lambda outcome: outcome.both)
    said = f"The canary was in up to {max(cell.spot.count for cell in cells):,} notes of one patient."
    found = _finding(trial, generator, worst.both / worst.written, f"{said} {reading.finding(cells)}")
    cautions = (*reading.learnt_unwritten(cells, trial.cells), *found.cautions)
    if spread := [cell for cell in planted if cell.spot.arrangement == Arrangement.SPREAD and cell.outcome.both]:
        cautions += (f"Spread over many patients, no unit protects it. {reading.finding(spread)}",)
    flagged = any(cell.came_back for cell in cells)
    return replace(found, flagged=flagged, cautions=cautions, upper=clopper_pearson_upper(worst.both, worst.written))


def _of_audit(trial: Trial, generator: Generator) -> Finding | None:
    """A claim refuted at any ε, δ and settings shows a fault in the engine. One that held speaks only for its own."""
    is_alike = math.isclose(trial.plan.epsilon, generator.plan.epsilon) and _can_clear(trial, generator.plan)
    if not generator.plan.is_private or not (trial.flagged or is_alike):
        return None
    if trial.claimed is None:
        return _pending(trial, generator)
    return replace(_finding(trial, generator, trial.claimed.bound, summaries.sentence(trial)), flagged=trial.flagged)


def _pending(trial: Trial, generator: Generator) -> Finding | None:
    return None if trial.job.is_finished else _finding(trial, generator, None, "It is under way.")


def _finding(trial: Trial, generator: Generator, value: float | None, sentence: str) -> Finding:
    on_this_data = trial.source_id == generator.source_id
    cautions = [*trial.staleness, *summaries.cautions(trial)]
    if not on_this_data:
        cautions.append(f"It was made on “{trial.source_name}”, not on this generator's notes.")
    if _training(trial.plan) != _training(generator.plan):
        cautions.append("It was made with other settings of this engine.")
    if trial.note_count and trial.note_count < generator.note_count:
        cautions.append(
            f"Its runs learnt from {trial.note_count:,} notes, and the generator from {generator.note_count:,}."
        )
    # One that was cancelled may lack its worst cell, so it can count against a generator but not for it.
    is_whole = trial.provenance_id is not None and not trial.staleness
    state: Literal["measured", "running", "stale"] = (
        "running" if not trial.job.is_finished else "measured" if is_whole else "stale"
    )
    link = trial.get_absolute_url()
    return Finding(state, on_this_data, value, False, sentence, tuple(cautions), link, trial.created_at)


def _worst(findings: Iterable[Finding | None]) -> Finding | None:
    """Harm first, and on its own notes before others', so that nothing buries it; then what is most trusted."""

    def weight(one: Finding) -> tuple[object, ...]:
        harm = one.flagged, one.flagged and one.on_this_data
        return *harm, one.state == "measured", one.on_this_data, one.value or 0.0, one.made_at

    return max(filter(None, findings), key=weight, default=None)
