from typing import Any

from django.db.models import QuerySet
from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.jobs.api import JobSerializer, accepted
from apps.projects.api_base import ProjectAPIView
from apps.synthesis import serializers, services
from apps.synthesis.access import generators_for
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.models import Generator
from apps.synthesis.proposals import Proposal, outlook_of


class GeneratorView(ProjectAPIView[Generator]):
    serializer_class = serializers.GeneratorSerializer
    lookup_url_kwarg = "generator_id"

    def rows(self) -> QuerySet[Generator]:
        return generators_for(self.access)

    def proposed(self) -> tuple[Proposal, dict[str, str]]:
        given = self.given(serializers.ProposalSerializer)
        others = {name: given.pop(name) for name in ("name", "key")}
        return Proposal(**given), others


class Generators(GeneratorView, generics.ListAPIView[Generator]):
    """The project's generators, newest first, whether or not their training has succeeded."""

    @extend_schema(request=serializers.ProposalSerializer, responses={202: serializers.TrainingJobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Reserve a run's ε and δ, and train a generator. What it spends never comes back: ask `estimate/` first."""
        proposal, others = self.proposed()
        generator = services.start_generator(actor=self.access.user, proposal=proposal, **others)
        response = accepted(generator.job)
        response.data = serializers.TrainingJobSerializer(generator.job).data
        return response


class Estimate(GeneratorView):
    @extend_schema(request=serializers.ProposalSerializer, responses=serializers.GeneratorOutlookSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """What a run with this body would take and cost, and its warnings. Nothing is reserved."""
        return Response(serializers.GeneratorOutlookSerializer(outlook_of(self.proposed()[0])).data)


class GeneratorDetail(GeneratorView, generics.RetrieveAPIView[Generator]):
    """One generator, with its progress, what it has spent, its privacy statement and its corpora."""

    def delete(self, request: Request, **_: Any) -> Response:
        """Delete a generator that has no corpora. What it cost stays in the ledger."""
        services.delete_generator(actor=self.access.user, generator=self.get_object())
        return Response(status=204)


class Writing(GeneratorView):
    @extend_schema(request=serializers.WritingSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Write a synthetic corpus, at no further cost in privacy. The job's `result` has the `corpus`."""
        generator, given = self.get_object(), self.given(serializers.WritingSerializer)
        return accepted(services.start_writing(actor=self.access.user, generator=generator, **given))


class Engines(GeneratorView):
    pagination_class = None

    @extend_schema(responses=serializers.GeneratorEngineSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The engines that a generator can have, with their settings."""
        return Response(serializers.GeneratorEngineSerializer(list(ENGINES.values()), many=True).data)


in_project = [
    path("generator-engines/", Engines.as_view(), name="generator-engines"),
    path("generators/", Generators.as_view(), name="generators"),
    path("generators/estimate/", Estimate.as_view(), name="estimate-generator"),
    path("generators/<uuid:generator_id>/", GeneratorDetail.as_view(), name="generator"),
    path("generators/<uuid:generator_id>/corpora/", Writing.as_view(), name="write-notes"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
