from django.urls import reverse

from apps.accounts.provider import admission
from apps.base.templatetags.figures import counted
from apps.projects.access import MANAGERS, Access
from apps.projects.invitations import accept_by_id
from apps.projects.steps import Step, step

admission(accept_by_id)


@step(order=5, roles=MANAGERS)
def invite_people(access: Access) -> Step:
    url = reverse("projects:people", args=[access.project.id])
    people = access.project.memberships.order_by().values("user").distinct().count()
    if people > 1:
        return Step("Invite people", f"{counted(people, 'person,people')} in this project.", url, "People", done=True)
    detail = "Send colleagues a one-time link into a role, now or later."
    return Step("Invite people", detail, url, "Invite people", optional=True)
