from typing import Any

from django.db.models import QuerySet
from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.corpora.access import corpora_for, reference_layers_for
from apps.corpora.serializers import ProvenanceSerializer
from apps.jobs.api import JobSerializer, accepted
from apps.projects.api_base import ProjectAPIView, ProjectRow
from apps.taggers import engine_api, rule_api, services
from apps.taggers.access import evaluations_for, taggers_for
from apps.taggers.engine_api import TaggerView
from apps.taggers.models import Evaluation, Tagger


class TaggerSerializer(serializers.ModelSerializer[Tagger]):
    provenance = ProvenanceSerializer()

    class Meta:
        model = Tagger
        fields = [
            *("id", "name", "engine", "settings", "origin", "trained_elsewhere", "notices"),
            *(
                "note_count",
                "patient_count",
                "span_count",
                "curve",
                "staleness",
                "provenance",
                "fingerprint",
                "created_at",
            ),
        ]


class EvaluationSerializer(serializers.ModelSerializer[Evaluation]):
    scores = serializers.JSONField(help_text="As `clinsynth score --json` prints them.")
    provenance = ProvenanceSerializer()

    class Meta:
        model = Evaluation
        fields = [
            *("id", "tagger", "gold", "predicted", "max_leak_rate", "scores"),
            *("seen_patients", "warnings", "provenance", "created_at"),
        ]


class TrainingSerializer(serializers.Serializer[Any]):
    layers = serializers.ListField(child=ProjectRow(reference_layers_for), default=list)
    engine = serializers.ChoiceField(list(services.TRAINABLE), default="crf")
    settings = serializers.DictField(
        default=dict,
        help_text="As `engines/` lists them. A `transformer` with `epochs` 0 is a ready classifier: no layers needed.",
    )
    name = serializers.CharField(max_length=200, default="", allow_blank=True)


class TaggerChoiceSerializer(serializers.Serializer[Any]):
    tagger = ProjectRow(taggers_for, allow_null=True, default=None, help_text="Without one, the built-in rules run.")
    max_leak_rate = serializers.FloatField(min_value=0, max_value=1, allow_null=True, default=None)


class TaggingSerializer(TaggerChoiceSerializer):
    corpus = ProjectRow(corpora_for)


class NewEvaluationSerializer(TaggerChoiceSerializer):
    gold = ProjectRow(reference_layers_for, help_text="The layer to score against.")


class Taggers(TaggerView, generics.ListAPIView[Tagger]):
    """The trained taggers, newest first."""

    serializer_class = TaggerSerializer

    @extend_schema(request=TrainingSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Train a tagger. The job's result names the `tagger`."""
        given = self.given(TrainingSerializer)
        return accepted(services.start_training(actor=self.access.user, project=self.access.project, **given))


class TaggerDetail(TaggerView, generics.RetrieveDestroyAPIView[Tagger]):
    """One tagger. Deleting it deletes its evaluations, and is refused if a release was made with it."""

    serializer_class = TaggerSerializer

    def perform_destroy(self, instance: Tagger) -> None:
        services.delete_tagger(actor=self.access.user, tagger=instance)


class Tag(TaggerView):
    @extend_schema(request=TaggingSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Tag a corpus. The job's result names the new `layer`."""
        return accepted(services.start_tagging(actor=self.access.user, **self.given(TaggingSerializer)))


class EvaluationView(ProjectAPIView[Evaluation]):
    serializer_class = EvaluationSerializer
    lookup_url_kwarg = "evaluation_id"

    def rows(self) -> QuerySet[Evaluation]:
        return evaluations_for(self.access)


class Evaluations(EvaluationView, generics.ListAPIView[Evaluation]):
    """The evaluations, newest first."""

    @extend_schema(request=NewEvaluationSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Score a tagger against a layer. The job's result names the `evaluation`."""
        return accepted(services.start_evaluation(actor=self.access.user, **self.given(NewEvaluationSerializer)))


class EvaluationDetail(EvaluationView, generics.RetrieveAPIView[Evaluation]):
    """One evaluation. Read its `warnings` before its `scores`."""


in_project = [
    path("taggers/", Taggers.as_view(), name="taggers"),
    path("taggers/tag/", Tag.as_view(), name="tag"),
    path("taggers/<uuid:tagger_id>/", TaggerDetail.as_view(), name="tagger"),
    path("evaluations/", Evaluations.as_view(), name="evaluations"),
    path("evaluations/<uuid:evaluation_id>/", EvaluationDetail.as_view(), name="evaluation"),
    *engine_api.in_project,
    *rule_api.in_project,
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
