"""Making a release or its next delivery, previewing either, and going on after notes have failed."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.middleware import polled
from apps.base.forms import posted, refusals_on
from apps.corpora.access import originals_for
from apps.corpora.schemes import labels_of
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.releases.access import previews_for, releases_for, stopped_for
from apps.releases.comparison import compare
from apps.releases.forms.releases import DeliveryForm, ReleaseForm
from apps.releases.making.corrections import lasting_fixes
from apps.releases.making.previews import preview_of, quick_outlook
from apps.releases.models import Plan
from apps.releases.services import starting


@project_view(get=MANAGERS, post=MANAGERS)
def new_release(request: HttpRequest, access: Access) -> HttpResponse:
    initial = {
        name: request.GET[name] for name in ("source", "spans", "policy", "max_leak_rate") if name in request.GET
    }
    form = ReleaseForm(access, posted(request), request.FILES or None, initial=initial)
    context = {"ready": originals_for(access).exists(), "opt_outs": access.project.opt_outs.count()}
    return _submitted(request, access, form) or render(request, "releases/new.html", {"form": form, **context})


@project_view(get=MANAGERS, post=MANAGERS)
def next_delivery(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    newest = release.in_series().last() or release
    form = DeliveryForm(access, newest, posted(request))
    context = {"form": form, "release": newest, "lasting": len(lasting_fixes(newest))}
    return _submitted(request, access, form) or render(request, "releases/next.html", context)


def _submitted(request: HttpRequest, access: Access, form: ReleaseForm | DeliveryForm) -> HttpResponse | None:
    previewing = "preview" in request.POST
    if form.is_valid():
        with refusals_on(form):
            plan = form.plan()
            if not previewing:
                return redirect(starting.start_plan(actor=access.user, plan=plan))
            if outlook := quick_outlook(access, plan):
                return _shown(request, access, plan, outlook)
            starting.start_preview(actor=access.user, plan=plan)
            return render(request, "releases/preview.html", {"waiting": plan})
    return render(request, "releases/preview.html", {"refused": form}) if previewing else None


@polled
@project_view(get=MANAGERS)
def preview(request: HttpRequest, access: Access, plan_id: UUID) -> HttpResponse:
    plan = previews_for(access).filter(id=plan_id).first()
    if plan is None:
        job = get_object_or_404(access.project.jobs, kind=starting.PREVIEW, arguments__plan=str(plan_id))
        return render(request, "releases/preview.html", {"error": job.error or "The preview has gone. Ask again."})
    if plan.outlook is None:
        return render(request, "releases/preview.html", {"waiting": plan})
    response = _shown(request, access, plan, plan.outlook)
    plan.delete()
    return response


def _shown(request: HttpRequest, access: Access, plan: Plan, outlook: dict[str, Any]) -> HttpResponse:
    seen, labels = preview_of(access, plan, outlook), labels_of(access.project)
    notes = [(one, compare(one.original, one.released, one.scores, one.findings, labels)) for one in seen.notes]
    return render(request, "releases/preview.html", {"preview": seen, "notes": notes})


@project_view(get=OVERSEERS, post=MANAGERS)
def stopped(request: HttpRequest, access: Access, plan_id: UUID) -> HttpResponse:
    plan = get_object_or_404(stopped_for(access), id=plan_id)
    if request.method == "POST":
        if "discard" not in request.POST:
            return redirect(starting.leave_out_and_retry(actor=access.user, stopped=plan))
        starting.discard(actor=access.user, stopped=plan)
        return redirect("releases:list", access.project.id)
    page = Paginator(plan.failures, 50).get_page(request.GET.get("page"))
    context = {"plan": plan, "page": page, "failed": plan.failed_notes(page)}
    return render(request, "releases/stopped.html", context)
