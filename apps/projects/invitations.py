"""One-time links: the only way in which accounts and roles reach new people."""

import secrets
from collections.abc import Callable

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from apps.accounts import services as accounts
from apps.accounts.models import User, digest_of
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.projects import services
from apps.projects.models import Invitation, Project

CREATED = Action("invitation.create", "Made an invitation link")
WITHDRAWN = Action("invitation.withdraw", "Withdrew an invitation")
ACCEPTED = Action("invitation.accept", "Accepted an invitation")

CLOSED = "This link has been used, was withdrawn or has expired. Ask for a new one."

Welcome = Callable[[Invitation, User], None]

_WELCOMES: list[Welcome] = []


def on_acceptance(welcome: Welcome) -> Welcome:
    """Register what else a link gives, besides its role. A refusal leaves the link unused."""
    _WELCOMES.append(welcome)
    return welcome


def invite(*, actor: User, project: Project, role: str, invitee: str = "") -> tuple[Invitation, str]:
    """The invitation and the path of its link, which is not stored and cannot be shown again."""
    services.check_may_grant(actor=actor, project=project, role=role)
    return _create(Invitation(created_by=actor, project=project, role=role, invitee=invitee))


@transaction.atomic
def invite_administrator(*, actor: User | None, invitee: str = "") -> tuple[Invitation, str]:
    """`actor` is `None` on the command line, where each new link replaces the one printed before."""
    if actor is None:
        Invitation.objects.open().filter(project=None, created_by=None).update(closed_at=timezone.now())
    return _create(Invitation(created_by=actor, invitee=invitee))


@transaction.atomic
def _create(invitation: Invitation) -> tuple[Invitation, str]:
    secret = secrets.token_urlsafe(32)
    invitation.digest, invitation.expires_at = digest_of(secret), timezone.now() + settings.INVITATION_LIFETIME
    invitation.save()
    CREATED.record(actor=invitation.created_by, project=invitation.project, target=invitation, role=invitation.role)
    return invitation, reverse("projects:join", args=[secret])


def _usable() -> QuerySet[Invitation]:
    return Invitation.objects.open().filter(Q(created_by=None) | Q(created_by__is_active=True))


def find(secret: str) -> Invitation | None:
    return _usable().filter(digest=digest_of(secret)).first()


@transaction.atomic
def withdraw(*, actor: User, invitation: Invitation) -> None:
    if invitation.project:
        services.check_may_grant(actor=actor, project=invitation.project, role=invitation.role)
    _close(invitation)
    WITHDRAWN.record(actor=actor, project=invitation.project, target=invitation)


@transaction.atomic
def accept(*, invitation: Invitation, user: User) -> None:
    if user == invitation.created_by:
        raise ClinSynthError("You made this link. Send it to the person whom it is for, or sign out to try it.")
    _close(invitation)
    ACCEPTED.record(actor=user, project=invitation.project, target=invitation)
    if invitation.project:
        services.add_member(actor=invitation.created_by, project=invitation.project, user=user, role=invitation.role)
    else:
        accounts.make_administrator(user=user)
    for welcome in _WELCOMES:
        welcome(invitation, user)


@transaction.atomic
def accept_with_new_account(*, invitation: Invitation, username: str, name: str, password: str) -> User:
    user = accounts.create_user(username=username, name=name, password=password)
    accept(invitation=invitation, user=user)
    return user


def accept_by_id(invitation_id: str, user: User) -> None:
    """For someone who opened the link, and has come back from single sign-on since."""
    if (invitation := _usable().filter(id=invitation_id).first()) is None:
        raise ClinSynthError(CLOSED)
    accept(invitation=invitation, user=user)


def _close(invitation: Invitation) -> None:
    if not Invitation.objects.open().filter(id=invitation.id).update(closed_at=timezone.now()):
        raise ClinSynthError(CLOSED)
