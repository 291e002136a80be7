"""Deleting a project, and what an administrator can still see of it."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from apps.accounts.authentication import administrator
from apps.accounts.confirming import confirm_password
from apps.audit.models import Entry
from apps.audit.verification import verify
from apps.base.forms import posted, refusals_on
from apps.base.templatetags.figures import counted
from apps.disclosures.forms.rights import DeletionForm
from apps.disclosures.rights import deleting
from apps.projects import trail
from apps.projects.access import OVERSEERS, Access, project_view
from apps.projects.trail_filter import TrailFilter


@project_view(get=OVERSEERS, post=OVERSEERS)
def delete(request: HttpRequest, access: Access) -> HttpResponse:
    form = DeletionForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            confirm_password(request, access.user, form.cleaned_data["password"])
            if deleting.delete_project(access, form.cleaned_data["name"]).started_at is None:
                return redirect(request.path)
            messages.success(request, "The project is being deleted. An administrator can still read its audit trail.")
            return redirect("projects:list")
    context = {"form": form, "asked": deleting.pending(access.project), "why_not": deleting.why_not(access)}
    return render(request, "disclosures/rights/delete.html", {**context, "governed": access.project.is_governed()})


@project_view(post=OVERSEERS)
def keep(request: HttpRequest, access: Access) -> HttpResponse:
    deleting.call_off(access)
    messages.success(request, "The project stays.")
    return redirect(access.project)


@require_safe
def deleted_projects(request: HttpRequest) -> HttpResponse:
    page = Paginator(deleting.deletions_for(administrator(request)), 50).get_page(request.GET.get("page"))
    return render(request, "disclosures/rights/deleted.html", {"page": page})


@require_http_methods(["GET", "POST"])
def deleted_project(request: HttpRequest, deletion_id: UUID) -> HttpResponse:
    deletion = get_object_or_404(deleting.deletions_for(administrator(request)), id=deletion_id)
    if request.method == "POST":
        messages.success(request, f"The site's trail is whole: {counted(verify(), 'entry,entries')}, none changed.")
        return redirect(request.path)
    form = TrailFilter(deletion.id, request.GET)
    form.offer_choices()
    page = Paginator(form.entries() if form.is_valid() else Entry.objects.none(), 50).get_page(request.GET.get("page"))
    context = {"deletion": deletion, "form": form, "page": page, "lines": trail.lines(page)}
    return render(request, "disclosures/rights/deleted_trail.html", context)


@require_POST
def retry(request: HttpRequest, deletion_id: UUID) -> HttpResponse:
    actor = administrator(request)
    deleting.try_again(actor=actor, deletion=get_object_or_404(deleting.deletions_for(actor), id=deletion_id))
    return redirect("disclosures:deleted-projects")
