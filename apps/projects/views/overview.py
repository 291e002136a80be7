from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from apps.accounts.authentication import signed_in
from apps.audit.models import Entry
from apps.base.forms import posted
from apps.projects import services, trail
from apps.projects.access import MANAGERS, MEMBERS, OVERSEERS, Access, may_create_projects, project_view, projects_of
from apps.projects.forms import DescriptionForm
from apps.projects.steps import steps_for


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    projects = list(projects_of(signed_in(request))[:2])
    return redirect(projects[0] if len(projects) == 1 else "projects:list")


@require_safe
def project_list(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    memberships = user.memberships.select_related("project").order_by("project__name", "project_id", "role")
    return render(request, "projects/list.html", {"memberships": memberships, "may_create": may_create_projects(user)})


@project_view(get=MEMBERS)
def overview(request: HttpRequest, access: Access) -> HttpResponse:
    steps = steps_for(access)
    upcoming = next((step for step in steps if not step.done and not step.optional), None)
    return render(request, "projects/overview.html", {"steps": steps, "next_step": upcoming})


@project_view(get=MANAGERS, post=MANAGERS)
def describe(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    form = DescriptionForm(posted(request), initial={"name": project.name, "description": project.description})
    if form.is_valid():
        services.describe_project(actor=access.user, project=project, **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect(project)
    return render(request, "projects/describe.html", {"form": form})


@project_view(get=OVERSEERS)
def audit_trail(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(Entry.objects.filter(project=access.project.id), 50).get_page(request.GET.get("page"))
    return render(request, "projects/audit.html", {"page": page, "lines": trail.lines(page)})
