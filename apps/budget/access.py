from django.db.models import QuerySet

from apps.budget.models import Charge, Limit
from apps.projects.access import OVERSEERS, Access
from apps.projects.models import Role

OFFICERS = frozenset({Role.OFFICER})


def charges_for(access: Access) -> QuerySet[Charge]:
    access.require(OVERSEERS)
    return access.project.charges.select_related("job", "created_by")


def limits_for(access: Access) -> QuerySet[Limit]:
    access.require(OVERSEERS)
    return access.project.budget_limits.select_related("set_by")
