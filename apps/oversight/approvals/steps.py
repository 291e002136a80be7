"""What waits for an officer or a manager, on the project's first page."""

from django.urls import reverse

from apps.base.templatetags.figures import counted
from apps.oversight.approvals.access import OFFICERS, requests_for
from apps.oversight.core.policy import TIERS
from apps.oversight.models.requests import Request
from apps.projects.access import MANAGERS, Access
from apps.projects.steps import Step, step


@step(order=1, roles=OFFICERS)
def decide(access: Access) -> Step | None:
    waiting = requests_for(access).filter(state=Request.State.WAITING)
    if (oldest := waiting.exclude(created_by=access.user).last()) is None:
        return None
    detail = f"{oldest.subject_name}, for {oldest.recipient.name}. Asked by {oldest.created_by.name}."
    if others := waiting.count() - 1:
        detail += f" After it: {counted(others, 'other request')}."
    return Step("A request waits for your decision", detail, oldest.get_absolute_url(), "Review the request")


@step(order=2, roles=MANAGERS)
def amend(access: Access) -> Step | None:
    if (oldest := requests_for(access).filter(state=Request.State.RETURNED).last()) is None:
        return None
    detail = f"An officer asks for changes to the request for {oldest.recipient.name}."
    return Step("A request has come back", detail, oldest.get_absolute_url(), "See what to change")


@step(order=65, roles=OFFICERS)
def set_the_policy(access: Access) -> Step:
    title, url = "Set the policy for disclosures", reverse("oversight:policy", args=[access.project.id])
    if left := len(TIERS) - access.project.policy_changes.order_by().values("key").distinct().count():
        detail = f"The defaults, which are only starting points, still hold for {counted(left, 'tier')} of recipient."
        return Step(title, detail, url, "Policy", optional=True)
    return Step(title, "Each tier of recipient has limits that an officer chose.", url, "Policy", done=True)
