"""Requests and approvals for any app's tests, made by the real services."""

from django.core.files.base import ContentFile

from apps.exports.services import Content, content_of
from apps.oversight.approvals import asking, deciding
from apps.oversight.approvals.grounds import why_not
from apps.oversight.approvals.reviews import review
from apps.oversight.approvals.subjects import Subject, subjects_of
from apps.oversight.core.bases import Basis

JUSTIFICATION = "The recipient works on the hospital's own servers, under supervision."


def agreement(name="agreement.txt", content=b"The recipient will not try to identify anyone."):
    return ContentFile(content, name=name)


def recipient_of(team, recipient):
    """A recipient, or the name of one, which is added if it is new."""
    if not isinstance(recipient, str):
        return recipient
    known = team.project.recipients.filter(name=recipient).first()
    return known or asking.add_recipient(actor=team.manager, project=team.project, name=recipient)


def asked(team, row, *, content=None, layer=None, recipient="Research unit", by=None, **terms):
    """A waiting request. `row` is a corpus or, with `content`, a tagger, a study, the project (for its key)..."""
    assert team.officer  # Appointed on first use.
    subject = Subject(Content(content or content_of(row)), row, layer)
    basis = Basis.IDENTIFIABLE if why_not(subject, Basis.EXPERT_DETERMINATION) else Basis.EXPERT_DETERMINATION
    usual = {"purpose": "A study of gout.", "tier": "internal", "basis": basis, "irb_number": "2026-041"}
    terms = asking.Terms(recipient_of(team, recipient), **{**usual, "agreement": agreement(), **terms})
    return asking.ask(actor=by or team.manager, project=team.project, subject=subject, terms=terms)


def reviewed(request):
    request.refresh_from_db()
    return review(request, subjects_of([request])[request.id])


def approve(team, request, *, by=None, justification=JUSTIFICATION, **options):
    """As an exception, where the evidence does not meet the policy."""
    signed = {"reason": "It is needed.", "seen": reviewed(request).seen, "justification": justification}
    return deciding.approve(actor=by or team.officer, request=request, **signed, **options)


def approved(team, row, *, term_days=None, **options):
    return approve(team, asked(team, row, **options), term_days=term_days)
