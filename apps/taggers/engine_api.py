"""The API's engines, the other ways to come by a tagger, and its leak budget."""

from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.corpora.core.kinds import Kind
from apps.exports.api import A_FILE, DownloadView
from apps.jobs.api import JobSerializer, accepted
from apps.projects.api_base import ProjectAPIView, ProjectRow
from apps.taggers import services
from apps.taggers.access import taggers_for
from apps.taggers.budgets import outlook
from apps.taggers.confined import model_folders
from apps.taggers.core.engines import ENGINES
from apps.taggers.downloads import send_model
from apps.taggers.models import Tagger


class SettingSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    help = serializers.CharField()
    expected = serializers.CharField(help_text="What it takes, in words.")
    default = serializers.JSONField()
    choices = serializers.ListField(child=serializers.CharField())
    minimum = serializers.FloatField(allow_null=True)
    maximum = serializers.FloatField(allow_null=True)


class EngineSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    trains = serializers.BooleanField()
    settings = SettingSerializer(many=True)


class EnginesSerializer(serializers.Serializer[Any]):
    engines = EngineSerializer(many=True)
    model_folders = serializers.ListField(
        child=serializers.CharField(), help_text="What `base_model` takes, besides a Hugging Face model's name."
    )


class CombiningSerializer(serializers.Serializer[Any]):
    taggers = serializers.ListField(child=ProjectRow(taggers_for))
    rules = serializers.BooleanField(default=False, help_text="Whether the built-in rules are a member too.")
    combine = serializers.ChoiceField(list(services.COMBINATIONS), default="union")
    name = serializers.CharField(max_length=200, default="", allow_blank=True)


class ModelUploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(help_text="A model's folder, zipped.")
    name = serializers.CharField(max_length=200, default="", allow_blank=True)


class BudgetQuerySerializer(serializers.Serializer[Any]):
    max_leak_rate = serializers.FloatField(min_value=0, max_value=1, default=None, allow_null=True)
    kinds = serializers.ListField(
        child=serializers.ChoiceField(list(map(str, Kind))),
        default=list,
        help_text="By default, leaks of any kind count.",
    )


class OutlookSerializer(serializers.Serializer[Any]):
    kept = serializers.BooleanField()
    explanation = serializers.CharField(
        help_text="What it costs; or why it cannot be kept, and how much gold would do."
    )
    caution = serializers.CharField()
    point = serializers.JSONField(allow_null=True, help_text="The threshold that the budget calls for.")
    patients_with_leak = serializers.FloatField(allow_null=True, help_text="Their share at that threshold.")
    steps = serializers.ListField(
        child=serializers.FloatField(), help_text="The budgets at which the threshold changes."
    )
    points = serializers.ListField(child=serializers.JSONField(), help_text="The whole curve.")


class TaggerView(ProjectAPIView[Tagger]):
    lookup_url_kwarg = "tagger_id"

    def rows(self) -> QuerySet[Tagger]:
        return taggers_for(self.access)


class Engines(TaggerView):
    @extend_schema(responses=EnginesSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """Every engine, with its settings."""
        engines = [{"name": name, **asdict(one), "settings": one.settings} for name, one in ENGINES.items()]
        return Response(EnginesSerializer({"engines": engines, "model_folders": list(model_folders())}).data)


class Combine(TaggerView):
    @extend_schema(request=CombiningSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Make an ensemble of taggers that exist already. The job's result names the `tagger`."""
        given = self.given(CombiningSerializer)
        return accepted(services.start_combining(actor=self.access.user, project=self.access.project, **given))


class Import(TaggerView):
    @extend_schema(request={"multipart/form-data": ModelUploadSerializer}, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Import a model. The job's result names the `tagger`."""
        given = self.given(ModelUploadSerializer)
        return accepted(services.start_import(actor=self.access.user, project=self.access.project, **given))


class Download(DownloadView, TaggerView):
    @extend_schema(responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """The model's folder, zipped. It holds words from the notes, names among them: keep it as you keep those."""
        return send_model(self.access, self.get_object())


class Budget(TaggerView):
    @extend_schema(parameters=[BudgetQuerySerializer], responses=OutlookSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """Whether the tagger can keep a leak budget, and at what cost."""
        tagger, given = self.get_object(), self.given(BudgetQuerySerializer, request.query_params)
        return Response(asdict(outlook(tagger, given["max_leak_rate"], list(map(Kind, given["kinds"])) or None)))


in_project = [
    path("engines/", Engines.as_view(), name="engines"),
    path("taggers/combine/", Combine.as_view(), name="combine-taggers"),
    path("taggers/import/", Import.as_view(), name="import-tagger"),
    path("taggers/<uuid:tagger_id>/download/", Download.as_view(), name="download-tagger"),
    path("taggers/<uuid:tagger_id>/budget/", Budget.as_view(), name="budget"),
]
