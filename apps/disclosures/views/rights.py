"""A patient's pages. An id is only ever posted: addresses hold the patient's random key."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.confirming import confirm_password
from apps.base.forms import posted, refusals_on
from apps.disclosures.forms.rights import ErasureForm, PatientForm
from apps.disclosures.rights import erasing, persons
from apps.disclosures.rights.holdings import holdings_of
from apps.disclosures.rights.statement import send_statement
from apps.projects.access import OVERSEERS, Access, project_view


@project_view(get=OVERSEERS, post=OVERSEERS)
def find(request: HttpRequest, access: Access) -> HttpResponse:
    form, found = PatientForm(posted(request)), None
    if form.is_valid():
        with refusals_on(form):
            found = persons.find(access, form.cleaned_data["identifier"])
            if len(found) == 1:
                return redirect("disclosures:patient", access.project.id, found[0].patient.uid)
    page = Paginator(persons.erasures_for(access), 25).get_page(request.GET.get("page"))
    context = {"form": form, "found": found, "page": page, "opt_outs": access.project.opt_outs.count()}
    return render(request, "disclosures/rights/find.html", context)


@project_view(get=OVERSEERS)
def patient(request: HttpRequest, access: Access, patient_id: UUID) -> HttpResponse:
    person = persons.person_for(access, patient_id)
    if erasure := persons.erasures_for(access).filter(patient=person.patient).first():
        return redirect(erasure)
    context = {
        "person": person,
        "holdings": holdings_of(access.project, person.notes),
        "may_erase": access.holds(erasing.erasers_of(access.project)),
    }
    return render(request, "disclosures/rights/patient.html", context)


@project_view(get=OVERSEERS)
def statement(request: HttpRequest, access: Access, patient_id: UUID) -> HttpResponseBase:
    return send_statement(access, persons.person_for(access, patient_id))


@project_view(post=OVERSEERS)
def opt_out(request: HttpRequest, access: Access, patient_id: UUID) -> HttpResponse:
    persons.opt_out(access, persons.person_for(access, patient_id))
    messages.success(request, "The patient has opted out.")
    return redirect("disclosures:patient", access.project.id, patient_id)


@project_view(get=OVERSEERS, post=OVERSEERS)
def erase(request: HttpRequest, access: Access, patient_id: UUID) -> HttpResponse:
    access.require(erasing.erasers_of(access.project))
    person, form = persons.person_for(access, patient_id), ErasureForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            confirm_password(request, access.user, form.cleaned_data["password"])
            return redirect(erasing.start_erasure(access, person))
    preview = erasing.preview_of(person)
    context = {"person": person, "form": form, "preview": preview, "going": erasing.in_words(preview.counts)}
    return render(request, "disclosures/rights/erase.html", context)


@project_view(get=OVERSEERS, post=OVERSEERS)
def erasure(request: HttpRequest, access: Access, erasure_id: UUID) -> HttpResponse:
    found = get_object_or_404(persons.erasures_for(access), id=erasure_id)
    if request.method == "POST":
        erasing.resume(access, found)
        return redirect(found)
    context = {
        "erasure": found,
        "holdings": erasing.holdings_after(found),
        "released_ids": erasing.released_ids(found),
        "gone": erasing.in_words(found.counts),
        "may_erase": access.holds(erasing.erasers_of(access.project)),
    }
    return render(request, "disclosures/rights/erasure.html", context)


@project_view(get=OVERSEERS)
def confirmation(request: HttpRequest, access: Access, erasure_id: UUID) -> HttpResponseBase:
    return send_statement(access, get_object_or_404(persons.erasures_for(access), id=erasure_id))
