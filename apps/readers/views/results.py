from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from apps.projects.access import OVERSEERS, Access, project_view
from apps.readers.access import study_for
from apps.readers.core.summaries import PUBLISHED
from apps.readers.progress import labels_for
from apps.readers.reports import charts, summaries
from apps.readers.reports.cautions import warnings_of
from apps.readers.reports.leaks import leaks_of, record_sources
from apps.readers.reports.results import Results, results_for
from apps.readers.reports.tables import TABLES, send_table

_PAGE = 50
_POOLS_SHOWN = 300


@project_view(get=OVERSEERS)
def results_page(request: HttpRequest, access: Access, study_id: UUID, stage: int) -> HttpResponse:
    results = results_for(access, study_id, stage)
    study, other = results.study, Results(results.study, 3 - stage)
    first, second = (results, other) if stage == 1 else (other, results)
    groups, pools, risks = summaries.groups_of(results), list(summaries.pools_of(results)), summaries.risks_of(results)
    tested = [one for one in results.counted if one.score.leaks]
    context = {
        "study": study,
        "stage": stage,
        "results": results,
        "warnings": warnings_of(results),
        "overall": next((group.summary for group in groups if group.by == "overall"), None),
        "groupings": [(title, [one for one in groups if one.by == by]) for by, title in summaries.GROUPINGS.items()],
        "tested": tested,
        "significant": sum(one.verdict == "significant" for one in tested),
        "risks": risks,
        "total": risks[-1] if risks else None,
        "sizes": summaries.by_size(pools),
        "pools": pools[:_POOLS_SHOWN],
        "pool_count": len(pools),
        "published": PUBLISHED["all"],
        "scatter": charts.recall_against_precision(results),
        "recalls": charts.stage_against_stage(first, second, "recall"),
        "precisions": charts.stage_against_stage(first, second, "precision"),
        "pairs": [(before, after) for before, after in summaries.paired(first, second) if after.score.leaks],
        "tables": TABLES,
    }
    return render(request, "readers/results.html", context)


@project_view(get=OVERSEERS)
def leaks_page(request: HttpRequest, access: Access, study_id: UUID, stage: int) -> HttpResponse:
    results = results_for(access, study_id, stage)
    labels, kind = labels_for(results.study.kinds), request.GET.get("kind", "")
    leaks = [leak for leak in leaks_of(access, results) if kind not in labels or leak.kind == kind]
    page = Paginator(leaks, _PAGE).get_page(request.GET.get("page"))
    record_sources(access, (leak.source for leak in page))
    context = {"study": results.study, "stage": stage, "page": page, "labels": labels, "kind": kind}
    return render(request, "readers/leaks.html", context)


@project_view(get=OVERSEERS)
def table(request: HttpRequest, access: Access, study_id: UUID, table: str) -> HttpResponseBase:
    return send_table(access, study_for(access, study_id), table)
