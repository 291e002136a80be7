"""Secret links, by which a recipient with no account downloads their copy."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.http import FileResponse
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User, digest_of
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.disclosures.models import Copy, Link
from apps.disclosures.register.copies import export_of, send_copy
from apps.exports.services import clear
from apps.projects.access import MANAGERS, Access, access_to
from apps.projects.models import Role

MADE = Action("link.make", "Made a download link for a recipient")
REVOKED = Action("link.revoke", "Revoked a download link")
USED = Action("link.use", "A recipient downloaded their copy by its link")

USUAL_DAYS, MOST_DAYS = 7, 30
# One wording for every cause: an incident or an opt-out is not for whoever holds a link to learn of.
CLOSED = "This link does not work. It may have expired or been revoked. Ask whoever sent it."


def make_link(access: Access, copy: Copy, days: int = USUAL_DAYS) -> tuple[Link, str]:
    """The link and its path, which is not stored and cannot be shown again. It ends with its copy at the latest."""
    if not 1 <= days <= MOST_DAYS:
        raise ClinSynthError(f"A link lasts from 1 to {MOST_DAYS} days.")
    clear(export_of(access, copy.disclosure, copy))
    assert copy.expires_at is not None
    secret, until = secrets.token_urlsafe(32), min(timezone.now() + timedelta(days=days), copy.expires_at)
    with transaction.atomic():
        link = copy.links.create(digest=digest_of(secret), expires_at=until, created_by=access.user)
        MADE.record(actor=access.user, project=access.project, target=link, copy=copy.id, days=days)
    return link, reverse("disclosures:collect", args=[secret])


@transaction.atomic
def revoke_link(*, actor: User, link: Link) -> None:
    if Link.objects.filter(id=link.id, revoked_at=None).update(revoked_at=timezone.now()):
        REVOKED.record(actor=actor, project=link.copy.disclosure.project, target=link)
    link.refresh_from_db()


def find(secret: str) -> Link | None:
    """A link lends its maker's right to download, and so ends with that."""
    link = Link.objects.filter(digest=digest_of(secret), created_by__is_active=True).first()
    if link is None or not link.is_open:
        return None
    return link if link.copy.disclosure.project.people(Role.MANAGER).filter(id=link.created_by_id).exists() else None


def send_by_link(link: Link) -> FileResponse:
    return send_copy(access_to(link.created_by, link.copy.disclosure.project_id, MANAGERS), link.copy, link)
