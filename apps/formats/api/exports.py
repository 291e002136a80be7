from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.corpora.access import corpora_for, layers_for
from apps.corpora.models import Corpus
from apps.exports.api import A_FILE, DownloadView
from apps.formats import exporting
from apps.formats.core.writing import WRITERS
from apps.formats.exporting import META, Column, Plan
from apps.projects.access import MANAGERS, Roles
from apps.projects.api_base import ProjectAPIView, ProjectRow


class ColumnSerializer(serializers.Serializer[Any]):
    field = serializers.CharField(trim_whitespace=False, help_text="`id`, `patient`, `text` or `meta.NAME`.")
    name = serializers.CharField(required=False, help_text="Its header, in a table.")


class ExportFormatSerializer(serializers.Serializer[Any]):
    """What is left out is as the corpus came in."""

    to = serializers.ChoiceField(list(WRITERS), required=False)
    layer = ProjectRow(
        layers_for, required=False, allow_null=True, help_text="By default the first imported one. Null for no spans."
    )
    delimiter = serializers.RegexField(r'\A[^"\r\n]\Z', required=False, trim_whitespace=False, help_text="For CSV.")
    without_opted_out = serializers.BooleanField(
        required=False, help_text="Originals with a patient who has opted out can leave only without them."
    )


class ExportSerializer(ExportFormatSerializer):
    columns = ColumnSerializer(many=True, required=False, help_text="The fields to write, in this order.")


class ExportPlanSerializer(serializers.Serializer[Any]):
    to = serializers.CharField()
    layer = serializers.UUIDField(allow_null=True)
    delimiter = serializers.CharField(allow_null=True)
    columns = ColumnSerializer(many=True)
    drops = serializers.ListField(child=serializers.CharField(), help_text="What the file would lack.")
    caveat = serializers.CharField(help_text="What else to know about the format.")


class ExportView(ProjectAPIView[Corpus]):
    read_roles: Roles = MANAGERS
    lookup_url_kwarg = "corpus_id"

    def rows(self) -> QuerySet[Corpus]:
        return corpora_for(self.access)

    def plan(self) -> Plan:
        default = exporting.as_it_came(self.access, self.get_object())
        if self.request.method == "POST":
            given = self.given(ExportSerializer)
        else:
            given = self.given(ExportFormatSerializer, self.request.query_params.dict())
        if "columns" in given:
            given["columns"] = [
                Column(
                    one["field"], one.get("name") or default.fields.get(one["field"], one["field"].removeprefix(META))
                )
                for one in given["columns"]
            ]
        return replace(default, **given)


class Download(DownloadView, ExportView):
    @extend_schema(parameters=[ExportFormatSerializer], responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """A corpus as a file. The header `X-ClinSynth-Dropped` says what the format could not hold."""
        return exporting.send_corpus(self.access, self.plan())

    @extend_schema(request=ExportSerializer, responses=A_FILE)
    def post(self, request: Request, **_: Any) -> FileResponse:
        """A corpus as a file, with the columns that you name."""
        return exporting.send_corpus(self.access, self.plan())


class ExportPreview(ExportView):
    @extend_schema(request=ExportSerializer, responses=ExportPlanSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """What an export with this body would be, and what it would drop. No file is made."""
        plan = self.plan()
        described = {
            "to": plan.to,
            "layer": plan.layer.id if plan.layer else None,
            "delimiter": plan.delimiter,
            "columns": plan.columns,
            "drops": exporting.losses(self.access, plan),
            "caveat": WRITERS[plan.to].caveat,
        }
        return Response(ExportPlanSerializer(described).data)
