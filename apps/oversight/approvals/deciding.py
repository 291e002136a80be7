"""An officer's side of a request. Whoever calls these has had the officer give their password again."""

from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.notices.services import notify
from apps.oversight.approvals.asking import askers_of, deciders_of, locked, record_step
from apps.oversight.approvals.policies import require_officer
from apps.oversight.approvals.reviews import Review, review
from apps.oversight.approvals.standings import Standing, standing, standing_of
from apps.oversight.approvals.subjects import Subject, subjects_of
from apps.oversight.models.requests import Decision, Request
from apps.projects.models import Role

APPROVED = Action("request.approve", "Approved a request")
REJECTED = Action("request.reject", "Rejected a request")
RETURNED = Action("request.return", "Asked for changes to a request")
REVOKED = Action("request.revoke", "Revoked an approval")

SHORTEST_JUSTIFICATION = 30
OWN_WORK = "You made this or asked for it, so another privacy officer must approve it."

Listener = Callable[[Request, Decision], None]

LISTENERS: list[Listener] = []


class Unseen(ClinSynthError):
    """What would be signed is not what the officer was shown."""


def on_decision(listen: Listener) -> Listener:
    """Register a call with each decision of an officer's, in its transaction."""
    LISTENERS.append(listen)
    return listen


def decide(
    *,
    actor: User,
    request: Request,
    decision: str,
    reason: str,
    seen: str = "",
    justification: str = "",
    term_days: int | None = None,
) -> Request:
    if decision == Decision.Kind.APPROVE:
        return approve(
            actor=actor, request=request, reason=reason, seen=seen, justification=justification, term_days=term_days
        )
    if decision == Decision.Kind.REJECT:
        return reject(actor=actor, request=request, reason=reason, seen=seen)
    act = {Decision.Kind.RETURN.value: ask_for_changes, Decision.Kind.REVOKE.value: revoke}[decision]
    return act(actor=actor, request=request, reason=reason)


def approve(
    *, actor: User, request: Request, reason: str, seen: str, justification: str = "", term_days: int | None = None
) -> Request:
    """`seen` is the hash of the review that the officer read. `term_days` may shorten the tier's term."""
    if standing(request, thorough=True) == Standing.CHANGED:  # It reads every note, so it is done before the lock.
        raise ClinSynthError("The data has changed since it was asked for. Ask for changes, so that it is resubmitted.")
    with transaction.atomic():
        request, subject = _waiting(actor, request, reason)
        if subject is None or (now := standing_of(request, subject)) != Standing.WAITING:
            raise ClinSynthError((now if subject else Standing.DELETED).sentence)
        if actor not in deciders_of(request, subject):
            raise ClinSynthError(OWN_WORK)
        found = _as_seen(request, subject, seen)
        if found.refusals:
            raise ClinSynthError(" ".join(found.refusals))
        exceptions = [f"{one.title}: {one.sentence}" for one in found.verdict.blocking]
        if exceptions and len(justification.strip()) < SHORTEST_JUSTIFICATION:
            raise ClinSynthError(
                "This does not meet the policy, so approving it is an exception. Write a justification of at least "
                f"{SHORTEST_JUSTIFICATION} characters."
            )
        longest = found.verdict.tier.term_days
        if term_days is not None and not 1 <= term_days <= longest:
            raise ClinSynthError(f"This tier's term of access is from 1 to {longest:,} days.")
        request.expires_at = timezone.now() + timedelta(days=term_days or longest)
        _freeze(request, found)
        written = {"exceptions": exceptions, "justification": justification.strip() if exceptions else ""}
        return _sign(actor, request, Decision.Kind.APPROVE, reason, evidence_hash=found.seen, **written)


@transaction.atomic
def reject(*, actor: User, request: Request, reason: str, seen: str) -> Request:
    request, subject = _waiting(actor, request, reason)
    if subject:
        _freeze(request, _as_seen(request, subject, seen))
    return _sign(actor, request, Decision.Kind.REJECT, reason, evidence_hash=seen if subject else "")


@transaction.atomic
def ask_for_changes(*, actor: User, request: Request, reason: str) -> Request:
    return _sign(actor, _waiting(actor, request, reason)[0], Decision.Kind.RETURN, reason)


@transaction.atomic
def revoke(*, actor: User, request: Request, reason: str) -> Request:
    request = _taken_up(actor, request, reason)
    if request.state != Request.State.APPROVED:
        raise ClinSynthError(f"Only an approval can be revoked, and this request is {_state_of(request)}.")
    return _sign(actor, request, Decision.Kind.REVOKE, reason)


def _state_of(request: Request) -> str:
    return "back with its manager" if request.state == Request.State.RETURNED else request.get_state_display().lower()


def _taken_up(actor: User, request: Request, reason: str) -> Request:
    request = locked(request)
    require_officer(actor, request.project)
    if not reason.strip():
        raise ClinSynthError("Give a reason for your decision.")
    return request


def _waiting(actor: User, request: Request, reason: str) -> tuple[Request, Subject | None]:
    request = _taken_up(actor, request, reason)
    if request.state != Request.State.WAITING:
        last = request.decisions.latest("created_at").created_by
        raise ClinSynthError(f"{last.name} has dealt with this request already: it is {_state_of(request)}.")
    return request, subjects_of([request]).get(request.id)


def _as_seen(request: Request, subject: Subject, seen: str) -> Review:
    found = review(request, subject)
    if found.seen != seen:
        raise Unseen(
            "The request, its evidence or the policy has changed since you opened it, so nothing was signed. Read it "
            "as it is now, and decide again."
        )
    return found


def _freeze(request: Request, found: Review) -> None:
    request.frozen_dossier = found.dossier.as_dict() if found.dossier else None
    request.frozen_verdict = found.verdict.as_dict()


_OUTCOMES = {
    Decision.Kind.APPROVE: (Request.State.APPROVED, APPROVED, "approved the disclosure"),
    Decision.Kind.REJECT: (Request.State.REJECTED, REJECTED, "rejected the disclosure"),
    Decision.Kind.RETURN: (Request.State.RETURNED, RETURNED, "asks for changes to the disclosure"),
    Decision.Kind.REVOKE: (Request.State.REVOKED, REVOKED, "revoked the approval of the disclosure"),
}


def _sign(actor: User, request: Request, kind: Decision.Kind, reason: str, **fields: object) -> Request:
    request.state, action, did = _OUTCOMES[kind]
    request.save(update_fields=["state", "expires_at", "frozen_dossier", "frozen_verdict"])
    decision = record_step(actor, request, kind, action, reason=reason.strip(), **fields)
    managers, askers = list(request.project.people(Role.MANAGER)), askers_of(request)
    # Any manager may be using an approval; and if whoever asked has left, someone must pick the request up.
    told = managers if kind == Decision.Kind.REVOKE else [one for one in managers if one in askers] or managers
    title = f"{actor.name} {did} to {request.recipient.name}"
    notify(people=told, project=request.project, title=title, url=request.get_absolute_url())
    for listen in LISTENERS:
        listen(request, decision)
    return request
