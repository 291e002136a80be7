"""Who may do what in a project. Every page and API view of a project goes through `access_to`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import wraps
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseNotAllowed

from apps.accounts.authentication import signed_in
from apps.accounts.models import User
from apps.base.core.errors import ClinSynthError
from apps.projects.models import Membership, Project, Role

Roles = Collection[Role]

MEMBERS = frozenset(Role)
MANAGERS = frozenset({Role.MANAGER})
# Those who may see any note, and the evidence made from notes.
OVERSEERS = frozenset({Role.MANAGER, Role.OFFICER})


class Channel(Enum):
    PAGE = auto()
    API = auto()  # By someone who is signed in, as the pages' own scripts call it.
    TOKEN = auto()


@dataclass(frozen=True, slots=True)
class Access:
    """A person in a project, with the roles that they hold there, how they came, and the approval that they named."""

    user: User
    project: Project
    roles: frozenset[Role]
    channel: Channel = Channel.PAGE
    approval: UUID | None = None
    # The approval, if any, of each export that the guards have passed in this request.
    cleared: list[UUID | None] = field(default_factory=list, init=False, compare=False)

    def through(self, request: HttpRequest, channel: Channel) -> "Access":
        named = request.GET.get("approval")
        try:
            return replace(self, channel=channel, approval=UUID(named) if named else None)
        except ValueError as error:
            raise ClinSynthError("The parameter “approval” must be the id of an approved request.") from error

    def holds(self, roles: Roles) -> bool:
        return not self.roles.isdisjoint(roles)

    def require(self, roles: Roles) -> None:
        if not self.holds(roles):
            wanted = " or ".join(role.label.lower() for role in Role if role in roles)
            raise PermissionDenied(f"This needs the role of {wanted}.")

    @property
    def manages(self) -> bool:
        return self.holds(MANAGERS)

    @property
    def oversees(self) -> bool:
        return self.holds(OVERSEERS)

    @property
    def role_names(self) -> list[str]:
        return [role.label for role in Role if role in self.roles]


def access_to(user: User, project_id: UUID, roles: Roles) -> Access:
    """An outsider gets 404, as if there were no such project, and a member without one of `roles` gets 403."""
    held = list(Membership.objects.filter(user=user, project_id=project_id).select_related("project").order_by())
    if not held:
        raise Http404
    access = Access(user, held[0].project, frozenset(Role(membership.role) for membership in held))
    access.require(roles)
    return access


def projects_of(user: User) -> QuerySet[Project]:
    return Project.objects.filter(id__in=user.memberships.values("project"))


def may_create_projects(user: User) -> bool:
    return user.is_administrator or user.memberships.filter(role=Role.MANAGER).exists()


View = Callable[..., HttpResponseBase]


def project_view(*, get: Roles = (), post: Roles = ()) -> Callable[[View], View]:
    """Give a view an `Access` in place of its `project_id`. Each method is open to the roles named for it, only."""
    allowed = {method: roles for method, roles in {"GET": get, "HEAD": get, "POST": post}.items() if roles}

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, project_id: UUID, **arguments: Any) -> HttpResponseBase:
            access = access_to(signed_in(request), project_id, MEMBERS).through(request, Channel.PAGE)
            request.access = access  # type: ignore[attr-defined]
            if request.method not in allowed:
                return HttpResponseNotAllowed(allowed)
            access.require(allowed[request.method])
            return view(request, access, **arguments)

        return guarded

    return decorate
