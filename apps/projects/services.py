from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.projects.models import Invitation, Membership, Project, Role

CREATED = Action("project.create", "Created the project")
CHANGED = Action("project.change", "Changed the project's name or description")
ROLE_GRANTED = Action("role.grant", "Gave a role")
ROLE_REMOVED = Action("role.remove", "Removed a role")


@transaction.atomic
def create_project(*, actor: User, name: str, language: str, description: str = "") -> Project:
    project = Project.objects.create(name=name, language=language, description=description)
    CREATED.record(actor=actor, project=project, target=project)
    add_member(actor=actor, project=project, user=actor, role=Role.MANAGER)
    return project


@transaction.atomic
def describe_project(*, actor: User, project: Project, name: str, description: str) -> None:
    project.name, project.description = name, description
    project.save(update_fields=["name", "description"])
    CHANGED.record(actor=actor, project=project, target=project)


def check_may_grant(*, actor: User, project: Project, role: str) -> None:
    """Officers check the managers' work, so managers neither appoint nor remove them.

    An administrator appoints a manager only where every one has been deactivated, which would strand the project.
    """
    if role == Role.OFFICER:
        if not actor.is_administrator:
            raise ClinSynthError("Only an administrator appoints or removes a privacy officer.")
    elif actor not in (managers := project.people(Role.MANAGER)):
        if not (actor.is_administrator and role == Role.MANAGER):
            raise ClinSynthError("Only a manager of the project gives or removes this role.")
        if managers:
            raise ClinSynthError("This project has a manager, so only a manager can appoint another.")


@transaction.atomic
def grant_role(*, actor: User, project: Project, user: User, role: str) -> Membership:
    check_may_grant(actor=actor, project=project, role=role)
    if role == Role.MANAGER and user == actor and actor not in project.people(Role.MANAGER):
        raise ClinSynthError("You cannot appoint yourself as manager. Appoint someone else.")
    return add_member(actor=actor, project=project, user=user, role=role)


@transaction.atomic
def add_member(*, actor: User | None, project: Project, user: User, role: str) -> Membership:
    """For callers that have established the right to give this role."""
    if role == Role.OFFICER and user == actor:
        raise ClinSynthError("You cannot appoint yourself as privacy officer. Appoint someone else.")
    membership, created = project.memberships.get_or_create(user=user, role=role)
    if role == Role.OFFICER:
        Project.objects.filter(id=project.id, governed_since=None).update(governed_since=timezone.now())
    if created:
        ROLE_GRANTED.record(actor=actor, project=project, target=user, role=str(role))
    return membership


@transaction.atomic
def remove_role(*, actor: User, membership: Membership) -> None:
    project, user = membership.project, membership.user
    check_may_grant(actor=actor, project=project, role=membership.role)
    if membership.role == Role.MANAGER:
        if not project.people(Role.MANAGER).exclude(id=user.id).exists():
            raise ClinSynthError("A project needs a manager. Make someone else a manager first.")
        # Otherwise a manager who is leaving could come back by a link made beforehand.
        Invitation.objects.open().filter(project=project, created_by=user).update(closed_at=timezone.now())
    membership.delete()
    ROLE_REMOVED.record(actor=actor, project=project, target=user, role=membership.role)
