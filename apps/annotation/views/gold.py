"""Frozen gold, and what it may lack."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.middleware import polled
from apps.annotation.access import ADJUDICATORS, CURATORS, REVIEWERS, misses_for, record_items, versions_for
from apps.annotation.forms import FreezeForm, SearchForm
from apps.annotation.reports.gold import credited, entries_of, pools_for
from apps.annotation.services import misses
from apps.annotation.services.gold import freeze
from apps.base.forms import posted, refusals_on
from apps.corpora.schemes import labels_of
from apps.jobs.models import UNFINISHED
from apps.projects.access import Access, project_view

CONTEXT = 90


@project_view(get=REVIEWERS, post=CURATORS)
def gold(request: HttpRequest, access: Access) -> HttpResponse:
    form = FreezeForm(access, posted(request))
    if form.is_valid():
        with refusals_on(form):
            return redirect(freeze(actor=access.user, **form.cleaned_data))
    context = {"pools": pools_for(access), "versions": versions_for(access), "form": form}
    return render(request, "annotation/gold.html", context)


@project_view(get=REVIEWERS)
def version_page(request: HttpRequest, access: Access, version_id: UUID) -> HttpResponse:
    version = get_object_or_404(versions_for(access), id=version_id)
    page = Paginator(entries_of(access, version), 20).get_page(request.GET.get("page"))
    context = {
        "version": version,
        "page": page,
        "hidden": version.layer.note_count - page.paginator.count,
        "notes": credited(access, version, list(page)),
        "labels": labels_of(access.project),
    }
    return render(request, "annotation/version.html", context)


@project_view(get=CURATORS, post=CURATORS)
def possible_misses(request: HttpRequest, access: Access) -> HttpResponse:
    form = SearchForm(access, posted(request))
    if form.is_valid():
        with refusals_on(form):
            misses.start_search(actor=access.user, project=access.project, **form.cleaned_data)
            return redirect("annotation:misses", access.project.id)
    page = Paginator(misses_for(access), 30).get_page(request.GET.get("page"))
    record_items(access, [miss.item for miss in page])
    rows = [
        (
            miss,
            miss.item.note.text[max(miss.start - CONTEXT, 0) : miss.start],
            miss.item.note.text[miss.end :][:CONTEXT],
        )
        for miss in page
    ]
    context = {
        "form": form,
        "page": page,
        "rows": rows,
        "search": access.project.jobs.filter(kind=misses.SEARCH).first(),
        "labels": labels_of(access.project),
    }
    return render(request, "annotation/misses.html", context)


@polled
@project_view(get=CURATORS)
def search_progress(request: HttpRequest, access: Access) -> HttpResponse:
    """Adjudicators cannot see the project's jobs, so the page of possible misses watches its own."""
    running = access.project.jobs.filter(kind=misses.SEARCH, state__in=UNFINISHED).exists()
    return HttpResponse(status=204) if running else HttpResponseClientRefresh()


@project_view(post=ADJUDICATORS)
def decide(request: HttpRequest, access: Access, miss_id: UUID) -> HttpResponse:
    accept = request.POST.get("accept") == "yes"
    misses.decide(actor=access.user, miss=get_object_or_404(misses_for(access), id=miss_id), accept=accept)
    messages.success(request, "Added to the gold. The next version will have it." if accept else "Dismissed.")
    return redirect("annotation:misses", access.project.id)
