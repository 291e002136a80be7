from django.urls import reverse

from apps.disclosures.rights import deleting, guards, persons
from apps.exports.services import GUARDS
from apps.jobs.models import UNFINISHED, State
from apps.oversight.approvals import objector
from apps.projects.access import OVERSEERS, Access
from apps.projects.steps import Step, step
from apps.readers.admission import gate

# First, so that nobody is sent to ask for an approval that could not be used.
GUARDS.insert(0, guards.refuse_what_holds_them)
objector(guards.object_to_what_holds_them)
gate(guards.stop_showing_them)


@step(order=2, roles=OVERSEERS)
def finish_an_erasure(access: Access) -> Step | None:
    stopped = persons.erasures_for(access).exclude(job__state__in=[*UNFINISHED, State.SUCCEEDED]).first()
    detail = "Its job stopped, so some of the patient's data may still be here."
    return Step("Finish an erasure", detail, stopped.get_absolute_url(), "Open") if stopped else None


@step(order=3, roles=OVERSEERS)
def decide_on_the_deletion(access: Access) -> Step | None:
    if (asked := deleting.pending(access.project)) is None:
        return None
    detail = f"{asked.asked_by} has asked for it. It happens once a privacy officer agrees."
    url = reverse("disclosures:delete", args=[access.project.id])
    return Step("This project is to be deleted", detail, url, "Open", optional=bool(deleting.why_not(access)))
