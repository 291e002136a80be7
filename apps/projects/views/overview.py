from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from apps.accounts.authentication import signed_in
from apps.audit.models import Entry
from apps.base.forms import posted
from apps.base.paging import capped_page, rows_up_to
from apps.projects import services, trail
from apps.projects.access import MANAGERS, MEMBERS, OVERSEERS, Access, may_create_projects, project_view, projects_of
from apps.projects.forms import DescriptionForm
from apps.projects.models import Project
from apps.projects.steps import Checklist, first_due, steps_for
from apps.projects.trail_filter import TrailFilter

ENTRIES_COUNTED = 10_000


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    projects = list(projects_of(user)[:2])
    if not projects and user.is_administrator and Project.objects.exists():
        return redirect("projects:administration")
    return redirect(projects[0] if len(projects) == 1 else "projects:list")


@require_safe
def project_list(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    memberships = user.memberships.select_related("project").order_by("project__name", "project_id", "role")
    return render(request, "projects/list.html", {"memberships": memberships, "may_create": may_create_projects(user)})


@project_view(get=MEMBERS)
def overview(request: HttpRequest, access: Access) -> HttpResponse:
    steps = steps_for(access)
    context = {
        "steps": steps,
        "next_step": first_due(steps),
        "checklist": Checklist.among(steps),
        "due": [step for step in steps if step.is_due and not step.in_checklist],
        "others": [step for step in steps if not step.is_due and not step.in_checklist],
    }
    return render(request, "projects/overview.html", context)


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
    return show_trail(request, access.project.id)


def show_trail(request: HttpRequest, project: UUID | None) -> HttpResponse:
    form = TrailFilter(project, request.GET)
    form.offer_choices()
    entries = form.entries() if form.is_valid() else Entry.objects.none()
    page = capped_page(entries, 50, request.GET.get("page"), rows_up_to(entries), ENTRIES_COUNTED)
    return render(request, "projects/audit.html", {"form": form, "page": page, "lines": trail.lines(page)})
