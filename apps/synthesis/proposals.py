"""A run before its launch: what it would take and cost, and what to know first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from apps.budget.balances import Balance, balance_of
from apps.budget.core.costs import Cost, share_of_delta
from apps.corpora.models import Corpus, Protection
from apps.synthesis.core.engines import Engine
from apps.synthesis.core.plans import DEFAULT_DELTA, LEAST_DELTA, Plan
from apps.synthesis.core.preflight import Forecast, estimate
from apps.synthesis.sources import Selection, select
from apps.taggers import confined
from apps.taggers.core.settings import Setting


@dataclass(frozen=True, slots=True)
class Proposal:
    """`epsilon` is infinite for no privacy. With no `delta`, the run takes its share of what is left.

    `held_out` are the primary keys of real patients to leave out, so that the run can be measured on them.
    """

    source: Corpus
    engine: str
    epsilon: float
    delta: float | None = None
    label_field: str = ""
    label_values: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    sealed: bool = False
    held_out: frozenset[int] = field(default=frozenset(), repr=False)


@dataclass(frozen=True, slots=True)
class Outlook:
    plan: Plan
    sealed: bool
    selection: Selection
    forecast: Forecast
    balance: Balance

    @property
    def cost(self) -> Cost | None:
        return Cost(self.plan.epsilon, self.plan.delta) if self.plan.is_private else None

    @property
    def protection(self) -> Protection:
        return Protection.of(private=self.plan.is_private, sealed=self.sealed)

    @property
    def refusal(self) -> str | None:
        return self.balance.refusal(self.cost) if self.cost and not self.sealed else None

    @property
    def left_after(self) -> Cost | None:
        left = self.balance.left
        return left - self.cost if left and self.cost and not self.sealed else left


def outlook_of(proposal: Proposal) -> Outlook:
    """Raises for whatever can be known to be wrong without the model. It spends and reserves nothing."""
    project = proposal.source.project
    plan = Plan(
        proposal.engine,
        proposal.epsilon,
        DEFAULT_DELTA if proposal.delta is None else proposal.delta,
        proposal.label_field,
        proposal.label_values,
        project.language,
        proposal.settings,
    )
    runnable = located(plan)
    selection = select(proposal.source, plan, proposal.held_out)
    balance = balance_of(project, selection.payers)
    if proposal.delta is None and plan.is_private and not proposal.sealed:
        # An officer's generous total is no reason for one run to take a δ that would expose a patient.
        delta = min(max(share_of_delta(plan.epsilon, balance.left), LEAST_DELTA), DEFAULT_DELTA)
        plan, runnable = replace(plan, delta=delta), replace(runnable, delta=delta)
    return Outlook(plan, proposal.sealed, selection, estimate(runnable, selection.census), balance)


def offered(engine: Engine) -> list[Setting]:
    """The site takes no public notes to start from: calling a corpus public would be a way around the ledger."""
    return [setting for setting in engine.training if not setting.name.startswith("public_")]


def located(plan: Plan) -> Plan:
    """The plan for the engine itself. As for taggers, a model is a hub name or a folder under CLINSYNTH_MODELS."""
    if confined.MODEL not in plan.settings:
        return plan
    return replace(plan, settings=confined.located("transformer", plan.settings))
