"""Tracing an excerpt, and incidents."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from apps.accounts.confirming import confirm_password
from apps.base.forms import posted, refusals_on
from apps.base.templatetags.figures import counted
from apps.disclosures.forms.incidents import ClosingForm, IncidentForm, RevokeAllForm, TraceForm, WordsForm
from apps.disclosures.register import incidents, reach, stops, tracing
from apps.disclosures.register.access import copies_for, incidents_for
from apps.oversight.approvals.access import OFFICERS
from apps.projects.access import OVERSEERS, Access, project_view
from apps.projects.models import Role


@sensitive_post_parameters()
@project_view(get=OVERSEERS, post=OVERSEERS)
def trace(request: HttpRequest, access: Access) -> HttpResponse:
    form, found = TraceForm(posted(request)), None
    if form.is_valid():
        with refusals_on(form):
            found = tracing.trace(access, form.cleaned_data["excerpt"])
    context = {"form": form, "trace": found, "has_copies": copies_for(access).exclude(scheme=None).exists()}
    return render(request, "disclosures/register/trace.html", context)


@project_view(get=OVERSEERS)
def incident_list(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(incidents_for(access), 50).get_page(request.GET.get("page"))
    return render(request, "disclosures/register/incidents.html", {"page": page})


@sensitive_post_parameters()
@project_view(get=OVERSEERS, post=OVERSEERS)
def new_incident(request: HttpRequest, access: Access) -> HttpResponse:
    form = IncidentForm(posted(request), initial={"released_id": request.GET.get("note", "")})
    if form.is_valid():
        with refusals_on(form):
            return redirect(incidents.open_incident(actor=access.user, project=access.project, **form.cleaned_data))
    return render(request, "disclosures/register/new_incident.html", {"form": form})


@project_view(get=OVERSEERS, post=OFFICERS)
def incident_page(request: HttpRequest, access: Access, incident_id: UUID) -> HttpResponse:
    incident, form = get_object_or_404(incidents_for(access), id=incident_id), ClosingForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            incidents.close(actor=access.user, incident=incident, **form.cleaned_data)
            return redirect(incident)
    holders = incidents.holders_of(incident)
    stopped = stops.stops_of(holder.disclosure for holder in holders)
    context = {
        "incident": incident,
        "holders": [(holder, stopped.get(holder.disclosure.id)) for holder in holders],
        "untold": reach.untold(incident),
        "can_be_revoked": any(holder.can_be_revoked for holder in holders),
        "fix_url": incidents.fix_url(incident),
        "form": form,
        "is_officer": access.holds(OFFICERS),
        "has_officer": access.project.people(Role.OFFICER).exists(),
    }
    return render(request, "disclosures/register/incident.html", context)


@sensitive_post_parameters()
@project_view(get=OFFICERS, post=OFFICERS)
def locate(request: HttpRequest, access: Access, incident_id: UUID) -> HttpResponse:
    incident, form = get_object_or_404(incidents_for(access), id=incident_id), WordsForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            incidents.locate(actor=access.user, incident=incident, **form.cleaned_data)
            return redirect(incident)
    return render(request, "disclosures/register/locate.html", {"form": form})


@project_view(post=OFFICERS)
def suspension(request: HttpRequest, access: Access, incident_id: UUID, suspends: bool) -> HttpResponse:
    incident = get_object_or_404(incidents_for(access), id=incident_id)
    incidents.set_suspension(actor=access.user, incident=incident, suspends=suspends)
    return redirect(incident)


@sensitive_post_parameters()
@project_view(get=OFFICERS, post=OFFICERS)
def revoke_all(request: HttpRequest, access: Access, incident_id: UUID) -> HttpResponse:
    incident, form = get_object_or_404(incidents_for(access), id=incident_id), RevokeAllForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            confirm_password(request, access.user, form.cleaned_data["password"])
            count = incidents.revoke_all(actor=access.user, incident=incident, reason=form.cleaned_data["reason"])
            messages.success(request, f"Revoked {counted(count, 'approval')}.")
            return redirect(incident)
    holders = [holder for holder in incidents.holders_of(incident) if holder.can_be_revoked]
    return render(request, "disclosures/register/revoke.html", {"form": form, "holders": holders})
