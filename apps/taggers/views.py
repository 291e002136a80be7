from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.forms import posted, refusals_on
from apps.corpora.access import blind_to, corpora_for, record_listing, reference_layers_for
from apps.corpora.core.notes import Span
from apps.corpora.models import Note
from apps.corpora.schemes import labels_of
from apps.jobs.models import Job
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.taggers import charts, services
from apps.taggers.access import evaluations_for, taggers_for
from apps.taggers.forms import EvaluationForm, TaggingForm, TrainingForm
from apps.taggers.models import Evaluation


@project_view(get=OVERSEERS)
def tagger_list(request: HttpRequest, access: Access) -> HttpResponse:
    context = {"taggers": taggers_for(access), "evaluations": evaluations_for(access)[:50]}
    return render(request, "taggers/list.html", context)


def _launch(request: HttpRequest, form: forms.Form, start: Callable[..., Job], page: str, ready: bool) -> HttpResponse:
    if form.is_valid():
        with refusals_on(form):
            return redirect(start(**form.cleaned_data))
    return render(request, page, {"form": form, "ready": ready})


@project_view(get=MANAGERS, post=MANAGERS)
def train(request: HttpRequest, access: Access) -> HttpResponse:
    start = partial(services.start_training, actor=access.user, project=access.project)
    form = TrainingForm(access, posted(request))
    return _launch(request, form, start, "taggers/train.html", reference_layers_for(access).exists())


@project_view(get=MANAGERS, post=MANAGERS)
def evaluate(request: HttpRequest, access: Access) -> HttpResponse:
    form = EvaluationForm(access, posted(request), initial=request.GET.dict())
    start = partial(services.start_evaluation, actor=access.user)
    return _launch(request, form, start, "taggers/evaluate.html", reference_layers_for(access).exists())


@project_view(get=MANAGERS, post=MANAGERS)
def tag(request: HttpRequest, access: Access) -> HttpResponse:
    form = TaggingForm(access, posted(request), initial=request.GET.dict())
    start = partial(services.start_tagging, actor=access.user)
    return _launch(request, form, start, "taggers/tag.html", corpora_for(access).exists())


@project_view(get=OVERSEERS)
def tagger_page(request: HttpRequest, access: Access, tagger_id: UUID) -> HttpResponse:
    tagger = get_object_or_404(taggers_for(access), id=tagger_id)
    curve = tagger.leak_curve
    context = {
        "tagger": tagger,
        "training_sets": tagger.training_sets.select_related("layer__corpus"),
        "evaluations": evaluations_for(access).filter(tagger=tagger),
        "curve": curve,
        "chart": charts.leak_curve(curve.points) if curve else None,
    }
    return render(request, "taggers/tagger.html", context)


@project_view(post=MANAGERS)
def delete(request: HttpRequest, access: Access, tagger_id: UUID) -> HttpResponse:
    services.delete_tagger(actor=access.user, tagger=get_object_or_404(taggers_for(access), id=tagger_id))
    messages.success(request, "The tagger is deleted.")
    return redirect("taggers:list", access.project.id)


@project_view(get=OVERSEERS)
def evaluation_page(request: HttpRequest, access: Access, evaluation_id: UUID) -> HttpResponse:
    evaluation = get_object_or_404(evaluations_for(access), id=evaluation_id)
    leaks = _leaks_in_context(access, evaluation)
    record_listing(access, evaluation.gold.corpus, dict.fromkeys(note for note, _ in leaks))
    by_label: list[tuple[str, Any]] = sorted(evaluation.scores["labels"].items(), key=lambda row: -row[1]["gold"])
    context = {
        "evaluation": evaluation,
        "scores": evaluation.scores,
        "by_label": by_label,
        "leaks": leaks,
        "labels": labels_of(access.project),
    }
    return render(request, "taggers/evaluation.html", context)


def _leaks_in_context(access: Access, evaluation: Evaluation) -> list[tuple[Note, list[Span]]]:
    ids = {note for note, *_ in evaluation.first_leaks}
    notes = evaluation.gold.corpus.notes.exclude(blind_to(access)).defer("folded").in_bulk(ids)
    return [(notes[note], [Span(*span)]) for note, *span in evaluation.first_leaks if note in notes]
