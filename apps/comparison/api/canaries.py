from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from apps.comparison.canaries import serializers, summaries
from apps.comparison.canaries.access import trials_for
from apps.comparison.canaries.evidence import evidence_of
from apps.comparison.canaries.services import Outlook, outlook_of, start_trial
from apps.comparison.models.canaries import Trial
from apps.exports.api import A_FILE, DownloadView
from apps.jobs.api import accepted
from apps.projects.access import OVERSEERS
from apps.projects.api_base import ProjectAPIView
from apps.synthesis.access import generators_for

_STARTED = {202: serializers.TrialJobSerializer}


class TrialView(ProjectAPIView[Trial]):
    kind: Trial.Kind
    proposal: type[Serializer[Any]]
    lookup_url_kwarg = "trial_id"

    def rows(self) -> QuerySet[Trial]:
        return trials_for(self.access).filter(kind=self.kind)

    def proposed(self) -> tuple[Outlook, dict[str, str]]:
        given = self.given(self.proposal)
        source, others = given.pop("source"), {name: given.pop(name) for name in ("name", "key")}
        return outlook_of(source, serializers.design_of(given, self.access.project.language)), others

    def started(self) -> Response:
        outlook, others = self.proposed()
        job = start_trial(actor=self.access.user, outlook=outlook, **others).job
        response = accepted(job)
        response.data = serializers.TrialJobSerializer(job).data
        return response

    def estimated(self) -> Response:
        return Response(serializers.TrialForecastSerializer(self.proposed()[0].forecast).data)


class GridView(TrialView):
    kind, proposal = Trial.Kind.GRID, serializers.GridProposalSerializer
    serializer_class = serializers.CanaryGridSerializer


class AuditView(TrialView):
    kind, proposal = Trial.Kind.AUDIT, serializers.AuditProposalSerializer
    serializer_class = serializers.EpsilonAuditSerializer


class Grids(GridView, generics.ListAPIView[Trial]):
    """The project's canary grids, newest first."""

    @extend_schema(request=GridView.proposal, responses=_STARTED)
    def post(self, request: Request, **_: Any) -> Response:
        """Run a canary grid. It is sealed and costs no budget, but may take long: ask `estimate/` first."""
        return self.started()


class Audits(AuditView, generics.ListAPIView[Trial]):
    """The project's one-run audits, newest first."""

    @extend_schema(request=AuditView.proposal, responses=_STARTED)
    def post(self, request: Request, **_: Any) -> Response:
        """Audit an engine's claimed ε. It is sealed, and costs no budget."""
        return self.started()


class GridEstimate(GridView):
    @extend_schema(request=GridView.proposal, responses=serializers.TrialForecastSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """How long a grid with this body would take. Nothing is started."""
        return self.estimated()


class AuditEstimate(AuditView):
    @extend_schema(request=AuditView.proposal, responses=serializers.TrialForecastSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """How long an audit with this body would take, and whether it could refute the claim. Nothing is started."""
        return self.estimated()


class GridDetail(GridView, generics.RetrieveAPIView[Trial]):
    """One grid, with the cells that are measured so far."""


class AuditDetail(AuditView, generics.RetrieveAPIView[Trial]):
    """One audit, with its lower bound beside the claimed ε."""


class TableView(DownloadView, TrialView):
    read_roles = OVERSEERS

    @extend_schema(responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """Its figures as CSV."""
        return summaries.download(self.access, self.get_object())


class GridTable(TableView, GridView):
    pass


class AuditTable(TableView, AuditView):
    pass


class OfGenerator(GridView):
    @extend_schema(responses=serializers.TrialEvidenceSerializer)
    def get(self, request: Request, generator_id: str, **_: Any) -> Response:
        """The worst of the grids and of the audits that were made with this generator's engine and settings."""
        generator = get_object_or_404(generators_for(self.access), id=generator_id)
        return Response(serializers.TrialEvidenceSerializer(evidence_of(generator)).data)


in_project = [
    path("canary-grids/", Grids.as_view(), name="canary-grids"),
    path("canary-grids/estimate/", GridEstimate.as_view(), name="estimate-canary-grid"),
    path("canary-grids/<uuid:trial_id>/", GridDetail.as_view(), name="canary-grid"),
    path("canary-grids/<uuid:trial_id>/table/", GridTable.as_view(), name="canary-grid-table"),
    path("epsilon-audits/", Audits.as_view(), name="epsilon-audits"),
    path("epsilon-audits/estimate/", AuditEstimate.as_view(), name="estimate-epsilon-audit"),
    path("epsilon-audits/<uuid:trial_id>/", AuditDetail.as_view(), name="epsilon-audit"),
    path("epsilon-audits/<uuid:trial_id>/table/", AuditTable.as_view(), name="epsilon-audit-table"),
    path("generators/<uuid:generator_id>/canaries/", OfGenerator.as_view(), name="generator-canaries"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
