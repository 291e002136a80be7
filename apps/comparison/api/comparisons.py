from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, URLResolver, include, path, reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.core.errors import ClinSynthError
from apps.comparison import downloads, serializers, services, sweeps
from apps.comparison.access import comparisons_for, sweeps_for
from apps.comparison.board import Board
from apps.comparison.core.options import Options
from apps.comparison.models import Comparison
from apps.comparison.quoting import BLIND, is_hidden_from, quotations_of
from apps.comparison.sweep_plans import SweepPlan, outlook_of_sweep
from apps.exports.api import A_FILE, DownloadView
from apps.exports.services import SEALED, Content, Export, fetch_if_governed
from apps.projects.access import MANAGERS, OVERSEERS
from apps.projects.api_base import ProjectAPIView

_ACCEPTED = {202: serializers.BoardSerializer}


class ComparisonView(ProjectAPIView[Comparison]):
    lookup_url_kwarg = "comparison_id"

    def rows(self) -> QuerySet[Comparison]:
        return comparisons_for(self.access)

    def accepted(self, comparison: Comparison) -> Response:
        location = reverse("api:comparison", args=[comparison.project_id, comparison.id])
        return Response(serializers.BoardSerializer(Board(comparison)).data, 202, headers={"Location": location})


class Comparisons(ComparisonView, generics.ListAPIView[Comparison]):
    """The comparisons and sweeps, newest first."""

    serializer_class = serializers.ComparisonSummarySerializer

    @extend_schema(request=serializers.NewComparisonSerializer, responses=_ACCEPTED)
    def post(self, request: Request, **_: Any) -> Response:
        """Compare corpora by the quick measures. Poll the comparison: figures appear while it `is_running`."""
        given = self.given(serializers.NewComparisonSerializer)
        own = {name: given.pop(name) for name in ("corpora", "name")}
        sides = {name: given.pop(name, None) for name in ("real", "holdout", "held_out_share", "tagger", "most_notes")}
        given["label_values"] = tuple(dict.fromkeys(given["label_values"]))
        terms = services.Terms(**sides, options=Options(**given))
        return self.accepted(services.start_comparison(actor=self.access.user, terms=terms, **own))


class ComparisonDetail(ComparisonView):
    @extend_schema(responses=serializers.BoardSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """Every figure so far, and what they speak for. It quotes no note."""
        return Response(serializers.BoardSerializer(Board(self.get_object())).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **_: Any) -> Response:
        """Its corpora stay. One that found signs of leakage cannot be deleted."""
        services.delete_comparison(actor=self.access.user, comparison=self.get_object())
        return Response(status=204)


class ComparedCorpora(ComparisonView):
    @extend_schema(request=serializers.ComparedCorporaSerializer, responses=_ACCEPTED)
    def post(self, request: Request, **_: Any) -> Response:
        """Add corpora, and measure them."""
        comparison, given = self.get_object(), self.given(serializers.ComparedCorporaSerializer)
        services.add_corpora(actor=self.access.user, comparison=comparison, **given)
        return self.accepted(comparison)


class Measure(ComparisonView):
    @extend_schema(request=serializers.MeasureGroupsSerializer, responses=_ACCEPTED)
    def post(self, request: Request, **_: Any) -> Response:
        """Make those measurements of these groups that are missing, failed or stale."""
        comparison, given = self.get_object(), self.given(serializers.MeasureGroupsSerializer)
        services.start_measuring(actor=self.access.user, comparison=comparison, **given)
        return self.accepted(comparison)


class Quotations(ComparisonView):
    read_roles = MANAGERS

    @extend_schema(responses=serializers.QuotationsSerializer)
    def get(self, request: Request, corpus_id: UUID, group: str, **_: Any) -> Response:
        """The pairs, words and identifiers of `copying`, `words` or `identifiers`. They leave as originals do."""
        board = Board(self.get_object())
        column = next((one for one in board.columns if one.corpus.id == corpus_id and group in one.results), None)
        if column is None:
            raise Http404
        if column.corpus.sealed:
            raise ClinSynthError(SEALED)
        if is_hidden_from(self.access, board):
            raise PermissionDenied(BLIND)
        fetch_if_governed(Export(self.access, Content.ORIGINALS, board.comparison))
        return Response(serializers.QuotationsSerializer(quotations_of(self.access, column.measurements[group])).data)


class ComparisonTable(DownloadView, ComparisonView):
    read_roles = OVERSEERS

    @extend_schema(responses=A_FILE)
    def get(self, request: Request, table: str, **_: Any) -> FileResponse:
        """One of the comparison's `tables`, as CSV. A confidential one is for managers, and leaves as originals do."""
        return downloads.send_table(self.access, Board(self.get_object()), table)


class EstimateSweep(ComparisonView):
    @extend_schema(request=serializers.SweepPlanSerializer, responses=serializers.SweepOutlookSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """What a sweep would take and cost. It spends and reserves nothing."""
        plan, _names = _planned(self.given(serializers.SweepPlanSerializer))
        return Response(serializers.SweepOutlookSerializer(outlook_of_sweep(plan)).data)


class Sweeps(ComparisonView):
    @extend_schema(request=serializers.SweepPlanSerializer, responses=_ACCEPTED)
    def post(self, request: Request, **_: Any) -> Response:
        """Train each engine at each ε, write and compare. The budget of every run is reserved, or of none."""
        plan, names = _planned(self.given(serializers.SweepPlanSerializer))
        return self.accepted(sweeps.start_sweep(actor=self.access.user, plan=plan, **names))


class StopSweep(ComparisonView):
    @extend_schema(request=None, responses=_ACCEPTED)
    def post(self, request: Request, comparison_id: UUID, **_: Any) -> Response:
        """Cancel the sweep's jobs. What was measured stays, and the budget that was not spent is free again."""
        sweep = get_object_or_404(sweeps_for(self.access), comparison=comparison_id)
        sweeps.stop_sweep(actor=self.access.user, sweep=sweep)
        return self.accepted(sweep.comparison)


class ResumeSweep(ComparisonView):
    @extend_schema(request=None, responses=_ACCEPTED)
    def post(self, request: Request, comparison_id: UUID, **_: Any) -> Response:
        """Write and measure for the sweep's generators that are trained. It costs nothing."""
        sweep = get_object_or_404(sweeps_for(self.access), comparison=comparison_id)
        sweeps.resume_sweep(actor=self.access.user, sweep=sweep)
        return self.accepted(sweep.comparison)


def _planned(given: dict[str, Any]) -> tuple[SweepPlan, dict[str, str]]:
    names = {name: given.pop(name) for name in ("name", "key")}
    return SweepPlan(**given), names


of_one = [
    path("", ComparisonDetail.as_view(), name="comparison"),
    path("corpora/", ComparedCorpora.as_view(), name="compared-corpora"),
    path("corpora/<uuid:corpus_id>/quotations/<slug:group>/", Quotations.as_view(), name="comparison-quotations"),
    path("measure/", Measure.as_view(), name="measure-comparison"),
    path("tables/<slug:table>/", ComparisonTable.as_view(), name="comparison-table"),
    path("stop/", StopSweep.as_view(), name="stop-sweep"),
    path("resume/", ResumeSweep.as_view(), name="resume-sweep"),
]
in_project: list[URLPattern | URLResolver] = [
    path("comparisons/", Comparisons.as_view(), name="comparisons"),
    path("comparisons/<uuid:comparison_id>/", include(of_one)),
    path("sweeps/", Sweeps.as_view(), name="sweeps"),
    path("sweeps/estimate/", EstimateSweep.as_view(), name="estimate-sweep"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
