"""An administrator's pages. They show accounts and the names of projects, and nothing inside a project."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Prefetch, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from apps.accounts import second_factor
from apps.accounts.authentication import administrator
from apps.accounts.models import User
from apps.base.forms import posted, refusals_on
from apps.projects import invitations, services
from apps.projects.forms import AppointmentForm, InviteeForm
from apps.projects.models import Invitation, Membership, Project, Role
from apps.projects.views.overview import show_trail
from apps.projects.views.people import show_link


def _officers() -> QuerySet[Membership]:
    return Membership.objects.filter(role=Role.OFFICER).select_related("user")


def _without_a_manager() -> QuerySet[Project]:
    """One that is being deleted has no members at all, and needs none."""
    managers = Membership.objects.filter(role=Role.MANAGER)
    managed = managers.filter(user__is_active=True).values("project")
    return Project.objects.filter(id__in=managers.values("project")).exclude(id__in=managed)


def _invitations() -> QuerySet[Invitation]:
    wanted = Q(project=None) | Q(role=Role.OFFICER) | Q(role=Role.MANAGER, project__in=_without_a_manager())
    return Invitation.objects.open().filter(wanted).select_related("project")


@require_http_methods(["GET", "POST"])
def administration(request: HttpRequest) -> HttpResponse:
    actor = administrator(request)
    form = InviteeForm(posted(request))
    if form.is_valid():
        return show_link(
            request, *invitations.invite_administrator(actor=actor, **form.cleaned_data), back=request.path
        )
    context = {
        "accounts": User.objects.select_related("identity", "second_factor"),
        "two_factor_required": second_factor.is_required(),
        "projects": Project.objects.prefetch_related(Prefetch("memberships", _officers(), to_attr="officers")),
        "stranded": _without_a_manager(),
        "invitations": _invitations(),
        "form": form,
    }
    return render(request, "projects/administration.html", context)


@require_http_methods(["GET", "POST"])
def appoint_officer(request: HttpRequest, project_id: UUID) -> HttpResponse:
    actor = administrator(request)
    return _appoint(request, actor, get_object_or_404(Project, id=project_id), Role.OFFICER)


@require_http_methods(["GET", "POST"])
def appoint_manager(request: HttpRequest, project_id: UUID) -> HttpResponse:
    actor = administrator(request)
    return _appoint(request, actor, get_object_or_404(_without_a_manager(), id=project_id), Role.MANAGER)


def _appoint(request: HttpRequest, actor: User, project: Project, role: Role) -> HttpResponse:
    form = AppointmentForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            if (user := form.cleaned_data["user"]) is None:
                invitation, path = invitations.invite(actor=actor, project=project, role=role)
                return show_link(request, invitation, path, back=reverse("projects:administration"))
            services.grant_role(actor=actor, project=project, user=user, role=role)
            messages.success(request, f"{user} is now a {role.label.lower()} of {project.name}.")
            return redirect("projects:administration")
    return render(request, f"projects/appoint_{role}.html", {"project": project, "form": form})


@require_POST
def remove_officer(request: HttpRequest, membership_id: UUID) -> HttpResponse:
    actor = administrator(request)
    membership = get_object_or_404(_officers(), id=membership_id)
    services.remove_role(actor=actor, membership=membership)
    messages.success(request, f"{membership.user} is no longer a privacy officer of {membership.project.name}.")
    return redirect("projects:administration")


@require_POST
def withdraw_invitation(request: HttpRequest, invitation_id: UUID) -> HttpResponse:
    actor = administrator(request)
    invitations.withdraw(actor=actor, invitation=get_object_or_404(_invitations(), id=invitation_id))
    messages.success(request, "The link no longer works.")
    return redirect("projects:administration")


@require_safe
def site_trail(request: HttpRequest) -> HttpResponse:
    administrator(request)
    return show_trail(request, None)
