from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.core.errors import ClinSynthError
from apps.base.forms import posted, refusals_on
from apps.corpora.core.kinds import Kind
from apps.corpora.schemes import labels_of
from apps.corpora.views.browsing import neighbours
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.releases import downloads, services
from apps.releases.access import answer_key_for, releases_for, sources_for
from apps.releases.comparison import aligned_lines
from apps.releases.forms import DownloadForm, ReleaseForm
from apps.taggers.access import evaluations_for


@project_view(get=OVERSEERS)
def release_list(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(releases_for(access), 30).get_page(request.GET.get("page"))
    return render(request, "releases/list.html", {"page": page})


@project_view(get=MANAGERS, post=MANAGERS)
def new_release(request: HttpRequest, access: Access) -> HttpResponse:
    form = ReleaseForm(access, posted(request), initial=request.GET.dict())
    if form.is_valid():
        with refusals_on(form):
            return redirect(services.start_release(actor=access.user, **form.cleaned_data))
    return render(request, "releases/new.html", {"form": form, "ready": sources_for(access).exists()})


@project_view(get=OVERSEERS)
def release_page(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    notes = release.corpus.notes.order_by("source_id").values("uid", "external_id", "source__external_id")
    page = Paginator(notes, 15).get_page(request.GET.get("page"))
    evidence = evaluations_for(access).filter(tagger=release.tagger, max_leak_rate=release.max_leak_rate)
    context = {
        "release": release,
        "kinds": [(kind.caption, release.counts[kind]) for kind in Kind if kind in release.counts],
        "page": page,
        "evaluation": None if release.layer else evidence.filter(seen_patients=0).first(),
        "others": releases_for(access).filter(source=release.source).exclude(id=release.id).count(),
        "form": DownloadForm(),
    }
    return render(request, "releases/release.html", context)


@project_view(get=OVERSEERS)
def compare(request: HttpRequest, access: Access, release_id: UUID, note_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    original, key = answer_key_for(access, release, note_id)
    context = {
        "release": release,
        "original": original,
        "released": key.note,
        "lines": aligned_lines(original.text, key.note.text, key.replacements),
        "replaced": sum(not change.kept for change in key.replacements),
        "labels": labels_of(access.project),
        **neighbours(release.corpus.notes.all(), key.note, order="source_id"),
    }
    return render(request, "releases/compare.html", context)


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
