"""A manager's side of a request: asking, amending and withdrawing."""

from dataclasses import dataclass
from typing import Any

from django.core.files import File
from django.db import transaction

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError, Remedy
from apps.exports.services import Content
from apps.notices.models import Notice
from apps.notices.services import mark_read, notify
from apps.oversight.approvals import agreements, grounds
from apps.oversight.approvals.subjects import Subject, subjects_of
from apps.oversight.models.requests import Decision, Recipient, Request
from apps.projects.models import Project, Role
from apps.releases.services.keys import release_key

RECIPIENT_ADDED = Action("recipient.add", "Added a recipient")
RECIPIENT_CHANGED = Action("recipient.change", "Changed a recipient's contact")
ASKED = Action("request.submit", "Asked for approval")
AMENDED = Action("request.amend", "Amended a request")
WITHDRAWN = Action("request.withdraw", "Withdrew a request")

LONGEST_TEXT = 4000
_TERMS = {"recipient": "recipient", "purpose": "purpose", "tier": "tier", "basis": "basis", "irb_number": "IRB number"}
_AMENDABLE = {**_TERMS, "agreement_sha256": "agreement", "version_hash": "version of the data"}


@dataclass(frozen=True, slots=True)
class Terms:
    """In an amendment, no `agreement` keeps the one that is attached."""

    recipient: Recipient
    purpose: str
    tier: str
    basis: str
    irb_number: str = ""
    agreement: "File[Any] | None" = None


@transaction.atomic
def add_recipient(*, actor: User, project: Project, name: str, contact: str = "") -> Recipient:
    project.take_turn()
    if not (name := " ".join(name.split())):
        raise ClinSynthError("Give the recipient's name.")
    # Guards compare what one recipient holds, so one recipient must not become two by a capital letter.
    if same := next((one for one in project.recipients.all() if one.name.casefold() == name.casefold()), None):
        raise ClinSynthError(f"“{same.name}” is a recipient already. Choose them from the list.")
    recipient = project.recipients.create(name=name, contact=contact, created_by=actor)
    RECIPIENT_ADDED.record(actor=actor, project=project, target=recipient)
    return recipient


@transaction.atomic
def change_contact(*, actor: User, recipient: Recipient, contact: str) -> None:
    recipient.contact = contact
    recipient.save(update_fields=["contact"])
    RECIPIENT_CHANGED.record(actor=actor, project=recipient.project, target=recipient)


def askers_of(request: Request) -> set[User]:
    steps = request.decisions.filter(kind__in=[Decision.Kind.SUBMIT, Decision.Kind.RESUBMIT])
    return {step.created_by for step in steps.select_related("created_by")}


def deciders_of(request: Request, subject: Subject) -> list[User]:
    """The officers who neither made it nor asked for it."""
    involved = subject.makers() | {user.id for user in askers_of(request)}
    return list(request.project.people(Role.OFFICER).exclude(id__in=involved))


def locked(request: Request) -> Request:
    """Within a transaction: the request as it is now, which nobody else can change until that ends."""
    request.project.take_turn()
    return Request.objects.select_related("project", "recipient").get(id=request.id)


def settle_notices(request: Request) -> None:
    """Whatever people were told about this request has been overtaken."""
    mark_read(Notice.objects.filter(project=request.project_id, url=request.get_absolute_url()))


@transaction.atomic
def ask(*, actor: User, project: Project, subject: Subject, terms: Terms) -> Request:
    project.take_turn()
    if not project.is_governed():
        raise ClinSynthError(
            "This project has no privacy officer, so there is nobody to ask, and its downloads need no approval. An "
            "administrator appoints one."
        )
    if subject.content == Content.KEY:
        release_key(project)  # Made on first use, which would otherwise void the approval.
    request = Request(project=project, content=subject.content, created_by=actor)
    request.subject_type, request.subject_id = subject.type, subject.row.id
    request.corpus, request.layer = subject.corpus, subject.layer
    _fill(request, subject, terms)
    _submit(actor, request, subject, Decision.Kind.SUBMIT, ASKED)
    return request


@transaction.atomic
def amend(*, actor: User, request: Request, terms: Terms, comment: str = "") -> Request:
    """Submit it again, for the subject's present version."""
    request = locked(request)
    if not request.is_open:
        raise ClinSynthError(f"This request is {request.get_state_display().lower()}. Make a new one.")
    if (subject := subjects_of([request]).get(request.id)) is None:
        raise ClinSynthError("What this request was for has been deleted. Withdraw it.")
    before = {field: getattr(request, field) for field in _AMENDABLE}
    request.state, request.revision = Request.State.WAITING, request.revision + 1
    _fill(request, subject, terms)
    changed = ", ".join(words for field, words in _AMENDABLE.items() if getattr(request, field) != before[field])
    reason = f"{f'Changed: {changed}.' if changed else 'The terms are as they were.'} {comment}".strip()
    _submit(actor, request, subject, Decision.Kind.RESUBMIT, AMENDED, reason)
    return request


def _fill(request: Request, subject: Subject, terms: Terms) -> None:
    if terms.recipient.project_id != request.project_id:
        raise ClinSynthError("That recipient belongs to another project.")
    if not terms.purpose.strip():
        raise ClinSynthError("Say what the data is for.")
    for field in _TERMS:
        setattr(request, field, getattr(terms, field))
    request.subject_name, request.version_hash = subject.name[:500], subject.version
    agreement = agreements.attach(request, terms.agreement) if terms.agreement is not None else None
    if refusals := list(grounds.refusals(request, subject)):
        raise ClinSynthError(" ".join(refusals))
    same = ("content", "subject_id", "layer", "recipient")
    twins = request.project.requests.filter(**{field: getattr(request, field) for field in same}).exclude(id=request.id)
    if twin := twins.filter(state__in=[Request.State.WAITING, Request.State.RETURNED]).first():
        error = ClinSynthError("There is an open request for this and this recipient already. Amend that one.")
        error.remedies = (Remedy("Open the request", twin.get_absolute_url()),)
        raise error
    if agreement:
        agreements.store(request, agreement)
    request.save()


def record_step(actor: User, request: Request, kind: str, action: Action, **fields: Any) -> Decision:
    step = request.decisions.create(kind=kind, version_hash=request.version_hash, created_by=actor, **fields)
    details = {"evidence": step.evidence_hash, "exceptions": len(step.exceptions)} if step.evidence_hash else {}
    action.record(
        actor=actor,
        project=request.project,
        target=request,
        content=str(request.content),
        subject=request.subject_id,
        recipient=request.recipient_id,
        tier=request.tier,
        basis=str(request.basis),
        version=request.version_hash,
        agreement=request.agreement_sha256,
        **details,
    )
    settle_notices(request)
    return step


def _submit(actor: User, request: Request, subject: Subject, kind: str, action: Action, reason: str = "") -> None:
    record_step(actor, request, kind, action, reason=reason)
    again = " again" if kind == Decision.Kind.RESUBMIT else ""
    title = f"{actor.name} asks{again} for your approval of a disclosure to {request.recipient.name}"
    notify(people=deciders_of(request, subject), project=request.project, title=title, url=request.get_absolute_url())


@transaction.atomic
def withdraw(*, actor: User, request: Request, reason: str = "") -> Request:
    """An approval that is no longer needed can be given up too."""
    request = locked(request)
    if not request.is_open and request.state != Request.State.APPROVED:
        raise ClinSynthError(f"This request is {request.get_state_display().lower()} already.")
    request.state = Request.State.WITHDRAWN
    request.save(update_fields=["state"])
    record_step(actor, request, Decision.Kind.WITHDRAW, WITHDRAWN, reason=reason)
    return request
