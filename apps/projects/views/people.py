from uuid import UUID

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from apps.accounts import provider
from apps.accounts.forms import NewAccountForm
from apps.accounts.models import User
from apps.base.forms import posted, refusals_on
from apps.projects import invitations, services
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.projects.forms import InvitationForm, RoleForm
from apps.projects.models import Invitation


def show_link(request: HttpRequest, invitation: Invitation, path: str, *, back: str) -> HttpResponse:
    context = {"invitation": invitation, "link": request.build_absolute_uri(path), "back": back}
    return render(request, "projects/link.html", context)


@project_view(get=OVERSEERS, post=MANAGERS)
def people(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    granting = "grant-role" in request.POST
    invitation_form = InvitationForm(None if granting else posted(request))
    role_form = RoleForm(project, request.POST if granting else None)
    if invitation_form.is_valid():
        invitation, path = invitations.invite(actor=access.user, project=project, **invitation_form.cleaned_data)
        return show_link(request, invitation, path, back=request.path)
    if role_form.is_valid():
        membership = services.grant_role(actor=access.user, project=project, **role_form.cleaned_data)
        messages.success(request, f"{membership.user} now has the role of {membership.get_role_display().lower()}.")
        return redirect("projects:people", project.id)
    context = {
        "memberships": project.memberships.select_related("user"),
        "invitations": Invitation.objects.open().filter(project=project),
        "invitation_form": invitation_form,
        "role_form": role_form,
    }
    return render(request, "projects/people.html", context)


@project_view(post=MANAGERS)
def remove_role(request: HttpRequest, access: Access, membership_id: UUID) -> HttpResponse:
    membership = get_object_or_404(access.project.memberships, id=membership_id)
    services.remove_role(actor=access.user, membership=membership)
    messages.success(request, f"{membership.user} no longer has the role of {membership.get_role_display().lower()}.")
    if membership.user == access.user:
        return redirect("projects:home")
    return redirect("projects:people", access.project.id)


@project_view(post=MANAGERS)
def withdraw_invitation(request: HttpRequest, access: Access, invitation_id: UUID) -> HttpResponse:
    invitation = get_object_or_404(Invitation, project=access.project, id=invitation_id)
    invitations.withdraw(actor=access.user, invitation=invitation)
    messages.success(request, "The link no longer works.")
    return redirect("projects:people", access.project.id)


@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link uses nothing up, since mail scanners open links too."""
    invitation = invitations.find(secret)
    if invitation is None:
        return render(request, "refused.html", {"reason": invitations.CLOSED}, status=404)
    destination = invitation.project or "projects:home"
    if isinstance(request.user, User) and request.method == "POST":
        invitations.accept(invitation=invitation, user=request.user)
        return redirect(destination)
    form = NewAccountForm(posted(request))
    if form.is_valid():
        given = form.cleaned_data
        with refusals_on(form):
            user = invitations.accept_with_new_account(
                invitation=invitation, username=given["username"], name=given["name"], password=given["password1"]
            )
            auth.login(request, user, backend="django.contrib.auth.backends.ModelBackend")
            return redirect(destination)
    if provider.name():
        request.session[provider.INVITED] = str(invitation.id)
    context = {"invitation": invitation, "form": form, "provider": provider.name()}
    return render(request, "projects/join.html", context)
