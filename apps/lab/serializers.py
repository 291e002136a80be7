from typing import Any

from rest_framework import serializers

from apps.corpora.access import reference_layers_for
from apps.corpora.serializers import ProvenanceSerializer, SpanSerializer
from apps.lab.access import analyses_for
from apps.lab.core.design import DEFAULT_FOLDS, MOST_FOLDS
from apps.lab.findings import in_context
from apps.lab.models import Analysis, Example, Experiment
from apps.projects.api_base import ProjectRow
from apps.taggers.access import evaluations_for, taggers_for
from apps.taggers.core.engines import ENGINES


class ContenderSerializer(serializers.Serializer[Any]):
    engine = serializers.ChoiceField(list(ENGINES), required=False)
    settings = serializers.DictField(required=False, help_text="As `engines/` lists them.")
    tagger = ProjectRow(taggers_for, required=False, help_text="In place of an engine: a tagger, run as it is.")


class NewExperimentSerializer(serializers.Serializer[Any]):
    gold = ProjectRow(reference_layers_for, help_text="The layer to score against.")
    training = ProjectRow(
        reference_layers_for,
        default=None,
        allow_null=True,
        help_text="Without it, `gold` is cross-validated by patient.",
    )
    contenders = ContenderSerializer(many=True)
    folds = serializers.IntegerField(min_value=2, max_value=MOST_FOLDS, default=DEFAULT_FOLDS)
    by_size = serializers.BooleanField(default=False, help_text="Also measure a curve by training size.")
    by_iteration = serializers.BooleanField(default=False, help_text="Also measure a curve by iteration.")
    use_known = serializers.BooleanField(default=True, help_text="Use the patient table and the staff roster.")
    name = serializers.CharField(max_length=200, default="", allow_blank=True)


class ExperimentEstimateSerializer(serializers.Serializer[Any]):
    folds = serializers.IntegerField(help_text="Fewer than asked for, if there are few patients.")
    trainings = serializers.IntegerField(help_text="Each member of an ensemble counts.")
    full_trainings = serializers.FloatField(help_text="The same work, in trainings on all the notes.")
    seconds = serializers.FloatField(allow_null=True, help_text="Of training, if each contender has been timed here.")
    explanation = serializers.CharField()


class AnalysisSummarySerializer(serializers.ModelSerializer[Analysis]):
    scores = serializers.JSONField(help_text="As `clinsynth score --json` prints them.")

    class Meta:
        model = Analysis
        fields = [
            *("id", "name", "engine", "settings", "tagger", "experiment", "evaluation", "gold", "cohort"),
            *("seen_patients", "trained_elsewhere", "warnings", "scores"),
        ]


class AnalysisSerializer(AnalysisSummarySerializer):
    labels = serializers.JSONField(
        source="figures.labels", help_text="Strict, span and token scores with intervals. The first is of all labels."
    )
    confusion = serializers.JSONField(source="figures.confusion", help_text="Each cell's `group` names its examples.")
    types = serializers.SerializerMethodField(
        help_text="Leaks by each metadata field with few values. Empty once the project has had a privacy officer: "
        "then they leave as the table `types`."
    )

    class Meta(AnalysisSummarySerializer.Meta):
        fields = [*AnalysisSummarySerializer.Meta.fields, "labels", "confusion", "types", "trials"]

    def get_types(self, analysis: Analysis) -> list[dict[str, Any]]:
        return [] if analysis.project.governed_since else list(analysis.figures["types"])


class AnalysisFilterSerializer(serializers.Serializer[Any]):
    evaluation = ProjectRow(evaluations_for, required=False, help_text="Only this evaluation's.")


class ExperimentSerializer(serializers.ModelSerializer[Experiment]):
    analyses = AnalysisSummarySerializer(many=True)
    provenance = ProvenanceSerializer()

    class Meta:
        model = Experiment
        fields = ["id", "name", "gold", "training", "folds", "warnings", "analyses", "provenance", "created_at"]


class TermSerializer(serializers.Serializer[Any]):
    term = serializers.CharField()
    medical = serializers.BooleanField(help_text="Whether it is known as an eponym or a word of the clinic.")
    label = serializers.CharField(help_text="What it was first tagged as.")  # type: ignore[assignment]
    count = serializers.IntegerField()
    patients = serializers.IntegerField()
    group = serializers.CharField(help_text="Names its examples.")


class ExampleSerializer(serializers.ModelSerializer[Example]):
    note = serializers.UUIDField(source="note.uid")
    gold = SpanSerializer(many=True, source="gold_spans")
    predicted = SpanSerializer(many=True, source="predicted_spans")
    excerpt = serializers.SerializerMethodField()
    excerpt_start = serializers.SerializerMethodField(help_text="All offsets are into the whole note.")

    class Meta:
        model = Example
        fields = ["note", "start", "end", "gold", "predicted", "excerpt", "excerpt_start"]

    def get_excerpt(self, example: Example) -> str:
        return in_context(example).text

    def get_excerpt_start(self, example: Example) -> int:
        return in_context(example).offset


class AnalysisPairSerializer(serializers.Serializer[Any]):
    first = ProjectRow(analyses_for)
    second = ProjectRow(analyses_for, help_text="An analysis of the same `cohort`.")


class PairedDifferenceSerializer(serializers.Serializer[Any]):
    measure = serializers.CharField()
    first = serializers.FloatField(allow_null=True)
    second = serializers.FloatField(allow_null=True)
    difference = serializers.FloatField(allow_null=True, help_text="The first's value less the second's.")
    interval = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    p = serializers.FloatField(allow_null=True)
    adjusted_p = serializers.FloatField(allow_null=True, help_text="By Holm's method, over these measures.")
    better = serializers.ChoiceField(["first", "second"], allow_null=True, help_text="Null if it may be chance.")
