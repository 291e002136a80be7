"""Setting a “real or synthetic?” study up, following its judges, and reading its results."""

from contextlib import suppress
from uuid import UUID

from django.db.models import Avg, Count
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from apps.base.forms import posted, refusals_on
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.readers.access import study_for
from apps.readers.forms.judging import DesignForm, JudgesPlaceForm
from apps.readers.judging import drawing, tables
from apps.readers.judging.chart import accuracy_chart
from apps.readers.judging.people import panel_of
from apps.readers.judging.results import findings_on, results_for
from apps.readers.judging.upkeep import warnings_on
from apps.readers.models import Purpose
from apps.readers.views.studies import give_place
from apps.readers.wording import SCALES


@project_view(get=MANAGERS, post=MANAGERS)
def new(request: HttpRequest, access: Access) -> HttpResponse:
    form = DesignForm(access, posted(request), {"corpora": _corpora_named(request)})
    if form.is_valid():
        with refusals_on(form):
            return redirect(drawing.create_study(actor=access.user, **form.arguments()))
    return render(request, "readers/lineups/new.html", {"form": form})


@project_view(get=OVERSEERS)
def lineup_page(request: HttpRequest, access: Access, study_id: UUID) -> HttpResponse:
    study = study_for(access, study_id, Purpose.JUDGING)
    counts = study.lineup.pairs.order_by("source__created_at").values("source", "source__name")
    sources = counts.annotate(pairs=Count("id"), mean_words=Avg("words"))
    context = {"study": study, "lineup": study.lineup, "sources": sources, "warnings": warnings_on(study.lineup)}
    return render(request, "readers/lineups/study.html", context)


@project_view(get=OVERSEERS, post=MANAGERS)
def judges_page(request: HttpRequest, access: Access, study_id: UUID) -> HttpResponse:
    study = study_for(access, study_id, Purpose.JUDGING)
    form = JudgesPlaceForm(study, posted(request))
    if form.is_valid():
        with refusals_on(form):
            return give_place(request, access, study, form)
    return render(request, "readers/lineups/judges.html", {"study": study, "people": panel_of(study), "form": form})


@project_view(get=OVERSEERS)
def results_page(request: HttpRequest, access: Access, study_id: UUID) -> HttpResponse:
    results, confidences = results_for(access, study_id), SCALES["confidence"][1]
    context = {
        "study": results.study,
        "results": results,
        "overall": results.overall.summary,
        "chart": accuracy_chart(results),
        "calibration": [(confidences[one.confidence - 1], one) for one in results.calibration],
        "tables": {name: title for name, (title, _) in tables.TABLES.items()},
    }
    return render(request, "readers/lineups/results.html", context)


@project_view(get=OVERSEERS)
def table(request: HttpRequest, access: Access, study_id: UUID, table: str) -> HttpResponseBase:
    return tables.send_table(access, results_for(access, study_id), table)


@project_view(get=OVERSEERS)
def judged(request: HttpRequest, access: Access) -> HttpResponse:
    """A fragment: what judges made of each `?corpus=`."""
    corpora = _corpora_named(request)
    found = findings_on(access, corpora)
    studies = list({results.study: results for _, results in found}.values())
    context = {"findings": [finding for finding, _ in found], "studies": studies, "corpora": corpora}
    return render(request, "readers/lineups/judged.html", context)


def _corpora_named(request: HttpRequest) -> list[UUID]:
    found = []
    for given in request.GET.getlist("corpus"):
        with suppress(ValueError):
            found.append(UUID(given))
    return found
