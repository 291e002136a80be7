from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.corpora.access import layers_for
from apps.corpora.core.kinds import LANGUAGES
from apps.corpora.core.schemes import BUILTIN
from apps.corpora.models import Corpus, Layer, Note, Protection, Provenance
from apps.corpora.search import SHOW
from apps.projects.api_base import ProjectRow


class NewProjectSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=200)
    description = serializers.CharField(max_length=2000, allow_blank=True, default="")
    language = serializers.ChoiceField(list(LANGUAGES), default="en")
    scheme = serializers.ChoiceField(list(BUILTIN), default="hipaa")


class LayerSerializer(serializers.ModelSerializer[Layer]):
    class Meta:
        model = Layer
        fields = ["id", "corpus", "name", "origin", "note_count", "span_count", "label_counts", "biases", "fingerprint"]


class CorpusSerializer(serializers.ModelSerializer[Corpus]):
    layers = LayerSerializer(many=True)
    meta_fields = serializers.SerializerMethodField(
        help_text="Each field's values. Null where there are many, and once the project has had a privacy officer."
    )

    class Meta:
        model = Corpus
        fields = [
            *("id", "name", "origin", "protection", "note_count", "patient_count", "notes_without_patient"),
            *("meta_fields", "layers", "fingerprint", "created_at"),
        ]

    def get_meta_fields(self, corpus: Corpus) -> dict[str, list[str] | None]:
        """In a small corpus, a field's few values may be all of its patients' names."""
        is_withheld = corpus.project.governed_since and corpus.protection != Protection.PRIVATE
        return dict.fromkeys(corpus.meta_fields) if is_withheld else dict(corpus.meta_fields)


class ProvenanceSerializer(serializers.ModelSerializer[Provenance]):
    class Meta:
        model = Provenance
        fields = ["method", "version", "settings", "inputs"]


class SpanSerializer(serializers.Serializer[Any]):
    start = serializers.IntegerField(min_value=0, help_text="In code points.")
    end = serializers.IntegerField(min_value=1, help_text="Exclusive.")
    label = serializers.CharField()  # type: ignore[assignment]
    score = serializers.FloatField(required=False)


class NoteSerializer(serializers.ModelSerializer[Note]):
    id = serializers.UUIDField(source="uid")
    patient = serializers.CharField(source="patient_ref", allow_null=True)
    spans = serializers.SerializerMethodField(help_text="Null without a `layer`, or if the layer never saw the note.")

    class Meta:
        model = Note
        fields = ["id", "external_id", "patient", "text", "meta", "spans"]

    @extend_schema_field(SpanSerializer(many=True, allow_null=True))
    def get_spans(self, note: Note) -> list[dict[str, Any]] | None:
        spans = self.context["spans"].get(note.id)
        return None if spans is None else [span.as_dict() for span in spans]


class LayerChoiceSerializer(serializers.Serializer[Any]):
    layer = ProjectRow(layers_for, required=False, help_text="The layer whose spans are given and filtered by.")


class NoteFilterSerializer(LayerChoiceSerializer):
    label = serializers.CharField(required=False)  # type: ignore[assignment]
    show = serializers.ChoiceField(list(SHOW.items())[1:], required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "layer" not in attrs and attrs.keys() & {"label", "show"}:
            raise serializers.ValidationError("Filtering by spans needs a layer.")
        if ("field" in attrs) != ("value" in attrs):
            raise serializers.ValidationError("Filtering by metadata needs both a field and a value.")
        return attrs


class NoteSearchSerializer(NoteFilterSerializer):
    query = serializers.CharField(required=False, max_length=200, help_text="Found whatever its case and accents.")
    identifier = serializers.CharField(required=False, help_text="The id of a note or a patient, as imported.")
    field = serializers.CharField(required=False, help_text="A field of `meta`.")
    value = serializers.CharField(required=False)
