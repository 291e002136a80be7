"""The list of requests, and the page on which an officer decides one."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.confirming import confirm_password
from apps.base.forms import posted, refusals_on
from apps.notices.services import mark_read, notices_of
from apps.oversight.approvals import agreements, catalogue, deciding
from apps.oversight.approvals.access import OFFICERS, requests_for
from apps.oversight.approvals.cases import Case
from apps.oversight.approvals.standings import standings
from apps.oversight.core.bases import Basis
from apps.oversight.forms.requests import DecisionForm, RevocationForm
from apps.oversight.models.requests import Request
from apps.projects.access import OVERSEERS, Access, project_view
from apps.projects.models import Role


@project_view(get=OVERSEERS)
def request_list(request: HttpRequest, access: Access) -> HttpResponse:
    requests = requests_for(access).defer("frozen_dossier", "frozen_verdict")
    is_open = {"state__in": [Request.State.WAITING, Request.State.RETURNED]}
    waiting = list(requests.filter(**is_open).reverse())
    page = Paginator(requests.exclude(**is_open), 50).get_page(request.GET.get("page"))
    now = standings([*waiting, *page])
    context = {
        "waiting": [(one, now[one.id]) for one in waiting],
        "decided": [(one, now[one.id]) for one in page],
        "page": page,
        "has_officer": access.project.people(Role.OFFICER).exists(),
    }
    return render(request, "oversight/approvals/list.html", context)


@project_view(get=OVERSEERS, post=OFFICERS)
def request_page(request: HttpRequest, access: Access, request_id: UUID) -> HttpResponse:
    requests = requests_for(access).prefetch_related("decisions__created_by")
    form = DecisionForm(posted(request))
    asked = get_object_or_404(requests, id=request_id)
    if form.is_valid():
        with refusals_on(form):
            confirm_password(request, access.user, form.cleaned_data.pop("password"))
            decided = deciding.decide(actor=access.user, request=asked, **form.cleaned_data)
            messages.success(request, "Your decision is signed, and the manager has been told.")
            return redirect(decided)
        asked = requests.get(id=request_id)
    case = Case(asked)
    if case.verdict:
        form.fields["term_days"].help_text = f"Leave it empty for the tier's {case.verdict.tier.term_days:,} days."
    mark_read(notices_of(access.user).filter(url=asked.get_absolute_url()))
    context = {
        "case": case,
        "asked": asked,
        "form": form,
        "unseen": form.is_bound and form.data.get("seen") != case.seen,
        "hidden": case.is_hidden_from(access),
        "last": list(asked.decisions.all())[-1],
        "ask_again": case.subject.ask_url(access.project) if case.subject else "",
        "basis": Basis(asked.basis),
        "is_officer": access.holds(OFFICERS),
        "may_approve": asked.state == Request.State.WAITING and access.user in case.deciders and not case.refusals,
        "ways": list(catalogue.ways_to_get(asked, case.subject)) if case.subject and case.standing.valid else [],
    }
    return render(request, "oversight/approvals/request.html", context)


@project_view(get=OFFICERS, post=OFFICERS)
def revoke(request: HttpRequest, access: Access, request_id: UUID) -> HttpResponse:
    asked, form = get_object_or_404(requests_for(access), id=request_id), RevocationForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            confirm_password(request, access.user, form.cleaned_data["password"])
            deciding.revoke(actor=access.user, request=asked, reason=form.cleaned_data["reason"])
            return redirect(asked)
    return render(request, "oversight/approvals/revoke.html", {"form": form, "asked": asked})


@project_view(get=OVERSEERS)
def agreement(request: HttpRequest, access: Access, request_id: UUID) -> FileResponse:
    return agreements.send_agreement(access, get_object_or_404(requests_for(access), id=request_id))
