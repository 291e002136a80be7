from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import include, path
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.exports.api import A_FILE, DownloadView
from apps.exports.services import Content, Export, fetch_if_governed
from apps.jobs.api import JobSerializer, accepted
from apps.lab import findings, serializers, services
from apps.lab.access import analyses_for, examples_for, experiments_for, record_examples, with_analyses
from apps.lab.models import Analysis, Example, Experiment
from apps.lab.plans import Contender, Plan, estimate
from apps.lab.tables import TABLES, TESTS, send_table
from apps.projects.api_base import ProjectAPIView


def _table(*names: str) -> list[OpenApiParameter]:
    return [OpenApiParameter("table", str, OpenApiParameter.PATH, enum=names)]


class ExperimentView(ProjectAPIView[Experiment]):
    serializer_class = serializers.ExperimentSerializer
    lookup_url_kwarg = "experiment_id"

    def rows(self) -> QuerySet[Experiment]:
        return with_analyses(experiments_for(self.access))

    def planned(self) -> tuple[Plan, str]:
        given = self.given(serializers.NewExperimentSerializer)
        name, contenders = given.pop("name"), [Contender.of(**one) for one in given.pop("contenders")]
        return Plan(contenders=contenders, **given), name


class Experiments(ExperimentView, generics.ListAPIView[Experiment]):
    """The experiments, newest first."""

    @extend_schema(request=serializers.NewExperimentSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Compare engines or taggers on the same folds. The job's result names the `experiment`."""
        plan, name = self.planned()
        return accepted(services.start_experiment(actor=self.access.user, plan=plan, name=name))


class Estimate(ExperimentView):
    @extend_schema(request=serializers.NewExperimentSerializer, responses=serializers.ExperimentEstimateSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """How many trainings an experiment would be. Nothing is started."""
        return Response(serializers.ExperimentEstimateSerializer(estimate(self.planned()[0])).data)


class ExperimentDetail(ExperimentView, generics.RetrieveDestroyAPIView[Experiment]):
    """One experiment, with an analysis for each contender. Read its `warnings` before its scores."""

    def perform_destroy(self, instance: Experiment) -> None:
        services.delete_experiment(actor=self.access.user, experiment=instance)


class ExperimentTable(DownloadView, ExperimentView):
    @extend_schema(parameters=_table(*TABLES, TESTS), responses=A_FILE)
    def get(self, request: Request, table: str, **_: Any) -> FileResponse:
        """A table for all contenders, as CSV. `types`, `terms` and `errors` hold words from the notes."""
        return send_table(self.access, self.get_object(), table)


class AnalysisView(ProjectAPIView[Analysis]):
    lookup_url_kwarg = "analysis_id"

    def rows(self) -> QuerySet[Analysis]:
        return analyses_for(self.access)


@extend_schema_view(get=extend_schema(parameters=[serializers.AnalysisFilterSerializer]))
class Analyses(AnalysisView, generics.ListAPIView[Analysis]):
    """The error analyses: one for each evaluation, and one for each contender in an experiment."""

    serializer_class = serializers.AnalysisSummarySerializer

    def rows(self) -> QuerySet[Analysis]:
        return super().rows().filter(**self.given(serializers.AnalysisFilterSerializer, self.request.query_params))


class AnalysisDetail(AnalysisView, generics.RetrieveAPIView[Analysis]):
    """One tagger's scores by label and by note type, its confusion matrix, and its folds, curves and times."""

    serializer_class = serializers.AnalysisSerializer


class Terms(AnalysisView):
    pagination_class = None

    @extend_schema(responses=serializers.TermSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The terms most often over-scrubbed: the medical ones, and then the others."""
        analysis = self.get_object()
        fetch_if_governed(Export(self.access, Content.ORIGINALS, analysis))
        return Response(serializers.TermSerializer(findings.terms_of(self.access, analysis), many=True).data)


class PairedTest(AnalysisView):
    pagination_class = None

    @extend_schema(
        parameters=[serializers.AnalysisPairSerializer], responses=serializers.PairedDifferenceSerializer(many=True)
    )
    def get(self, request: Request, **_: Any) -> Response:
        """Whether two taggers differ by more than chance, by a permutation test over patients."""
        found = findings.differences(**self.given(serializers.AnalysisPairSerializer, request.query_params))
        return Response(serializers.PairedDifferenceSerializer(found, many=True).data)


class AnalysisTable(DownloadView, AnalysisView):
    @extend_schema(parameters=_table(*TABLES), responses=A_FILE)
    def get(self, request: Request, table: str, **_: Any) -> FileResponse:
        """A table as CSV. `types`, `terms` and `errors` hold words from the notes."""
        return send_table(self.access, self.get_object(), table)


class Examples(ProjectAPIView[Example]):
    serializer_class = serializers.ExampleSerializer

    @extend_schema(operation_id="analyses_examples_list", responses=serializers.ExampleSerializer(many=True))
    def get(self, request: Request, analysis_id: Any, group: str, **_: Any) -> Response:
        """The examples of a cell or a term, or of the group `leaks`, in context. The first 1,000 are kept."""
        analysis = get_object_or_404(analyses_for(self.access), id=analysis_id)
        findings.group_of(analysis, group)
        fetch_if_governed(Export(self.access, Content.ORIGINALS, analysis))
        page = self.paginate_queryset(examples_for(self.access, analysis).filter(group=group)) or []
        record_examples(self.access, analysis, page)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


in_project = [
    path("experiments/", Experiments.as_view(), name="experiments"),
    path("experiments/estimate/", Estimate.as_view(), name="estimate-experiment"),
    path("experiments/<uuid:experiment_id>/", ExperimentDetail.as_view(), name="experiment"),
    path("experiments/<uuid:experiment_id>/tables/<slug:table>/", ExperimentTable.as_view(), name="experiment-table"),
    path("analyses/", Analyses.as_view(), name="analyses"),
    path("analyses/paired-test/", PairedTest.as_view(), name="paired-test"),
    path("analyses/<uuid:analysis_id>/", AnalysisDetail.as_view(), name="analysis"),
    path("analyses/<uuid:analysis_id>/terms/", Terms.as_view(), name="over-scrubbed-terms"),
    path("analyses/<uuid:analysis_id>/examples/<slug:group>/", Examples.as_view(), name="examples"),
    path("analyses/<uuid:analysis_id>/tables/<slug:table>/", AnalysisTable.as_view(), name="analysis-table"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
