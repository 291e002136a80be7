from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.corpora.access import layers_for
from apps.corpora.serializers import ProvenanceSerializer
from apps.exports.api import A_FILE, DownloadView
from apps.formats.core.writing import WRITERS
from apps.jobs.api import JobSerializer, accepted
from apps.projects.api_base import ProjectAPIView, ProjectRow
from apps.releases import downloads, services
from apps.releases.access import answer_key_for, releases_for, sources_for
from apps.releases.models import Release
from apps.surrogates.core.policies import DEFAULT_POLICY, PRESETS
from apps.taggers.api import TaggerChoiceSerializer


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    note_count = serializers.IntegerField(source="corpus.note_count")
    fingerprint = serializers.CharField(source="corpus.fingerprint")
    provenance = ProvenanceSerializer()

    class Meta:
        model = Release
        fields = [
            *("id", "name", "corpus", "source", "tagger", "layer", "max_leak_rate", "policy", "keep_meta"),
            *("note_count", "notes_left_out", "counts", "key_fingerprint", "fingerprint"),
            *("staleness", "provenance", "created_at"),
        ]


class NewReleaseSerializer(TaggerChoiceSerializer):
    source = ProjectRow(sources_for, help_text="The corpus to release.")  # type: ignore[assignment]
    layer = ProjectRow(layers_for, allow_null=True, default=None, help_text="Replace its spans, and run no tagger.")
    policy = serializers.ChoiceField(list(PRESETS), default=DEFAULT_POLICY.name)
    keep_meta = serializers.ListField(child=serializers.CharField(trim_whitespace=False), default=list)
    name = serializers.CharField(max_length=200, default="", allow_blank=True)


class FormatSerializer(serializers.Serializer[Any]):
    to = serializers.ChoiceField(list(WRITERS), default="jsonl")


class ComparisonSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    released_id = serializers.CharField()
    original = serializers.CharField()
    released = serializers.CharField()
    replacements = serializers.ListField(child=serializers.DictField(), help_text="As in the answer key.")


class ReleaseView(ProjectAPIView[Release]):
    serializer_class = ReleaseSerializer
    lookup_url_kwarg = "release_id"

    def rows(self) -> QuerySet[Release]:
        return releases_for(self.access)


class Releases(ReleaseView, generics.ListAPIView[Release]):
    """The releases, newest first. Each one's notes are those of its `corpus`."""

    @extend_schema(request=NewReleaseSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Make a release. The job's result names the `release` and its `corpus`."""
        given = self.given(NewReleaseSerializer)
        return accepted(services.start_release(actor=self.access.user, policy=PRESETS[given.pop("policy")], **given))


class ReleaseDetail(ReleaseView, generics.RetrieveAPIView[Release]):
    """One release."""


class Comparison(ReleaseView):
    @extend_schema(responses=ComparisonSerializer)
    def get(self, request: Request, **ids: Any) -> Response:
        """A released note beside its original."""
        original, key = answer_key_for(self.access, self.get_object(), ids["note_id"])
        return Response({**key.line(), "original": original.text, "released": key.note.text})


class Download(DownloadView, ReleaseView):
    @extend_schema(parameters=[FormatSerializer], responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """The released notes."""
        return downloads.send_release(self.access, self.get_object(), self.given(FormatSerializer, request.GET)["to"])


class AnswerKeyDownload(DownloadView, ReleaseView):
    @extend_schema(responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """The confidential answer key. Never send it with the release."""
        return downloads.send_answer_key(self.access, self.get_object())


releases = [
    path("", Releases.as_view(), name="releases"),
    path("<uuid:release_id>/", ReleaseDetail.as_view(), name="release"),
    path("<uuid:release_id>/download/", Download.as_view(), name="download-release"),
    path("<uuid:release_id>/answer-key/", AnswerKeyDownload.as_view(), name="answer-key"),
    path("<uuid:release_id>/notes/<uuid:note_id>/", Comparison.as_view(), name="compare"),
]

urlpatterns = [path("projects/<uuid:project_id>/releases/", include(releases))]
