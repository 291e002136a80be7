from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.forms import posted, refusals_on
from apps.corpora.access import blind_to, corpora_for, record_listing, reference_layers_for
from apps.corpora.core.notes import Span
from apps.corpora.models import Note
from apps.corpora.schemes import labels_of
from apps.jobs.models import Job
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.taggers import charts, services
from apps.taggers.access import evaluations_for, taggers_for, taggings_for
from apps.taggers.budgets import outlook
from apps.taggers.confined import described, model_folders
from apps.taggers.core.model_archive import HOLDS_WORDS
from apps.taggers.downloads import send_model
from apps.taggers.engine_forms import CombiningForm, ImportForm, ReadyForm, TrainingForm
from apps.taggers.forms import BudgetForm, EvaluationForm, TaggingForm
from apps.taggers.known import used_known_people
from apps.taggers.models import Evaluation
from apps.taggers.rule_sets import site_rules_used


@project_view(get=OVERSEERS)
def tagger_list(request: HttpRequest, access: Access) -> HttpResponse:
    context = {
        "taggers": taggers_for(access),
        "evaluations": evaluations_for(access)[:50],
        "taggings": taggings_for(access)[:20],
    }
    return render(request, "taggers/list.html", context)


def _launch(request: HttpRequest, form: forms.Form, start: Callable[..., Job], page: str, ready: bool) -> HttpResponse:
    if form.is_valid():
        with refusals_on(form):
            return redirect(start(**form.cleaned_data))
    return render(request, page, {"form": form, "ready": ready, "model_folders": model_folders})


@project_view(get=MANAGERS, post=MANAGERS)
def train(request: HttpRequest, access: Access) -> HttpResponse:
    start = partial(services.start_training, actor=access.user, project=access.project)
    form = TrainingForm(
        access, posted(request), initial={"layers": request.GET.getlist("layers")} if request.GET else None
    )
    return _launch(request, form, start, "taggers/train.html", reference_layers_for(access).exists())


@project_view(get=MANAGERS, post=MANAGERS)
def add_ready(request: HttpRequest, access: Access) -> HttpResponse:
    start = partial(services.start_training, actor=access.user, project=access.project)
    return _launch(request, ReadyForm(access, posted(request)), start, "taggers/ready.html", True)


@project_view(get=MANAGERS, post=MANAGERS)
def combine(request: HttpRequest, access: Access) -> HttpResponse:
    start = partial(services.start_combining, actor=access.user, project=access.project)
    form = CombiningForm(access, posted(request))
    return _launch(request, form, start, "taggers/combine.html", taggers_for(access).exists())


@project_view(get=MANAGERS, post=MANAGERS)
def import_model(request: HttpRequest, access: Access) -> HttpResponse:
    start = partial(services.start_import, actor=access.user, project=access.project)
    return _launch(request, ImportForm(posted(request), request.FILES or None), start, "taggers/import.html", True)


@project_view(get=MANAGERS, post=MANAGERS)
def export_model(request: HttpRequest, access: Access, tagger_id: UUID) -> HttpResponseBase:
    tagger = get_object_or_404(taggers_for(access), id=tagger_id)
    if request.method == "POST":
        return send_model(access, tagger)
    return render(request, "taggers/export.html", {"tagger": tagger, "warning": HOLDS_WORDS})


@project_view(get=OVERSEERS)
def budget(request: HttpRequest, access: Access) -> HttpResponse:
    """What the slider shows."""
    form = BudgetForm(access, request.GET)
    if not form.is_valid() and form.errors.keys() != {"max_leak_rate"}:
        return JsonResponse(form.errors, status=400)
    given = form.cleaned_data
    found = outlook(given["tagger"], given.get("max_leak_rate"), given["kinds"] or None)
    if form.errors:
        found = replace(found, kept=False, point=None, explanation="A leak budget is from 0.001% to 100%.")
    chart = charts.leak_curve(found.points, found.point, given.get("max_leak_rate")) if found.points else None
    return JsonResponse(asdict(found) | {"chart": chart})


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
        "no_curve": "" if curve else outlook(tagger, None).explanation,
        "form": BudgetForm(access),
        "settings": described(tagger.engine, tagger.settings),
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
        "used_known_people": used_known_people(evaluation.provenance),
        "site_rules": site_rules_used(evaluation.provenance),
        "labels": labels_of(access.project),
    }
    return render(request, "taggers/evaluation.html", context)


def _leaks_in_context(access: Access, evaluation: Evaluation) -> list[tuple[Note, list[Span]]]:
    ids = {note for note, *_ in evaluation.first_leaks}
    notes = evaluation.gold.corpus.notes.exclude(blind_to(access)).defer("folded").in_bulk(ids)
    return [(notes[note], [Span(*span)]) for note, *span in evaluation.first_leaks if note in notes]
