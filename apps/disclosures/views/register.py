"""The register, one entry's page, and what an officer records on it."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from apps.accounts.confirming import confirm_password
from apps.base.core.errors import ClinSynthError
from apps.base.forms import posted, refusals_on
from apps.disclosures.forms.register import CopyForm, EventForm, FilterForm, RenewalForm
from apps.disclosures.register import incidents, listing, stops, terms
from apps.disclosures.register.access import copies_for, disclosures_for, incidents_for, links_for
from apps.disclosures.register.copies import corpus_of
from apps.oversight.approvals.access import OFFICERS, requests_for
from apps.projects.access import OVERSEERS, Access, project_view


@project_view(get=OVERSEERS)
def register(request: HttpRequest, access: Access) -> HttpResponse:
    form = FilterForm(request.GET, access.project)
    rows = listing.entries(access, **form.cleaned_data) if form.is_valid() else listing.entries(access).none()
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    stopped = stops.stops_of(page)
    context = {
        "form": form,
        "page": page,
        "rows": [(one, stopped.get(one.id)) for one in page],
        "is_empty": not access.project.disclosures.exists(),
    }
    return render(request, "disclosures/register/list.html", context)


@project_view(get=OVERSEERS)
def register_file(request: HttpRequest, access: Access) -> FileResponse:
    form = FilterForm(request.GET, access.project)
    if not form.is_valid():
        raise ClinSynthError(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    return listing.send_register(access, listing.entries(access, **form.cleaned_data))


@project_view(get=OVERSEERS)
def for_approval(request: HttpRequest, access: Access, request_id: UUID) -> HttpResponse:
    asked = get_object_or_404(requests_for(access), id=request_id)
    if entry := disclosures_for(access).filter(approval=asked).first():
        return redirect(entry)
    messages.info(request, "This enters the register once it is approved.")
    return redirect(asked)


@project_view(get=OVERSEERS)
def disclosure(request: HttpRequest, access: Access, disclosure_id: UUID) -> HttpResponse:
    entry = get_object_or_404(disclosures_for(access), id=disclosure_id)
    copies, transfers = copies_for(access).filter(disclosure=entry), entry.transfers.select_related("created_by")
    context = {
        "entry": entry,
        "asked": entry.approval,
        "stop": stops.stop_of(entry),
        "takes_copies": corpus_of(entry) is not None,
        "copies": copies,
        "is_making": any(not copy.sha256 for copy in copies),
        "links": links_for(access).filter(copy__disclosure=entry).select_related("created_by"),
        "page": Paginator(transfers, 20).get_page(request.GET.get("page")),
        "events": entry.events.select_related("created_by"),
        "exposures": entry.exposures.select_related("other"),
        "form": CopyForm(),
        "is_officer": access.holds(OFFICERS),
    }
    return render(request, "disclosures/register/disclosure.html", context)


@sensitive_post_parameters()
@project_view(get=OFFICERS, post=OFFICERS)
def renew(request: HttpRequest, access: Access, disclosure_id: UUID) -> HttpResponse:
    entry, form = get_object_or_404(disclosures_for(access), id=disclosure_id), RenewalForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            confirm_password(request, access.user, form.cleaned_data.pop("password"))
            terms.renew(actor=access.user, disclosure=entry, **form.cleaned_data)
            messages.success(request, "Access is renewed, and the managers have been told.")
            return redirect(entry)
    outlook = terms.outlook_of(entry, access.user)
    form.fields["days"].initial = outlook.longest
    return render(request, "disclosures/register/renew.html", {"entry": entry, "form": form, "outlook": outlook})


@project_view(get=OFFICERS, post=OFFICERS)
def record(request: HttpRequest, access: Access, disclosure_id: UUID, incident_id: UUID | None = None) -> HttpResponse:
    entry = get_object_or_404(disclosures_for(access), id=disclosure_id)
    incident = get_object_or_404(incidents_for(access), id=incident_id) if incident_id else None
    form = EventForm(posted(request), initial={"kind": request.GET.get("kind")})
    if form.is_valid():
        with refusals_on(form):
            if incident:
                incidents.record(actor=access.user, incident=incident, disclosure=entry, **form.cleaned_data)
            else:
                terms.record(actor=access.user, disclosure=entry, **form.cleaned_data)
            return redirect(incident or entry)
    return render(request, "disclosures/register/record.html", {"entry": entry, "form": form})
