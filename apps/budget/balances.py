"""What has been spent and what is left, worked out from the charges each time."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Case, F, QuerySet, Sum, When

from apps.budget.core.costs import Cost, as_left, as_spent
from apps.budget.models import Charge, ChargedPatient, Limit
from apps.corpora.models import Protection
from apps.projects.models import Project


@dataclass(frozen=True, slots=True)
class Payers:
    """The patients of a run, by primary key. Notes with no patient id may be about anyone, so then everyone pays."""

    ids: Collection[int]
    unidentified: bool


@dataclass(frozen=True, slots=True)
class Balance:
    limit: Limit | None
    used: Cost  # Spent, or held by runs that have not ended.

    @property
    def left(self) -> Cost | None:
        return self.limit.total - self.used if self.limit else None

    @property
    def is_exhausted(self) -> bool:
        return self.left is not None and not (self.left.epsilon and self.left.delta)

    def refusal(self, cost: Cost) -> str | None:
        if self.limit is None or self.left is None or (self.used + cost).fits(self.limit.total):
            return None
        whose = "some of these patients have" if self.limit.by_patient else "the project has"
        return (
            f"This run is past the privacy budget: it needs ε = {as_spent(cost.epsilon)} and δ = "
            f"{as_spent(cost.delta)}, and {whose} ε = {as_left(self.left.epsilon)} and δ = {as_left(self.left.delta)} "
            "left. Ask for less, seal the run, or ask the privacy officer for a higher total."
        )


def balance_of(project: Project, payers: Payers | None = None) -> Balance:
    """As the limit counts it. By patient, that is the worst case among `payers`, or else among all patients."""
    limit = project.budget_limits.select_related("set_by").first()
    if limit is None or not limit.by_patient:
        return Balance(limit, total_of(_counting(project)))
    everyone, own = _accounts(project)
    costs = own.values() if payers is None or payers.unidentified else [own[one] for one in payers.ids if one in own]
    worst = Cost(max((one.epsilon for one in costs), default=0), max((one.delta for one in costs), default=0))
    return Balance(limit, everyone + worst)


def total_of(charges: QuerySet[Charge]) -> Cost:
    return sum((charge.counted for charge in charges), Cost())


def cost_to(project: Project, patient_id: int) -> Cost:
    everyone, own = _accounts(project, patient=patient_id)
    return everyone + own.get(patient_id, Cost())


def patients_by_cost(project: Project) -> list[tuple[Cost, int]]:
    """Each sum that some patient with an id has reached, the highest first, with the number of such patients."""
    everyone, own = _accounts(project)
    tally: Counter[Cost] = Counter()
    for cost, count in Counter(own.values()).items():
        tally[everyone + cost] += count
    return sorted(
        ((cost, count) for cost, count in tally.items() if cost.epsilon),
        key=lambda row: (-row[0].epsilon, -row[0].delta),
    )


def _counting(project: Project) -> QuerySet[Charge]:
    return project.charges.filter(protection=Protection.PRIVATE)


def _accounts(project: Project, **only: int) -> tuple[Cost, dict[int, Cost]]:
    """What is charged to everyone, and what is charged to each patient besides."""

    def counted(name: str) -> Sum:
        held = When(charge__settled_at=None, then=F(f"charge__{name}"))
        return Sum(Case(When(charge__unidentified=True, then=0.0), held, default=F(f"charge__spent_{name}")))

    charges = _counting(project)
    rows = ChargedPatient.objects.filter(charge__in=charges, patient__external_id__isnull=False, **only)
    sums = rows.values_list("patient").annotate(counted_epsilon=counted("epsilon"), counted_delta=counted("delta"))
    return total_of(charges.filter(unidentified=True)), {patient: Cost(*cost) for patient, *cost in sums}
