from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.corpora.serializers import SpanSerializer
from apps.formats.api.people import PatientSerializer, StaffSerializer
from apps.formats.api.settings import SettingsSerializer
from apps.formats.importing.labels import How
from apps.formats.previews import ROLES, Preview


def _texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class PreviewNoteSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    patient = serializers.CharField(allow_null=True)
    text = serializers.CharField()
    spans = SpanSerializer(many=True, allow_null=True, help_text="With the scheme's labels.")
    meta = serializers.DictField()


class FileLabelSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    count = serializers.IntegerField()
    to = serializers.CharField(source="destination.to", allow_null=True)
    how = serializers.ChoiceField([how.value for how in How], source="destination.how")
    kind = serializers.CharField(source="destination.kind")


class PreviewSerializer(serializers.Serializer[Preview]):
    id = serializers.UUIDField(source="upload.id")
    name = serializers.CharField(source="upload.name")
    holds = serializers.CharField(source="upload.holds")
    settings = SettingsSerializer(source="upload.choices")
    error = serializers.CharField(allow_null=True, help_text="Why an import with these settings would fail.")
    format = serializers.CharField(source="report.format", allow_null=True)
    encoding = serializers.CharField(source="report.encoding", allow_null=True)
    delimiter = serializers.CharField(source="report.delimiter", allow_null=True)
    sheet = serializers.CharField(source="report.sheet", allow_null=True)
    sheets = _texts(source="report.sheets")
    headers = _texts(source="report.columns")
    columns = serializers.SerializerMethodField(help_text="The column of each role, or null.")
    meta_columns = _texts(source="fields", help_text="All that could be kept as metadata or attributes.")
    is_complete = serializers.BooleanField(
        source="survey.is_complete", help_text="Whether the counts and labels are those of the whole upload."
    )
    check_job = serializers.UUIDField(
        source="upload.survey_job_id", allow_null=True, help_text="The job that reads a large upload to its end."
    )
    count = serializers.IntegerField(source="survey.count")
    without_patient = serializers.IntegerField(source="survey.without_patient")
    duplicate_texts = serializers.IntegerField(source="survey.duplicate_texts")
    notices = _texts(source="survey.notices")
    labels = FileLabelSerializer(many=True)
    corpus = serializers.UUIDField(source="target.corpus.id", allow_null=True, help_text="Null for a new corpus.")
    sampled = serializers.IntegerField(help_text="How many of the first rows were compared with the project.")
    known = serializers.IntegerField(help_text="Of those, the notes that `corpus` has, or the patients who have notes.")
    better_id = serializers.CharField(
        allow_null=True, help_text="A column that agrees better with the notes' patients."
    )
    notes = PreviewNoteSerializer(many=True)
    patients = PatientSerializer(many=True)
    staff = StaffSerializer(many=True)

    @extend_schema_field(serializers.DictField(child=serializers.CharField(allow_null=True)))
    def get_columns(self, preview: Preview) -> dict[str, str | None]:
        return {role: preview.report.chosen.get(role) for role in ROLES[preview.upload.holds]}
