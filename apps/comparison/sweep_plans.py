"""A sweep before its launch: its runs, and what they would take and cost together."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from apps.base.core.errors import ClinSynthError
from apps.budget.core.costs import Cost, as_left, as_spent
from apps.comparison.core.labels import one_sided
from apps.comparison.core.options import FEWEST_NOTES, Options
from apps.comparison.freshness import Present
from apps.comparison.services import MOST_CORPORA, MOST_NOTES, Terms
from apps.comparison.splitting import USUAL_SHARE, Split, split_of
from apps.corpora.models import Corpus
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.proposals import Outlook, Proposal, outlook_of
from apps.taggers.core.settings import SettingError

USUAL_COUNT = 500
# Of the quick measures, on one core: at any size, for each sampled note, and for each note that is checked for copies.
_SECONDS, _SECONDS_A_SAMPLED_NOTE, _SECONDS_A_NOTE = 5, 0.045, 0.001


@dataclass(frozen=True, slots=True)
class SweepPlan:
    """`sources` are one imported corpus, its releases, or both. `settings` are by engine."""

    sources: Sequence[Corpus]
    engines: Sequence[str]
    epsilons: Sequence[float]
    count: int = USUAL_COUNT
    holdout: Corpus | None = None
    held_out_share: float = USUAL_SHARE
    label_field: str = ""
    label_values: Sequence[str] = ()
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    sealed: bool = False


@dataclass(frozen=True, slots=True)
class PlannedRun:
    name: str
    proposal: Proposal
    outlook: Outlook
    seconds: float  # To train, write and measure.

    @property
    def cost(self) -> Cost | None:
        return None if self.proposal.sealed else self.outlook.cost


@dataclass(frozen=True, slots=True)
class SweepOutlook:
    terms: Terms
    split: Split
    runs: list[PlannedRun]
    warnings: list[str]

    @property
    def cost(self) -> Cost:
        return sum((run.cost for run in self.runs if run.cost), Cost())

    @property
    def held_out_patients(self) -> int:
        return len(self.split.patients)

    @property
    def seconds(self) -> float:
        return sum(run.seconds for run in self.runs)

    @property
    def left(self) -> Cost | None:
        """For the patients who have least."""
        own = [run.outlook.balance.left for run in self.runs if run.outlook.balance.left]
        return Cost(min(one.epsilon for one in own), min(one.delta for one in own)) if own else None

    @property
    def left_after(self) -> Cost | None:
        return self.left - self.cost if self.left else None

    @property
    def refusal(self) -> str | None:
        cost, left = self.cost, self.left
        if left is None or cost.fits(left):
            return None
        return (
            f"This sweep is past the privacy budget: its runs need ε = {as_spent(cost.epsilon)} together, and "
            f"ε = {as_left(left.epsilon)} and δ = {as_left(left.delta)} are left. "
            "Ask for fewer runs or smaller ε, or seal the sweep, which costs nothing."
        )


def outlook_of_sweep(plan: SweepPlan) -> SweepOutlook:
    """Raises for whatever would spoil the comparison, while nothing is spent yet."""
    if not FEWEST_NOTES <= plan.count <= MOST_NOTES:
        raise SettingError(f"Each generator writes from {FEWEST_NOTES} to {MOST_NOTES:,} notes.", "count")
    cells = list(_cells(plan))
    real = _originals(plan.sources)
    split = split_of(real, plan.holdout, plan.held_out_share)
    if not split.holdout:
        raise ClinSynthError(
            f"Too few notes would be held out: this takes at least {FEWEST_NOTES} that differ from the training notes. "
            "Hold out a larger share, or another corpus."
        )
    sampled = min(plan.count, len(split.real), Options().most_notes)
    measuring = _SECONDS + _SECONDS_A_SAMPLED_NOTE * sampled + _SECONDS_A_NOTE * (plan.count + len(split.real))
    runs = []
    for source, engine, epsilon in cells:
        given = (plan.label_field, plan.label_values, plan.settings.get(engine, {}), plan.sealed)
        proposal = Proposal(source, engine, epsilon, None, *given, held_out=split.patients)
        try:
            outlook = outlook_of(proposal)
        except SettingError as error:
            name = {"epsilon": "epsilons", "label_field": "label_field", "label_values": "label_values"}.get(error.name)
            raise SettingError(str(error), name or f"{engine}.{error.name}") from None
        guarantee = f"ε = {epsilon:g}" if math.isfinite(epsilon) else "no privacy"
        guarantee += " for each note" if outlook.plan.is_noised and not outlook.plan.is_private else ""
        name = f"{ENGINES[engine].title}, {guarantee}" + (f", from {source.name[:100]}" if source != real else "")
        seconds = outlook.forecast.seconds + plan.count * outlook.forecast.seconds_per_note + measuring
        # With the δ that is shown, which would otherwise shift as the earlier runs take theirs.
        runs.append(PlannedRun(name, replace(proposal, delta=outlook.plan.delta), outlook, seconds))
    terms = Terms(real, plan.holdout, plan.held_out_share, options=Options(label_field=plan.label_field))
    warnings = [*_warnings(plan, split), *(one for run in runs for one in _of_run(run))]
    return SweepOutlook(terms, split, sorted(runs, key=lambda run: run.seconds), list(dict.fromkeys(warnings)))


def _cells(plan: SweepPlan) -> Iterator[tuple[Corpus, str, float]]:
    for name, chosen in {"sources": plan.sources, "engines": plan.engines, "epsilons": plan.epsilons}.items():
        if not chosen:
            raise SettingError("Choose at least one.", name)
    if unknown := sorted({*plan.engines, *plan.settings} - ENGINES.keys()):
        raise SettingError(f"There is no engine named {unknown[0][:40]!r}.", "engines")
    cells = [
        (source, engine, epsilon)
        for source in dict.fromkeys(plan.sources)
        for engine in dict.fromkeys(plan.engines)
        for epsilon in (sorted(set(plan.epsilons)) if ENGINES[engine].can_be_private else [math.inf])
    ]
    if len(cells) > MOST_CORPORA:
        raise ClinSynthError(f"A sweep takes at most {MOST_CORPORA} runs, and this has {len(cells):,}.")
    yield from cells


def _originals(sources: Sequence[Corpus]) -> Corpus:
    present = Present(sources[0].project)
    found = {present.originals_of(source.id) for source in sources}
    if len(found) > 1:
        raise SettingError(
            "Choose one corpus, its releases, or both, so that all learn from the same notes.", "sources"
        )
    return present.corpora[found.pop()]


def _warnings(plan: SweepPlan, split: Split) -> Iterator[str]:
    if not plan.label_field:
        yield "With no label, no classifier can be tested, and utility goes by MAUVE."
    elif missing := one_sided(split.real, split.holdout, plan.label_field):
        yield (
            f"The training or the held-out notes lack the label {', '.join(missing[:5])}, so classifiers will get no "
            "figure for any set of labels that holds it. Hold out more patients."
        )


def _of_run(run: PlannedRun) -> Iterator[str]:
    for warning in run.outlook.forecast.warnings:
        yield warning.replace("This run is not private. Its output", "Some runs are not private. Their output")
