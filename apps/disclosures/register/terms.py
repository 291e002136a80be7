"""The end of a term of access: reminders, renewal, and the destruction of what was held."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.disclosures.models import Disclosure, Event, Incident, Stage
from apps.disclosures.register import comparisons
from apps.disclosures.register.entering import renewal_due
from apps.notices.models import Notice
from apps.notices.services import mark_read, notify
from apps.oversight.approvals.asking import deciders_of, locked
from apps.oversight.approvals.deciding import OWN_WORK, SHORTEST_JUSTIFICATION
from apps.oversight.approvals.policies import require_officer
from apps.oversight.approvals.reviews import review
from apps.oversight.approvals.standings import Standing, standing_of
from apps.oversight.approvals.subjects import subjects_of
from apps.oversight.core.policy import Finding
from apps.oversight.models.requests import Request
from apps.projects.models import Role

RENEWED = Action("disclosure.renew", "Renewed a recipient's access")
NOTIFIED = Action("disclosure.notice", "Recorded a notice to a recipient")
DESTROYED = Action("disclosure.destruction", "Recorded a recipient's destruction of what they held")

LAST_CALL = timedelta(days=7)
_REMINDERS = {
    "due": "The access of {} is up for renewal",
    "last": "The access of {} ends within a week",
    "ended": "The access of {} has ended: ask them to confirm that they have destroyed what they held",
}


@dataclass(frozen=True, slots=True)
class Outlook:
    """What stands against a renewal today. `new` needs a written exception; `refusals` cannot be overridden."""

    refusals: list[str]
    new: list[Finding]
    excepted: list[Finding]
    longest: int
    seen: str


def outlook_of(disclosure: Disclosure, actor: User) -> Outlook:
    approval = disclosure.approval
    subject = subjects_of([approval]).get(approval.id)
    now = standing_of(approval, subject)
    if now == Standing.EXPIRED:  # That hides whatever else has become of it.
        is_same = subject and subject.version == approval.version_hash
        now = Standing.VALID if is_same else Standing.CHANGED if subject else Standing.DELETED
    if not now.valid or subject is None:
        return Outlook([f"{now.sentence} That cannot be renewed: it needs a new request."], [], [], 0, "")
    found, granted = review(approval, subject), comparisons.exceptions_of(disclosure)
    refusals = [*found.refusals, *([] if actor in deciders_of(approval, subject) else [OWN_WORK])]
    new = [one for one in found.verdict.blocking if one.key not in granted]
    earlier = [one for one in found.verdict.blocking if one.key in granted]
    return Outlook(refusals, new, earlier, found.verdict.tier.term_days, found.seen)


@transaction.atomic
def renew(*, actor: User, disclosure: Disclosure, days: int, reason: str, seen: str, justification: str = "") -> Event:
    """For `days` from now, against today's policy and evidence. The caller has asked for the password again."""
    require_officer(actor, disclosure.project)
    approval = disclosure.approval = locked(disclosure.approval)
    outlook, until = outlook_of(disclosure, actor), timezone.now() + timedelta(days=days)
    if outlook.refusals:
        raise ClinSynthError(" ".join(outlook.refusals))
    if outlook.seen != seen:
        raise ClinSynthError("The evidence or the policy has changed since you opened this. Read it as it is now.")
    if not 1 <= days <= outlook.longest:
        raise ClinSynthError(f"This tier's term of access is from 1 to {outlook.longest:,} days.")
    if approval.expires_at and until <= approval.expires_at:
        raise ClinSynthError("That would end no later than the present term. Give more days.")
    if outlook.new and len(justification.strip()) < SHORTEST_JUSTIFICATION:
        raise ClinSynthError(
            "This no longer meets the policy, so renewing it is an exception. Write a justification of at least "
            f"{SHORTEST_JUSTIFICATION} characters."
        )
    details, keys = _required(reason, "Give a reason for renewing it."), [one.key for one in outlook.new]
    if outlook.new:
        details += f"\nException for {'; '.join(one.title for one in outlook.new)}: {justification.strip()}"
    terms = {"term_was": approval.expires_at, "term_is": until, "exceptions": keys}
    event = _record(actor, disclosure, Event.Kind.RENEWAL, timezone.localdate(), details, **terms)
    approval.expires_at = until
    approval.save(update_fields=["expires_at"])
    disclosure.renewal_due_at, disclosure.reminded = renewal_due(until), ""
    disclosure.save(update_fields=["renewal_due_at", "reminded"])
    comparisons.record_exposures(disclosure, keys)
    RENEWED.record(actor=actor, project=disclosure.project, target=disclosure, days=days, exceptions=len(keys))
    _settle_reminders(disclosure)
    title = f"{actor.name} renewed the access of {approval.recipient.name}"
    project = disclosure.project
    notify(people=project.people(Role.MANAGER), project=project, title=title, url=disclosure.get_absolute_url())
    return event


@transaction.atomic
def record(
    *, actor: User, disclosure: Disclosure, kind: str, day: date, details: str, incident: Incident | None = None
) -> Event:
    """A notice that was sent to the recipient, or their confirmation that they have destroyed what they held."""
    require_officer(actor, disclosure.project)
    disclosure.project.take_turn()
    disclosure.refresh_from_db(fields=["first_sent_at", "destroyed_at"])
    if day > timezone.localdate() + timedelta(days=1):  # It may be tomorrow where the officer is.
        raise ClinSynthError("That day is yet to come.")
    if kind == Event.Kind.DESTRUCTION:
        if not disclosure.is_held:
            raise ClinSynthError("The register shows nothing that this recipient still holds under this approval.")
        last = timezone.localdate(disclosure.transfers.latest("created_at").created_at)
        if day < last - timedelta(days=1):
            raise ClinSynthError(f"A file left on {last.isoformat()}, after that day, so they may still hold it.")
        disclosure.destroyed_at = timezone.now()
        disclosure.save(update_fields=["destroyed_at"])
        _settle_reminders(disclosure)
    event = _record(actor, disclosure, kind, day, _required(details, "Say who, and by what means."), incident=incident)
    action = DESTROYED if kind == Event.Kind.DESTRUCTION else NOTIFIED
    action.record(actor=actor, project=disclosure.project, target=disclosure, incident=incident and incident.id)
    return event


def _required(text: str, refusal: str) -> str:
    if not text.strip():
        raise ClinSynthError(refusal)
    return text.strip()


def _record(actor: User, disclosure: Disclosure, kind: str, day: date, details: str, **fields: object) -> Event:
    return disclosure.events.create(kind=kind, day=day, details=details, created_by=actor, **fields)


def _settle_reminders(disclosure: Disclosure) -> None:
    mark_read(Notice.objects.filter(project=disclosure.project_id, once__startswith=f"term:{disclosure.id}:"))


def remind() -> None:
    """Each reminder of a term is sent once. After a pause, only the most pressing one is."""
    waiting = Disclosure.objects.staged().at(Stage.RENEWAL, Stage.OVERDUE).exclude(reminded="ended")
    for one in waiting.select_related("project", "approval__recipient"):
        approval = one.approval
        assert approval.expires_at is not None
        is_near = approval.expires_at - timezone.now() <= LAST_CALL
        which = "ended" if one.stage == Stage.OVERDUE else "last" if is_near else "due"
        with transaction.atomic():
            same_term = Disclosure.objects.filter(id=one.id, renewal_due_at=one.renewal_due_at)
            if same_term.exclude(reminded=which).update(reminded=which):
                is_routine = approval.state == Request.State.APPROVED
                notify(
                    people=[
                        *one.project.people(Role.OFFICER),
                        *(one.project.people(Role.MANAGER) if is_routine else ()),
                    ],
                    project=one.project,
                    title=_REMINDERS[which].format(approval.recipient.name),
                    url=one.get_absolute_url(),
                    once=f"term:{one.id}:{one.renewal_due_at.isoformat()}:{which}",
                )
