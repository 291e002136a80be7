"""Every write to the ledger. A run reserves, spends step by step, and settles."""

import math
from collections.abc import Callable, Collection
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models.functions import Greatest
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.budget.balances import Payers, balance_of
from apps.budget.core.costs import DEFAULT_DELTA, Cost
from apps.budget.models import Charge, ChargedPatient, Limit
from apps.corpora.models import Protection
from apps.jobs.models import Job
from apps.projects.models import Project

LIMIT_SET = Action("budget.set", "Set the privacy budget")
RESERVED = Action("budget.reserve", "Entered a run in the privacy ledger")
SETTLED = Action("budget.settle", "Settled a run's privacy cost")
REFUSED = Action("budget.refuse", "Was refused a run past the privacy budget")

_AT_ONCE = 5000


class OverBudget(ClinSynthError):
    """The run does not fit in what is left."""


@transaction.atomic
def set_limit(
    *,
    actor: User,
    project: Project,
    epsilon: float,
    delta: float = DEFAULT_DELTA,
    by_patient: bool = False,
    reason: str = "",
) -> Limit:
    """A total below what is spent is allowed: it stops further runs, and takes nothing back."""
    total = Cost(epsilon, delta).checked()
    project.take_turn()
    limit = project.budget_limits.create(
        number=project.budget_limits.count() + 1,
        epsilon=epsilon,
        delta=delta,
        by_patient=by_patient,
        reason=reason,
        set_by=actor,
    )
    LIMIT_SET.record(actor=actor, project=project, target=limit, by_patient=by_patient, **_details(total))
    return limit


def reserve(
    *,
    actor: User,
    project: Project,
    name: str,
    source_name: str,
    payers: Payers,
    cost: Cost | None,
    sealed: bool = False,
    launch: Callable[[Charge], Job],
) -> Charge:
    """Enter a run and queue its job, both or neither. `cost` is None for a run with no guarantee for patients.

    Call it outside any transaction, or the record of a refusal is rolled back with the caller's work.
    """
    protection = Protection.of(private=cost is not None, sealed=sealed)
    details = _details(cost.checked()) if cost else {}
    with transaction.atomic():
        project.take_turn()
        refusal = balance_of(project, payers).refusal(cost) if cost and not sealed else None
        if refusal is None:
            charge = project.charges.create(
                name=name[:200],
                source_name=source_name[:200],
                protection=protection,
                epsilon=cost.epsilon if cost else None,
                delta=cost.delta if cost else None,
                patient_count=len(payers.ids),
                unidentified=payers.unidentified,
                created_by=actor,
            )
            ids = iter(payers.ids)
            while batch := list(islice(ids, _AT_ONCE)):
                ChargedPatient.objects.bulk_create(ChargedPatient(charge_id=charge.id, patient_id=one) for one in batch)
            RESERVED.record(
                actor=actor, project=project, target=charge, protection=protection, patients=len(payers.ids), **details
            )
            charge.job = launch(charge)
            charge.save(update_fields=["job"])
            return charge
        REFUSED.record(actor=actor, project=project, **details)
    raise OverBudget(refusal)


@transaction.atomic
def excuse(charge: Charge, patient_ids: Collection[int]) -> None:
    """Take patients out of a run that has yet to read their notes."""
    ids = iter(patient_ids)
    while batch := list(islice(ids, _AT_ONCE)):
        charge.charged.filter(patient__in=batch).delete()
    charge.patient_count = charge.charged.count()
    charge.save(update_fields=["patient_count"])


def spend(charge: Charge, epsilon: float) -> None:
    """Record that the run's ε is about to reach `epsilon`. Call it before the step, inside `Run.write`.

    It is a running total and never falls, so steps that a resumed run takes again are not counted twice. The ε of
    every step holds only at the run's δ, so the first step spends all of that.
    """
    reserved = charge.reserved
    if reserved is None or epsilon <= 0:
        return
    if not (math.isfinite(epsilon) and Cost(epsilon).fits(reserved)):
        raise ClinSynthError("The run was stopped, because its next step would spend more than it reserved.")
    unsettled = Charge.objects.filter(id=charge.id, settled_at=None)
    reached = Greatest("spent_epsilon", min(epsilon, reserved.epsilon))
    if not unsettled.update(spent_epsilon=reached, spent_delta=reserved.delta):
        raise ClinSynthError("The run was stopped, because its cost has been settled already.")


@transaction.atomic
def settle(charge: Charge) -> None:
    """The run is over, however it ended: it keeps what it spent, and the rest is free again. Safe to repeat."""
    if Charge.objects.filter(id=charge.id, settled_at=None).update(settled_at=timezone.now()):
        charge.refresh_from_db()
        SETTLED.record(actor=None, project=charge.project, target=charge, **_details(charge.counted))


def _details(cost: Cost) -> dict[str, Any]:
    return {"epsilon": repr(float(cost.epsilon)), "delta": repr(float(cost.delta))}
