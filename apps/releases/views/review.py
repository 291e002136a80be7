"""Reviewing a release: its doubtful places, each note beside its original, the fixes and the versions."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.forms import posted, refusals_on
from apps.base.paging import Counted
from apps.base.templatetags.figures import counted
from apps.corpora.access import is_blind, record_listing
from apps.corpora.schemes import labels_of
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.releases import comparison
from apps.releases.access import answer_key_for, count_findings, findings_for, fixes_for, neighbours_of, releases_for
from apps.releases.forms.fixes import FixForm
from apps.releases.making.corrections import fields_to_drop
from apps.releases.making.patients import opted_out_since
from apps.releases.models import Finding, Fix, Release
from apps.releases.services import fixing, starting


def _may_fix(access: Access, release: Release) -> bool:
    return access.manages and not release.corrected_by and not is_blind(access, release.originals())


@project_view(get=OVERSEERS)
def review(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    findings = findings_for(access, release)
    counts = count_findings(access, release)
    shown = next((group for group in Finding.Group if group.name.lower() == request.GET.get("show")), None)
    listed, count = (findings.filter(group=shown), counts[shown]) if shown else (findings, counts.total())
    page = Paginator(Counted(listed, count), 25).get_page(request.GET.get("page"))
    record_listing(access, release.source, {finding.original.id: finding.original for finding in page}.values())
    context = {
        "release": release,
        "page": page,
        "shown": shown,
        "groups": [(group, counts[group]) for group in Finding.Group if group in counts],
        "total": counts.total(),
        "labels": labels_of(access.project),
        "may_fix": _may_fix(access, release),
        "scan_is_fixed": release.fixes.filter(type=Fix.Type.SCAN).exists(),
    }
    return render(request, "releases/review.html", context)


@project_view(get=OVERSEERS)
def compare(request: HttpRequest, access: Access, release_id: UUID, note_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    key = answer_key_for(access, release, note_id)
    findings, labels = list(findings_for(access, release).filter(note=key.note)), labels_of(access.project)
    initial = {"note": note_id}
    for finding in findings:
        if str(finding.id) == request.GET.get("finding") and not finding.field:
            initial |= _fix_for(finding)
    context = {
        "release": release,
        "original": key.original,
        "released": key.note,
        "comparison": comparison.compare(key.original, key.released(), key.scores, findings, labels),
        "findings": findings,
        "form": FixForm(access, release, initial=initial) if _may_fix(access, release) else None,
        "waiting": release.fixes.count(),
        **neighbours_of(access, release, key),
    }
    return render(request, "releases/compare.html", context)


def _fix_for(finding: Finding) -> dict[str, Any]:
    kind = Fix.Type.MISS if finding.is_miss else Fix.Type.FALSE_TAG
    return {"type": kind, "text": " ".join(finding.text.split()), "label": finding.label}


@project_view(get=OVERSEERS, post=MANAGERS)
def fixes(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    form = FixForm(access, release, posted(request))
    if form.is_valid():
        with refusals_on(form):
            _announce(request, fixing.add_fix(form.fix()))
            if note := form.cleaned_data["note"]:
                return redirect("releases:compare", access.project.id, release.id, note.uid)
            return redirect(request.path)
    listed = list(fixes_for(access, release))
    if listed:
        record_listing(access, release.source, [fix.note for fix in listed if fix.note], searched=True)
    context = {
        "release": release,
        "fixes": listed,
        "hidden": release.fixes.count() - len(listed),
        "dropped": sorted(fields_to_drop(release)),
        "opted_out": 0 if release.corrected_by else len(opted_out_since(release)),
        "form": form if form.is_bound or _may_fix(access, release) else None,
        "labels": labels_of(access.project),
        "series": releases_for(access).filter(series=release.series).order_by("-delivery", "-version"),
    }
    return render(request, "releases/fixes.html", context)


def _announce(request: HttpRequest, fix: Fix) -> None:
    places = f"{'' if fix.is_counted else 'at least '}{counted(fix.places, 'place')}"
    messages.success(request, f"The fix touches {places}. It waits for version {fix.release.version + 1}.")


@project_view(post=MANAGERS)
def reach(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    form = FixForm(access, release, request.POST)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with refusals_on(form):
            fix = form.fix()
            context |= {"reach": (found := fixing.reach_of(fix)), "nowhere": fixing.why_nowhere(fix)}
            record_listing(access, release.source, {key.original for key, _ in found.examples}, searched=True)
    return render(request, "releases/reach.html", context)


@project_view(post=MANAGERS)
def fix_scan(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    _announce(request, fixing.add_fix(fixing.draft_fix(access, release, type=Fix.Type.SCAN)))
    return redirect("releases:fixes", access.project.id, release.id)


@project_view(post=MANAGERS)
def remove_fix(request: HttpRequest, access: Access, release_id: UUID, fix_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    fixing.remove_fix(access, get_object_or_404(fixes_for(access, release), id=fix_id))
    return redirect("releases:fixes", access.project.id, release.id)


@project_view(post=MANAGERS)
def new_version(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    return redirect(starting.start_version(actor=access.user, release=release))
