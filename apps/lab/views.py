from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.forms import posted, refusals_on
from apps.corpora.access import reference_layers_for
from apps.corpora.schemes import labels_of
from apps.lab import charts, findings, services
from apps.lab.access import analyses_for, examples_for, experiments_for, record_examples, with_analyses
from apps.lab.core.analysis import EXAMPLES_KEPT
from apps.lab.core.label_scores import MEASURES
from apps.lab.forms import ExperimentForm, PairForm
from apps.lab.models import Analysis
from apps.lab.plans import estimate
from apps.lab.tables import send_table, tables_of
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.taggers.confined import described, model_folders
from apps.taggers.known import used_known_people
from apps.taggers.rule_sets import site_rules_used

_PAGE = 25
_OF_BUDGETS = ("folds", "defence")


@project_view(get=OVERSEERS)
def experiment_list(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(with_analyses(experiments_for(access)), _PAGE).get_page(request.GET.get("page"))
    evaluated = analyses_for(access).filter(experiment=None).order_by("-created_at")[:_PAGE]
    return render(request, "lab/list.html", {"page": page, "evaluated": evaluated})


@project_view(get=MANAGERS, post=MANAGERS)
def new_experiment(request: HttpRequest, access: Access) -> HttpResponse:
    form = ExperimentForm(access, posted(request))
    if form.is_valid():
        with refusals_on(form):
            return redirect(
                services.start_experiment(actor=access.user, plan=form.plan, name=form.cleaned_data["name"])
            )
    context = {"form": form, "ready": reference_layers_for(access).exists(), "model_folders": model_folders}
    return render(request, "lab/new.html", context)


@project_view(post=MANAGERS)
def estimate_work(request: HttpRequest, access: Access) -> HttpResponse:
    form, work = ExperimentForm(access, request.POST), None
    if form.is_valid():
        with refusals_on(form):
            work = estimate(form.plan)
    return render(request, "lab/estimate.html", {"form": form, "estimate": work})


@project_view(get=OVERSEERS)
def experiment_page(request: HttpRequest, access: Access, experiment_id: UUID) -> HttpResponse:
    experiment = get_object_or_404(experiments_for(access), id=experiment_id)
    analyses = list(analyses_for(access).filter(experiment=experiment))
    # The test that is shown first is between the best two whose scores are not flattered.
    best = sorted(analyses, key=lambda one: (bool(one.seen_patients), -(one.scores["strict"]["f1"] or 0)))
    context = _breakdowns(request, access, analyses) | {
        "experiment": experiment,
        "used_known_people": used_known_people(experiment.provenance),
        "site_rules": site_rules_used(experiment.provenance),
        "overall_charts": charts.overall(analyses),
        "size_chart": charts.curve(analyses, "by_size", "patients", "Patients learnt from"),
        "iteration_chart": charts.curve(analyses, "by_iteration", "step", "Iteration or epoch"),
        "time_charts": charts.times(analyses),
        "folds": list(zip(*(one.trials["folds"] for one in analyses), strict=True)),
        "tables": tables_of(experiment),
    }
    return render(request, "lab/experiment.html", context | (_pair(access, *best[:2]) if len(best) > 1 else {}))


@project_view(post=MANAGERS)
def delete(request: HttpRequest, access: Access, experiment_id: UUID) -> HttpResponse:
    experiment = get_object_or_404(experiments_for(access), id=experiment_id)
    services.delete_experiment(actor=access.user, experiment=experiment)
    messages.success(request, "The experiment is deleted.")
    return redirect("lab:list", access.project.id)


@project_view(get=OVERSEERS)
def analysis_page(request: HttpRequest, access: Access, analysis_id: UUID) -> HttpResponse:
    analysis = get_object_or_404(analyses_for(access), id=analysis_id)
    terms = findings.terms_of(access, analysis)
    rivals = analyses_for(access).filter(cohort=analysis.cohort).exclude(id=analysis.id)
    context = _breakdowns(request, access, [analysis]) | {
        "analysis": analysis,
        "matrix": findings.matrix_of(analysis),
        "medical_terms": [term for term in terms if term["medical"]],
        "other_terms": [term for term in terms if not term["medical"]],
        "settings": described(
            analysis.engine, {key: one for key, one in analysis.settings.items() if key not in _OF_BUDGETS}
        ),
        "rival": rivals.filter(experiment=analysis.experiment).last() or rivals.last(),
        "tables": tables_of(analysis),
    }
    return render(request, "lab/analysis.html", context)


@project_view(get=OVERSEERS)
def evaluation_analysis(request: HttpRequest, access: Access, evaluation_id: UUID) -> HttpResponse:
    return redirect(get_object_or_404(analyses_for(access), evaluation=evaluation_id))


@project_view(get=OVERSEERS)
def examples(request: HttpRequest, access: Access, analysis_id: UUID, group: str) -> HttpResponse:
    analysis = get_object_or_404(analyses_for(access), id=analysis_id)
    counted = findings.group_of(analysis, group)
    page = Paginator(examples_for(access, analysis).filter(group=group), _PAGE).get_page(request.GET.get("page"))
    record_examples(access, analysis, page)
    context = {
        "analysis": analysis,
        "group": counted,
        "page": page,
        "shown": list(map(findings.in_context, page)),
        "kept": EXAMPLES_KEPT,
        "labels": labels_of(access.project),
    }
    return render(request, "lab/examples.html", context)


@project_view(get=OVERSEERS)
def paired_test(request: HttpRequest, access: Access) -> HttpResponse:
    form = PairForm(analyses_for(access), request.GET)
    if not form.is_valid():
        return redirect("lab:list", access.project.id)
    return render(request, "lab/paired_test.html", _pair(access, **form.cleaned_data))


@project_view(get=MANAGERS)
def experiment_table(request: HttpRequest, access: Access, experiment_id: UUID, table: str) -> HttpResponseBase:
    return send_table(access, get_object_or_404(experiments_for(access), id=experiment_id), table)


@project_view(get=MANAGERS)
def analysis_table(request: HttpRequest, access: Access, analysis_id: UUID, table: str) -> HttpResponseBase:
    return send_table(access, get_object_or_404(analyses_for(access), id=analysis_id), table)


def _pair(access: Access, first: Analysis, second: Analysis) -> dict[str, Any]:
    alike = analyses_for(access).filter(cohort=first.cohort).defer("figures", "trials")
    form = PairForm(alike, initial={"first": first, "second": second})
    return {"pair_form": form, "pair": [first, second], "differences": findings.differences(first, second)}


def _breakdowns(request: HttpRequest, access: Access, analyses: Sequence[Analysis]) -> dict[str, Any]:
    """By label, under the chosen measure; and by note type, under the chosen field."""
    labels, measure = labels_of(access.project), request.GET.get("measure", "")
    measure = measure if measure in MEASURES else "strict"
    by_label = [{row["label"]: row | row[measure] for row in one.figures["labels"]} for one in analyses]
    names = dict.fromkeys(name for rows in by_label for name in rows)
    fields = list(dict.fromkeys(row["field"] for row in analyses[0].figures["types"]))
    field = next((name for name in fields if name == request.GET.get("field")), fields[0] if fields else "")
    by_type = [{row["value"]: row for row in one.figures["types"] if row["field"] == field} for one in analyses]
    return {
        "analyses": analyses,
        "scores": analyses[0].scores,
        "labels": labels,
        "measures": MEASURES,
        "measure": measure,
        "label_rows": [(name, [rows.get(name) for rows in by_label]) for name in [*list(names)[1:], None]],
        "label_chart": charts.by_label(analyses, measure, labels),
        "type_fields": fields,
        "type_field": field,
        "type_rows": [[rows[value] for rows in by_type] for value in by_type[0]],
        "type_chart": charts.by_type(analyses, field),
    }
