"""The list of releases, each one's page, and its downloads."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.core.errors import ClinSynthError
from apps.base.paging import Counted
from apps.corpora.core.kinds import Kind
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.releases import downloads
from apps.releases.access import answer_keys_for, count_answer_keys, releases_for, stopped_for
from apps.releases.describing import id_sentences, policy_facts
from apps.releases.forms.releases import CrosswalkForm, DownloadForm
from apps.releases.making import measuring
from apps.releases.making.patients import opted_out_since
from apps.releases.models import Release
from apps.releases.services import starting
from apps.taggers.access import evaluations_for
from apps.taggers.budgets import UNVERIFIED


@project_view(get=OVERSEERS)
def release_list(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(releases_for(access), 30).get_page(request.GET.get("page"))
    return render(request, "releases/list.html", {"page": page, "stopped": stopped_for(access)[:10]})


@project_view(get=OVERSEERS)
def release_page(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    notes = answer_keys_for(access, release).values(
        "doubt", "note__uid", "note__external_id", "note__source__external_id"
    )
    evidence = evaluations_for(access).filter(tagger=release.tagger, max_leak_rate=release.max_leak_rate)
    others = releases_for(access).filter(source=release.source).exclude(series=release.series)
    context = {
        "release": release,
        "first": notes.first(),
        "page": Paginator(Counted(notes, count_answer_keys(access, release)), 15).get_page(request.GET.get("page")),
        "evaluation": None if release.layer else evidence.filter(seen_patients=0).first(),
        "others": others.count(),
        "opted_out": 0 if release.corrected_by else len(opted_out_since(release)),
        "ids": id_sentences(release),
        "policy": policy_facts(release.rules),
        "unverified": UNVERIFIED,
        "form": DownloadForm(),
        "crosswalk": CrosswalkForm(auto_id="crosswalk_%s"),
        **_against_gold(release),
    }
    return render(request, "releases/release.html", context)


def _against_gold(release: Release) -> dict[str, Any]:
    measurement, gold = measuring.measurement_of(release), measuring.gold_for(release)
    by_kind = measurement.figures["by_kind"] if measurement else {}
    is_current = measurement and measurement.gold == gold and not measuring.staleness(measurement)
    return {
        "measurement": measurement,
        "gold_cautions": measuring.cautions(release, measurement) if measurement else [],
        "newer_gold": None if is_current else gold,
        "kinds": [
            (kind.caption, release.counts.get(kind), by_kind.get(kind))
            for kind in Kind
            if kind in release.counts or kind in by_kind
        ],
    }


@project_view(post=MANAGERS)
def measure(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    return redirect(starting.start_measuring(actor=access.user, release=release))


@project_view(get=MANAGERS)
def download(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponseBase:
    release = get_object_or_404(releases_for(access), id=release_id)
    form = DownloadForm({"to": request.GET.get("to", "jsonl")})
    if not form.is_valid():
        raise ClinSynthError("There is no such format.")
    return downloads.send_release(access, release, form.cleaned_data["to"])


@project_view(get=MANAGERS)
def answer_key(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponseBase:
    return downloads.send_answer_key(access, get_object_or_404(releases_for(access), id=release_id))


@project_view(get=MANAGERS)
def crosswalk(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponseBase:
    release = get_object_or_404(releases_for(access), id=release_id)
    form = CrosswalkForm({"of": "patients", "to": "xlsx", **request.GET.dict()})
    if not form.is_valid():
        raise ClinSynthError("There is no such crosswalk.")
    return downloads.send_crosswalk(access, release, **form.cleaned_data)


@project_view(get=MANAGERS)
def policy_file(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponseBase:
    return downloads.send_policy(access, get_object_or_404(releases_for(access), id=release_id))
