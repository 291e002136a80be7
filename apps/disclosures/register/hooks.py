"""What the register adds to the apps below it."""

from collections.abc import Iterator

from django.urls import reverse

from apps.base.templatetags.figures import counted
from apps.disclosures.models import Copy, Stage
from apps.disclosures.register import comparisons, entering, links, reach, shown, stops, terms, withdrawing
from apps.disclosures.register.access import disclosures_for, incidents_for
from apps.disclosures.register.copies import corpus_of
from apps.disclosures.register.incidents import fix_urls, holders_of
from apps.exports.services import Content, Export, guard, witness
from apps.jobs.kinds import follower
from apps.jobs.models import Job, State
from apps.notices.mailing import reminder
from apps.oversight.approvals import Objection, excepted, objector, on_decision
from apps.oversight.approvals.access import OFFICERS
from apps.oversight.evidence import amender
from apps.oversight.models.requests import Decision, Request
from apps.projects.access import MANAGERS, Access
from apps.projects.steps import Step, step
from apps.readers.admission import gate
from apps.releases.models import Release
from apps.releases.services.starting import RELEASE

guard(stops.check_export)
gate(stops.check_showing)
objector(reach.objections_to)
amender(comparisons.count_as_exposed)
amender(comparisons.warn_of_earlier_versions)
amender(shown.warn_of_studies)
amender(reach.warn_of_incidents)
reminder(terms.remind)
reminder(withdrawing.withdraw_dead_copies)


@objector
def comparable_disclosures(request: Request) -> Iterator[Objection]:
    return (conflict.objection for conflict in comparisons.conflicts_of(request))


@objector
def corrected_since(request: Request) -> Iterator[Objection]:
    """Not against a renewal, by which a holder may keep what they have."""
    if request.is_open and request.content == Content.RELEASE:
        for newer in Release.objects.filter(corrects__corpus=request.subject_id):
            sentence = "This release has been corrected, so it can no longer leave. Ask for the new version."
            yield Objection("superseded", "An old version", sentence, newer.get_absolute_url(), final=True)


@on_decision
def enter_decision(request: Request, decision: Decision) -> None:
    if decision.kind == Decision.Kind.APPROVE:
        comparisons.record_exposures(entering.entry_of(request), excepted(request))
    elif decision.kind == Decision.Kind.REVOKE:
        for copy in Copy.objects.filter(disclosure__approval=request):
            withdrawing.withdraw(copy, withdrawing.UNAPPROVED, actor=decision.created_by)


@witness
def enter_transfer(export: Export, sha256: str, size: int) -> None:
    if export.approval is None:
        return
    # Under the project's lock, so that of two forms of a note that leave at once, the second sees the first.
    stops.check_release(entering.enter_transfer(export, sha256, size))
    if isinstance(export, entering.CopyExport) and export.link:
        links.USED.record(actor=None, project=export.access.project, target=export.link, sha256=sha256)


@follower
def retire_old_version(job: Job) -> None:
    if job.kind == RELEASE and job.state == State.SUCCEEDED:
        for old in Release.objects.filter(correction__job=job):
            withdrawing.retire(old)


@step(order=2, roles=OFFICERS)
def see_to_an_incident(access: Access) -> Step | None:
    if incident := incidents_for(access).filter(closed_at=None).last():
        unaware = sum(holder.awaits_notice for holder in holders_of(incident))
        todo = f"No notice is recorded for {counted(unaware, 'holder')}." if unaware else "It can be closed."
        return Step(
            "See to an incident", f"A real identifier was reported. {todo}", incident.get_absolute_url(), "Open"
        )
    return None


@step(order=3, roles=MANAGERS)
def fix_a_reported_leak(access: Access) -> Step | None:
    incidents = reach.standing_incidents(access.project.id)
    for url in fix_urls(one for one in incidents if one.closed_at or not one.is_about_a_surrogate).values():
        detail = "A real identifier was reported in a released note. Fix it, and make the next version."
        return Step("Fix a reported leak", detail, url, "Open the note")
    return None


@step(order=90, roles=MANAGERS)
def hand_over_a_copy(access: Access) -> Step | None:
    entries = disclosures_for(access)
    if not entries.filter(approval__content=Content.RELEASE, first_sent_at__isnull=False).exists():
        entries = entries.exclude(approval__content=Content.RELEASE)  # The checklist leads to the first one.
    pending = [one for one in entries.at(Stage.PENDING)[:20] if corpus_of(one)]
    stopped = stops.stops_of(pending)
    for one in (one for one in pending if one.id not in stopped):
        detail = f"The disclosure to {one.approval.recipient.name} is approved, and nothing has left yet."
        return Step("Hand over the copy", detail, one.get_absolute_url(), "Get the copy")
    return None


def _waiting(access: Access, stage: Stage, title: str, detail: str) -> Step | None:
    if count := disclosures_for(access).at(stage).count():
        url = f"{reverse('disclosures:register', args=[access.project.id])}?stage={stage}"
        return Step(title, detail.format(counted(count, "disclosure")), url, "See which")
    return None


@step(order=55, roles=OFFICERS)
def renew_access(access: Access) -> Step | None:
    return _waiting(access, Stage.RENEWAL, "Renew access, or let it end", "The term of {} ends soon.")


@step(order=56, roles=OFFICERS)
def confirm_destruction(access: Access) -> Step | None:
    detail = "Access has ended for {}, and no destruction is recorded."
    return _waiting(access, Stage.OVERDUE, "Have destruction confirmed", detail)
