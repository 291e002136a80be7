"""A manager's batches."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.annotation.access import REVIEWERS, batches_for, corpora_to_annotate
from apps.annotation.forms import BatchForm, PracticeForm, ReassignForm
from apps.annotation.models import Item
from apps.annotation.reports.progress import items_with_work, progress_of
from apps.annotation.reports.rounds import suggestion_effect
from apps.annotation.services import batches, queue
from apps.annotation.services.plans import estimate_plan
from apps.base.forms import posted, refusals_on
from apps.base.templatetags.figures import counted
from apps.corpora.access import reference_layers_for
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view


@project_view(get=REVIEWERS)
def batch_list(request: HttpRequest, access: Access) -> HttpResponse:
    if not access.oversees:  # The menu leads everyone here, and an adjudicator's first tab is another.
        return redirect("annotation:agreement", access.project.id)
    states = {state: Count("items", filter=Q(items__state=state)) for state in Item.State.values}
    rows = batches_for(access).annotate(notes=Count("items"), **states).order_by("-created_at")
    return render(request, "annotation/batches.html", {"batches": rows})


def _draw(request: HttpRequest, access: Access, form: PracticeForm, page: str, ready: bool) -> HttpResponse:
    """While the form is being filled in, htmx posts it to get the estimate."""
    estimating = "HX-Request" in request.headers
    context: dict[str, Any] = {"form": form, "ready": ready}
    if form.is_valid():
        with refusals_on(form):
            if not estimating:
                return redirect(batches.start_batch(actor=access.user, plan=form.plan()))
            context |= {"estimate": estimate_plan(form.plan()), "plan": form.plan()}
    return render(request, "annotation/estimate.html" if estimating else page, context)


@project_view(get=MANAGERS, post=MANAGERS)
def new_batch(request: HttpRequest, access: Access) -> HttpResponse:
    form = BatchForm(access, posted(request), initial=request.GET.dict())
    return _draw(request, access, form, "annotation/new_batch.html", corpora_to_annotate(access).exists())


@project_view(get=MANAGERS, post=MANAGERS)
def new_practice(request: HttpRequest, access: Access) -> HttpResponse:
    form = PracticeForm(access, posted(request))
    return _draw(request, access, form, "annotation/new_practice.html", reference_layers_for(access).exists())


@project_view(get=OVERSEERS)
def batch_page(request: HttpRequest, access: Access, batch_id: UUID) -> HttpResponse:
    batch = get_object_or_404(batches_for(access), id=batch_id)
    context = {
        "batch": batch,
        "progress": progress_of(batch),
        "effect": suggestion_effect(access, [batch]),
        "page": Paginator(items_with_work(batch), 50).get_page(request.GET.get("page")),
    }
    return render(request, "annotation/batch.html", context)


@project_view(get=MANAGERS, post=MANAGERS)
def reassign(request: HttpRequest, access: Access, batch_id: UUID) -> HttpResponse:
    batch = get_object_or_404(batches_for(access), id=batch_id)
    form = ReassignForm(access, batch, posted(request), initial=request.GET.dict())
    if form.is_valid():
        with refusals_on(form):
            to, count = form.cleaned_data["to"], form.cleaned_data.get("count")
            chosen = form.chosen(queue.movable(batch))
            moved = queue.reassign(actor=access.user, batch=batch, assignments=chosen, to=to, count=count)
            messages.success(request, f"Moved {counted(moved, 'note')} to {to or 'the queue'}.")
            return redirect(batch)
    return render(request, "annotation/reassign.html", {"form": form, "batch": batch})


@project_view(post=MANAGERS)
def close(request: HttpRequest, access: Access, batch_id: UUID) -> HttpResponse:
    batch = get_object_or_404(batches_for(access), id=batch_id)
    batches.close_batch(actor=access.user, batch=batch)
    messages.success(request, "The batch is closed.")
    return redirect(batch)


@project_view(post=MANAGERS)
def delete(request: HttpRequest, access: Access, batch_id: UUID) -> HttpResponse:
    batches.delete_batch(actor=access.user, batch=get_object_or_404(batches_for(access), id=batch_id))
    messages.success(request, "The batch is deleted.")
    return redirect("annotation:batches", access.project.id)
