"""The last steps: a privacy officer's approval, and the download."""

from apps.audit.models import Entry
from apps.exports.services import SENT, Content
from apps.oversight.approvals.policies import tier_of
from apps.oversight.checklist.position import Position
from apps.oversight.core.dossier import State
from apps.oversight.evidence import gather
from apps.projects.models import Role
from apps.projects.steps import Step


def approval(at: Position) -> Step:
    title, made = "Get it approved", at.release
    if at.request and at.request[1].valid:
        request = at.request[0]
        return Step(title, f"Approved for {request.recipient.name}.", request.get_absolute_url(), "Open", done=True)
    if not at.people(Role.OFFICER):
        return _without_officer(at, title)
    if made is None:
        detail = "A privacy officer weighs the evidence, and signs for one recipient."
        return Step(title, detail, at.url("oversight:requests"), "")
    if at.request and at.is_asked_for:
        request, standing = at.request
        return Step(title, standing.sentence, request.get_absolute_url(), "See the request")
    detail = at.request[1].sentence if at.request else "Name the recipient, the purpose and the legal basis."
    url = at.url("oversight:ask", content=Content.RELEASE.value, subject=made.corpus_id, tier=at.tier)
    return Step(title, detail + _still_missing(at), url, "Ask for approval")


def download(at: Position) -> Step:
    title, made = "Download it", at.release
    if made and at.request and at.request[1].valid:
        request = at.request[0]
        url, name = at.url("disclosures:for-approval", request.id), request.recipient.name
        if Entry.objects.filter(project=at.project.id, action=SENT.name, details__approval=str(request.id)).exists():
            return Step(title, f"It has been downloaded for {name}.", url, "Open", done=True)
        return Step(title, f"It may go to {name}, and to nobody else.", url, "Get the file")
    if made and not at.project.governed_since:
        if _has_left(at):
            return Step(title, f"{made.name} has been downloaded.", made.get_absolute_url(), "Open", done=True)
        return Step(
            title, "While the project has no officer, that needs no approval.", made.get_absolute_url(), "Files"
        )
    return Step(title, "Once it is approved, it can leave for its recipient.", at.url("releases:list"), "")


def _without_officer(at: Position, title: str) -> Step:
    detail = "This project has no privacy officer. An administrator appoints one."
    if at.project.governed_since:
        detail += " It has had one, so nothing leaves until then."
    is_past = not at.project.governed_since and _has_left(at)
    if at.access.user.is_administrator:
        return Step(title, detail, at.url("projects:appoint-officer"), "Appoint an officer", optional=is_past)
    return Step(title, detail, at.url("projects:people"), "See who has a role", optional=is_past)


def _has_left(at: Position) -> bool:
    sent = Entry.objects.filter(project=at.project.id, action=SENT.name, details__content=Content.RELEASE.value)
    return at.release is not None and sent.filter(target=at.release.corpus_id).exists()


def _still_missing(at: Position) -> str:
    """Once the audit is in, whatever else the tier requires."""
    if not (at.release and at.bounds and at.bounds.is_measured):
        return ""
    tier, dossier = tier_of(at.project, at.tier), gather(at.release.corpus)
    items = [dossier[key] for key, rule in tier.rules.items() if rule.required]
    lacking = [item.title.lower() for item in items if item.state not in (State.MEASURED, State.NOT_APPLICABLE)]
    return f" The tier “{tier.title}” also requires: {', '.join(lacking)}." if lacking else ""
