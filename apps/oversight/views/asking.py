"""A manager's pages: asking, amending, withdrawing, and the recipients."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.core.errors import ClinSynthError
from apps.base.forms import posted, refusals_on
from apps.oversight.approvals import asking, catalogue
from apps.oversight.approvals.access import recipients_for, requests_for
from apps.oversight.approvals.cases import Case
from apps.oversight.approvals.subjects import find_subject
from apps.oversight.forms.requests import ContactForm, RecipientForm, SubjectForm, TermsForm, WithdrawalForm
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view


@project_view(get=MANAGERS, post=MANAGERS)
def ask(request: HttpRequest, access: Access) -> HttpResponse:
    project, named = access.project, SubjectForm(request.GET)
    if not named.is_valid() or not project.governed_since:
        return render(request, "oversight/approvals/choose.html", {"groups": catalogue.groups(access)})
    given = named.cleaned_data
    subject = find_subject(project, given["content"], given["subject"], given["layer"])
    initial = {name: request.GET.get(name) for name in ("recipient", "tier")}
    form = TermsForm(access, subject, posted(request), request.FILES or None, initial=initial)
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            made = asking.ask(actor=access.user, project=project, subject=subject, terms=form.terms())
            messages.success(request, "Your request is sent. You will be told when an officer has decided.")
            return redirect(made)
    return render(request, "oversight/approvals/ask.html", {"form": form, "subject": subject})


@project_view(get=MANAGERS, post=MANAGERS)
def amend(request: HttpRequest, access: Access, request_id: UUID) -> HttpResponse:
    case = Case(get_object_or_404(requests_for(access), id=request_id))
    if not case.request.is_open or case.subject is None:
        raise ClinSynthError(f"This request cannot be amended. {case.standing.sentence}")
    form = TermsForm(access, case.subject, posted(request), request.FILES or None, amends=case.request)
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            comment = form.cleaned_data["comment"]
            asking.amend(actor=access.user, request=case.request, terms=form.terms(), comment=comment)
            messages.success(request, "Your request is sent again.")
            return redirect(case.request)
    context = {"form": form, "subject": case.subject, "amends": case.request, "last": case.request.decisions.last()}
    return render(request, "oversight/approvals/ask.html", context)


@project_view(get=MANAGERS, post=MANAGERS)
def withdraw(request: HttpRequest, access: Access, request_id: UUID) -> HttpResponse:
    asked, form = get_object_or_404(requests_for(access), id=request_id), WithdrawalForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            asking.withdraw(actor=access.user, request=asked, **form.cleaned_data)
            return redirect(asked)
    return render(request, "oversight/approvals/withdraw.html", {"form": form, "asked": asked})


@project_view(get=OVERSEERS, post=OVERSEERS)
def recipients(request: HttpRequest, access: Access) -> HttpResponse:
    form = RecipientForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            asking.add_recipient(actor=access.user, project=access.project, **form.cleaned_data)
            return redirect("oversight:recipients", access.project.id)
    listed = recipients_for(access).annotate(request_count=Count("requests")).order_by("name")
    page = Paginator(listed, 50).get_page(request.GET.get("page"))
    return render(request, "oversight/approvals/recipients.html", {"form": form, "page": page})


@project_view(get=OVERSEERS, post=OVERSEERS)
def recipient(request: HttpRequest, access: Access, recipient_id: UUID) -> HttpResponse:
    one = get_object_or_404(recipients_for(access), id=recipient_id)
    form = ContactForm(posted(request), initial={"contact": one.contact})
    if form.is_valid():
        asking.change_contact(actor=access.user, recipient=one, **form.cleaned_data)
        return redirect("oversight:recipients", access.project.id)
    return render(request, "oversight/approvals/recipient.html", {"form": form, "recipient": one})
