"""What managers send and get for a “real or synthetic?” study."""

from typing import Any
from uuid import UUID

from rest_framework import serializers

from apps.corpora.access import corpora_for
from apps.corpora.serializers import ProvenanceSerializer
from apps.projects.api_base import ProjectRow
from apps.readers.api.judging import PHASES
from apps.readers.core import lineups
from apps.readers.judging.upkeep import warnings_on
from apps.readers.models import Study
from apps.releases.access import releases_for
from apps.releases.api.making import StrictSerializer


class NewLineupSerializer(StrictSerializer):
    release = ProjectRow(releases_for, help_text="Where the real notes come from.")
    corpora = serializers.ListField(child=ProjectRow(corpora_for), min_length=1, help_text="Synthetic corpora.")
    pairs = serializers.IntegerField(
        min_value=lineups.LEAST_PAIRS,
        max_value=lineups.MOST_PAIRS,
        default=lineups.USUAL_PAIRS,
        help_text="Notes from each synthetic corpus. Each is paired with a real one.",
    )
    most_words = serializers.IntegerField(
        min_value=lineups.LEAST_WORDS, max_value=lineups.MOST_WORDS, default=lineups.USUAL_WORDS
    )
    label_field = serializers.CharField(
        max_length=200, default="", allow_blank=True, help_text="To match by. By default, the generators' own."
    )
    keep_lines = serializers.BooleanField(default=False, help_text="Show line breaks.")
    name = serializers.CharField(max_length=200, default="", allow_blank=True, help_text="Judges see it.")
    terms = serializers.CharField(max_length=10_000, default="", allow_blank=True, help_text="Added to the agreement.")


class LineupSummarySerializer(serializers.ModelSerializer[Study]):
    class Meta:
        model = Study
        fields = ["id", "name", "terms", "closed_at", "created_by", "created_at"]


class LineupSerializer(LineupSummarySerializer):
    released = serializers.UUIDField(source="lineup.released_id", help_text="The release's corpus.")
    corpora = serializers.SerializerMethodField(help_text="The synthetic ones.")
    pairs = serializers.IntegerField(source="lineup.pairs.count", help_text="Over all of the corpora.")
    label_field = serializers.CharField(source="lineup.label_field")
    keep_lines = serializers.BooleanField(source="lineup.keep_lines")
    internal_only = serializers.BooleanField(source="lineup.internal_only")
    warnings = serializers.SerializerMethodField()
    provenance = ProvenanceSerializer(source="lineup.provenance")

    class Meta(LineupSummarySerializer.Meta):
        fields = [
            *LineupSummarySerializer.Meta.fields,
            *("released", "corpora", "pairs", "label_field", "keep_lines", "internal_only", "warnings", "provenance"),
        ]

    def get_corpora(self, study: Study) -> list[UUID]:
        return list(study.lineup.sources().values_list("id", flat=True))

    def get_warnings(self, study: Study) -> list[str]:
        return warnings_on(study.lineup)


class NewJudgeSerializer(StrictSerializer):
    user = ProjectRow(lambda access: access.project.members(), allow_null=True, default=None)
    invitee = serializers.CharField(max_length=150, default="", allow_blank=True, help_text="Whom a link is for.")
    internal = serializers.BooleanField(default=False, help_text="To your institution.")
    admitted = serializers.BooleanField(default=False, help_text="Even if they have seen these notes.")


class JudgeSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="reader.id")
    user = serializers.UUIDField(source="reader.user_id", allow_null=True)
    name = serializers.CharField(source="reader.name")
    internal = serializers.BooleanField(source="reader.internal")
    finished = serializers.BooleanField(source="reader.finished")


class PanellistSerializer(JudgeSerializer):
    phase = serializers.ChoiceField(PHASES, source="reader.phase")
    state = serializers.CharField(help_text="In words.")
    withdrawn = serializers.BooleanField(source="reader.withdrawn")
    admitted = serializers.BooleanField(source="reader.admitted")
    seen = serializers.ListField(child=serializers.CharField(), help_text="The ways in which they saw these notes.")
    notes = serializers.IntegerField()
    answered = serializers.IntegerField(source="notes_read")


class InvitedJudgeSerializer(PanellistSerializer):
    link = serializers.URLField(allow_null=True, help_text="Shown this once.")


class JudgedEstimateSerializer(serializers.Serializer[Any]):
    value = serializers.FloatField()
    low = serializers.FloatField(allow_null=True, help_text="Of its 95% interval.")
    high = serializers.FloatField(allow_null=True)


class JudgedRatingSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    real = serializers.FloatField(help_text="The mean, from 1 to 5.")
    synthetic = serializers.FloatField()
    gap = JudgedEstimateSerializer(help_text="Real less synthetic.")


class JudgedSummarySerializer(serializers.Serializer[Any]):
    judges = serializers.IntegerField()
    discerning = serializers.IntegerField(help_text="The judges who differ from chance, each by their own test.")
    pairs = serializers.IntegerField()
    accuracy = JudgedEstimateSerializer(help_text="Chance is 0.5.")
    real_called_real = JudgedEstimateSerializer()
    synthetic_called_real = JudgedEstimateSerializer()
    ratings = JudgedRatingSerializer(many=True)
    agreement = serializers.FloatField(allow_null=True, help_text="How often two judges gave a note one verdict.")
    alpha = JudgedEstimateSerializer(allow_null=True, help_text="Krippendorff's.")


class JudgedFindingSerializer(serializers.Serializer[Any]):
    study = serializers.UUIDField(source="study.id")
    corpus = serializers.UUIDField(source="corpus.id", allow_null=True, help_text="Null for all of a study's.")
    summary = JudgedSummarySerializer(allow_null=True, help_text="Null until a judge has handed in.")
    sentence = serializers.CharField()
    rating_sentences = serializers.ListField(child=serializers.CharField())
    agreement_sentence = serializers.CharField()


class JudgesScoreSerializer(JudgeSerializer):
    notes = serializers.IntegerField(source="score.notes", help_text="In the pairs that they answered whole.")
    right = serializers.IntegerField(source="score.right")
    accuracy = JudgedEstimateSerializer(source="score.accuracy")
    called_real = serializers.FloatField(source="score.called_real")
    p = serializers.FloatField(allow_null=True, help_text="Of the exact sign test. Null until they hand in.")
    adjusted_p = serializers.FloatField(allow_null=True, help_text="By Holm's method, over the judges.")
    finding = serializers.CharField()


class JudgedCalibrationSerializer(serializers.Serializer[Any]):
    confidence = serializers.IntegerField()
    answers = serializers.IntegerField()
    accuracy = serializers.FloatField()


class JudgedPairSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField(source="pair.number")
    corpus = serializers.UUIDField(source="pair.source_id")
    real_note = serializers.UUIDField(source="pair.real.uid")
    synthetic_note = serializers.UUIDField(source="pair.synthetic.uid")
    words = serializers.IntegerField(source="pair.words")
    judges = serializers.IntegerField()
    real_called_real = serializers.IntegerField(source="real")
    synthetic_called_real = serializers.IntegerField(source="synthetic")


class JudgedResultsSerializer(serializers.Serializer[Any]):
    overall = JudgedFindingSerializer()
    by_corpus = JudgedFindingSerializer(many=True)
    judges = JudgesScoreSerializer(many=True)
    calibration = JudgedCalibrationSerializer(many=True)
    pairs = JudgedPairSerializer(source="votes", many=True)
    warnings = serializers.ListField(child=serializers.CharField())


class JudgedQuerySerializer(serializers.Serializer[Any]):
    corpus = serializers.ListField(child=serializers.UUIDField(), default=list, help_text="Give it once for each.")
