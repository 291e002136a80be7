"""Setting a study up, and following its readers."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.forms import posted, refusals_on
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.projects.views.people import show_link
from apps.readers.access import studies_for, study_for
from apps.readers.core import advice, drawing
from apps.readers.forms.judging import JudgesPlaceForm
from apps.readers.forms.readers import PlaceForm
from apps.readers.forms.studies import CandidatesForm, CorpusForm, QuickForm
from apps.readers.models import Study, StudyCorpus
from apps.readers.reports import cautions, charts
from apps.readers.reports.people import people_of
from apps.readers.services import enrolling, studies
from apps.taggers.confined import model_folders

_PAGE = 25


@project_view(get=OVERSEERS)
def study_list(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(studies_for(access, None).prefetch_related("readers"), _PAGE).get_page(request.GET.get("page"))
    rows = [(study, sum(reader.finished for reader in study.readers.all())) for study in page]
    return render(request, "readers/list.html", {"page": page, "rows": rows})


@project_view(get=MANAGERS, post=MANAGERS)
def from_candidates(request: HttpRequest, access: Access, study_id: UUID | None = None) -> HttpResponse:
    study = study_for(access, study_id) if study_id else None
    return _set_up(request, CandidatesForm(access, study, posted(request)), "readers/new.html")


@project_view(get=MANAGERS, post=MANAGERS)
def from_release(request: HttpRequest, access: Access, study_id: UUID | None = None) -> HttpResponse:
    study = study_for(access, study_id) if study_id else None
    return _set_up(request, QuickForm(access, study, posted(request), request.GET.get("release")), "readers/quick.html")


def _set_up(request: HttpRequest, form: CorpusForm, template: str) -> HttpResponse:
    if form.is_valid():
        with refusals_on(form):
            return redirect(form.start())
    return render(request, template, {"form": form, "study": form.study, "model_folders": model_folders})


@project_view(get=OVERSEERS)
def study_page(request: HttpRequest, access: Access, study_id: UUID) -> HttpResponse:
    study = study_for(access, study_id)
    corpora = [_described(corpus) for corpus in study.corpora.select_related("provenance", "release").defer("scripted")]
    return render(request, "readers/study.html", {"study": study, "corpora": corpora, "enough": advice.ENOUGH_LEAKS})


def _described(corpus: StudyCorpus) -> dict[str, Any]:
    counts = [[one[kind] for kind in corpus.kinds] for one in corpus.candidates]
    medians = drawing.median_counts(corpus.candidates) if counts else {}
    return {
        "corpus": corpus,
        "outlooks": cautions.outlooks_of(corpus),
        "advice": cautions.advice_on(corpus),
        "all_enough": all(map(advice.is_enough, corpus.tallies.values())),
        "recommended": advice.recommended(corpus.tallies, corpus.trials),
        "cautions": cautions.cautions_on(corpus),
        "candidates": [(own, sum(own)) for own in counts],
        "medians": [medians[kind] for kind in corpus.kinds] if medians else [],
        "chart": charts.candidates(corpus) if len(counts) > 1 else None,
    }


@project_view(get=OVERSEERS, post=MANAGERS)
def readers_page(request: HttpRequest, access: Access, study_id: UUID) -> HttpResponse:
    study = study_for(access, study_id)
    form = PlaceForm(study, posted(request))
    if form.is_valid():
        with refusals_on(form):
            return give_place(request, access, study, form)
    return render(request, "readers/readers.html", {"study": study, "people": people_of(study), "form": form})


def give_place(request: HttpRequest, access: Access, study: Study, form: PlaceForm | JudgesPlaceForm) -> HttpResponse:
    if user := form.cleaned_data["user"]:
        enrolling.enrol(actor=access.user, study=study, user=user, place=form.place)
        messages.success(request, f"{user.name} will find the study on the project's first page.")
        return redirect(access.project if user == access.user else request.path)
    invitee = form.cleaned_data["invitee"]
    reader, path = enrolling.invite(actor=access.user, study=study, place=form.place, invitee=invitee)
    assert reader.invitation is not None
    return show_link(request, reader.invitation, path, back=request.path)


@project_view(post=MANAGERS)
def admit(request: HttpRequest, access: Access, study_id: UUID, reader_id: UUID) -> HttpResponse:
    reader = get_object_or_404(study_for(access, study_id, None).readers, id=reader_id)
    enrolling.admit(actor=access.user, reader=reader)
    messages.success(request, f"{reader.name} can read. The results will say that they have seen the originals.")
    return redirect(reader.study.people_url)


@project_view(post=MANAGERS)
def withdraw(request: HttpRequest, access: Access, study_id: UUID, reader_id: UUID) -> HttpResponse:
    reader = get_object_or_404(study_for(access, study_id, None).readers, id=reader_id)
    enrolling.withdraw(actor=access.user, reader=reader)
    messages.success(request, f"{reader.name} can no longer read this study.")
    return redirect(reader.study.people_url)


@project_view(post=MANAGERS)
def weaken(request: HttpRequest, access: Access, study_id: UUID, corpus_id: UUID) -> HttpResponse:
    corpus = get_object_or_404(study_for(access, study_id).corpora, id=corpus_id)
    return redirect(studies.start_weakened(actor=access.user, corpus=corpus))


@project_view(post=MANAGERS)
def set_closed(request: HttpRequest, access: Access, study_id: UUID, closed: bool) -> HttpResponse:
    study = study_for(access, study_id, None)
    studies.set_closed(actor=access.user, study=study, closed=closed)
    messages.success(request, "Readers can no longer open its notes." if closed else "Readers can go on.")
    return redirect(study)


@project_view(post=MANAGERS)
def delete(request: HttpRequest, access: Access, study_id: UUID) -> HttpResponse:
    studies.delete_study(actor=access.user, study=study_for(access, study_id, None))
    messages.success(request, "The study is deleted.")
    return redirect("readers:list", access.project.id)
