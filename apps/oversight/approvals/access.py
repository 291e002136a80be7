from django.db.models import QuerySet

from apps.oversight.models.requests import Recipient, Request
from apps.projects.access import OVERSEERS, Access
from apps.projects.models import Role

OFFICERS = frozenset({Role.OFFICER})


def requests_for(access: Access) -> QuerySet[Request]:
    access.require(OVERSEERS)
    return access.project.requests.select_related("recipient", "created_by")


def recipients_for(access: Access) -> QuerySet[Recipient]:
    access.require(OVERSEERS)
    return access.project.recipients.all()
