from django.urls import reverse

from apps.budget.balances import balance_of
from apps.budget.core.costs import as_left, as_spent
from apps.budget.models import Charge
from apps.corpora.lineage import lineage
from apps.corpora.models import Corpus, Protection
from apps.exports.services import SEALED, Export, ExportRefused, guard
from apps.projects.access import Access
from apps.projects.models import Role
from apps.projects.steps import Step, step


@guard
def nothing_sealed(export: Export) -> None:
    if any(isinstance(one, Corpus | Charge) and one.protection == Protection.SEALED for one in lineage(export.subject)):
        raise ExportRefused(SEALED)


@step(order=70, roles=[Role.OFFICER])
def set_the_budget(access: Access) -> Step:
    title, url = "Set the privacy budget", reverse("budget:ledger", args=[access.project.id])
    balance = balance_of(access.project)
    if balance.limit:
        detail = f"ε = {as_spent(balance.used.epsilon)} of {as_left(balance.limit.epsilon)} is used."
        return Step(title, detail, url, "Ledger", done=True)
    detail = "Until you set a total, runs that make synthetic notes are recorded but not limited."
    return Step(title, detail, url, "Set the budget", optional=not access.project.charges.exists())
