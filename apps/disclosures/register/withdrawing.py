"""Deleting the files of copies. Their rows, hashes and fingerprints stay, since the recipient may still hold them."""

import shutil
from functools import partial

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.disclosures.models import Copy
from apps.exports.services import Content
from apps.notices.services import notify
from apps.oversight.models.requests import Request
from apps.projects.models import Role
from apps.releases.models import Release

WITHDRAWN = Action("copy.withdraw", "Withdrew a copy")

EXPIRED = "Its time for downloading ended."
UNAPPROVED = "Its approval was revoked or withdrawn."
SUPERSEDED = "A corrected version took its place."
DELETED = "Its notes were deleted."
BY_HAND = "A manager or an officer withdrew it."


@transaction.atomic
def withdraw(copy: Copy, reason: str, *, actor: User | None = None) -> None:
    """End its downloads and links for good. The file goes when the transaction commits. `reason` is fixed words."""
    changes = {"withdrawn_at": timezone.now(), "withdrawn_because": reason[:200]}
    if Copy.objects.filter(id=copy.id, withdrawn_at=None).update(**changes):
        WITHDRAWN.record(actor=actor, project=copy.disclosure.project, target=copy, sha256=copy.sha256)
    copy.refresh_from_db()
    if copy.job:
        transaction.on_commit(partial(shutil.rmtree, copy.job.folder, ignore_errors=True))


@transaction.atomic
def retire(old: Release) -> None:
    """For a version that has been corrected. Officers are told who still holds it."""
    entries = old.project.disclosures.filter(approval__corpus=old.corpus_id, approval__content=Content.RELEASE)
    for entry in entries.select_related("approval__recipient"):
        for copy in entry.copies.all():
            withdraw(copy, SUPERSEDED)
        if entry.is_held:
            title = f"{entry.approval.recipient.name} holds a release that has now been corrected"
            people, url = old.project.people(Role.OFFICER), entry.get_absolute_url()
            notify(people=people, project=old.project, title=title, url=url, once=f"corrected:{entry.id}")


def withdraw_dead_copies() -> None:
    """Guards have stopped their downloads already. This only keeps notes from lying about in files."""
    corrected = Release.objects.filter(corrects__isnull=False).values("corrects__corpus")
    dead = {
        UNAPPROVED: ~Q(disclosure__approval__state=Request.State.APPROVED),
        SUPERSEDED: Q(disclosure__approval__corpus__in=corrected),
        DELETED: Q(disclosure__approval__corpus=None),
        EXPIRED: Q(expires_at__lte=timezone.now()),
    }
    for reason, condition in dead.items():
        for copy in Copy.objects.filter(condition, withdrawn_at=None).exclude(sha256=""):
            withdraw(copy, reason)
