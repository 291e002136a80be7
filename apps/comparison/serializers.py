from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.budget.api import CostSerializer
from apps.comparison import downloads
from apps.comparison.board import TITLES, Board, Column
from apps.comparison.core.choice import Standing
from apps.comparison.core.groups import headlines
from apps.comparison.core.options import FEWEST_NOTES
from apps.comparison.models import Comparison, SweepRun
from apps.comparison.services import MOST_NOTES
from apps.comparison.splitting import MOST_SHARE, USUAL_SHARE
from apps.comparison.sweep_plans import USUAL_COUNT
from apps.corpora.access import corpora_for, originals_for
from apps.corpora.serializers import ProvenanceSerializer
from apps.jobs.api import JobSerializer
from apps.projects.api_base import ProjectRow
from apps.releases.api.making import StrictSerializer
from apps.synthesis.access import sources_for
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.serializers import EpsilonField, GeneratorOutlookSerializer
from apps.taggers.access import taggers_for


def _sentences(**more: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **more)


class _HoldingOutSerializer(StrictSerializer):
    holdout = ProjectRow(originals_for, required=False, allow_null=True, help_text="Or else a share is held out.")
    held_out_share = serializers.FloatField(
        min_value=0, max_value=MOST_SHARE, default=USUAL_SHARE, help_text="Of the real notes' patients."
    )
    label_field = serializers.CharField(max_length=200, allow_blank=True, default="", help_text="A field of `meta`.")
    name = serializers.CharField(max_length=200, allow_blank=True, default="")


class ComparedCorporaSerializer(StrictSerializer):
    corpora = serializers.ListField(child=ProjectRow(corpora_for), allow_empty=False)


class NewComparisonSerializer(ComparedCorporaSerializer, _HoldingOutSerializer):
    real = ProjectRow(originals_for, help_text="What the corpora were made from.")
    tagger = ProjectRow(taggers_for, required=False, allow_null=True, help_text="By default, the rules.")
    most_notes = serializers.IntegerField(
        min_value=FEWEST_NOTES, max_value=MOST_NOTES, required=False, help_text="By default, the smallest corpus's."
    )
    label_values = _sentences(default=list, help_text="By default, all but the rare ones.")
    diagnosis_field = serializers.CharField(max_length=200, required=False)
    seed = serializers.IntegerField(min_value=0, max_value=1_000_000, required=False)
    encoder = serializers.CharField(max_length=200, required=False)
    embedder = serializers.CharField(max_length=200, required=False)
    reference_model = serializers.CharField(max_length=200, required=False)


class MeasureGroupsSerializer(StrictSerializer):
    groups = serializers.ListField(child=serializers.ChoiceField(list(TITLES)), allow_empty=False)


class SweepPlanSerializer(_HoldingOutSerializer):
    sources = serializers.ListField(child=ProjectRow(sources_for), help_text="One corpus, its releases', or both.")
    engines = serializers.ListField(child=serializers.ChoiceField(list(ENGINES)))
    epsilons = serializers.ListField(child=EpsilonField(), help_text='"inf" for the baseline with no privacy.')
    count = serializers.IntegerField(default=USUAL_COUNT, help_text="How many notes each generator writes.")
    label_values = _sentences(default=list, help_text="They are public.")
    settings = serializers.DictField(child=serializers.DictField(), default=dict, help_text="By engine.")
    sealed = serializers.BooleanField(default=False, help_text="For evaluation only: uncharged, and never exportable.")
    key = serializers.CharField(
        max_length=200, default="", help_text="Any text. With it, the same body sent again starts no second sweep."
    )


class PlannedRunSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    cost = CostSerializer(allow_null=True)
    seconds = serializers.FloatField(help_text="To train, write and measure.")
    outlook = GeneratorOutlookSerializer()


class SweepOutlookSerializer(serializers.Serializer[Any]):
    runs = PlannedRunSerializer(many=True)
    cost = CostSerializer(help_text="Of all the runs together.")
    seconds = serializers.FloatField()
    held_out_patients = serializers.IntegerField()
    left_after = CostSerializer(allow_null=True)
    refusal = serializers.CharField(allow_null=True, help_text="Why the budget would refuse the sweep now.")
    warnings = _sentences()


class ComparisonSummarySerializer(serializers.ModelSerializer[Comparison]):
    options = serializers.DictField(source="chosen", help_text="As `clinsynth compare` takes them.")

    class Meta:
        model = Comparison
        fields = ["id", "name", "real", "holdout", "held_out_share", "tagger", "options", "created_by", "created_at"]


class MeasurementSerializer(serializers.Serializer[Any]):
    result = serializers.DictField(source="made.figures", help_text="As `compare --json` gives a group.")
    failed = serializers.BooleanField(source="made.failed", help_text="For a cause outside the notes.")
    earlier_flags = _sentences(source="made.earlier_flags", help_text="Flagged before it was made again.")
    flags_expected = serializers.BooleanField(default=False, help_text="A release copies its source by design.")
    staleness = _sentences(help_text="Empty while the result still holds.")
    provenance = ProvenanceSerializer(source="made.provenance")


class ComparedHeadlinesSerializer(serializers.Serializer[Any]):
    tstr = serializers.FloatField(allow_null=True)
    mauve = serializers.FloatField(allow_null=True)
    ac1 = serializers.FloatField(allow_null=True)


class ComparedCorpusSerializer(serializers.Serializer[Column]):
    corpus = serializers.UUIDField(source="corpus.id")
    name = serializers.CharField()
    generator = serializers.UUIDField(source="candidate.generator_id", allow_null=True)
    epsilon = serializers.FloatField(source="candidate.epsilon", allow_null=True, help_text="For each patient.")
    standing = serializers.ChoiceField(list(Standing), source="contender.standing")
    flags = _sentences(source="contender.flags", help_text="The signs of leakage, without those that are expected.")
    refusal = serializers.CharField(help_text="Why it has no figure at all.")
    cautions = _sentences()
    headlines = serializers.SerializerMethodField()
    groups = serializers.SerializerMethodField()

    @extend_schema_field(ComparedHeadlinesSerializer)
    def get_headlines(self, column: Column) -> dict[str, float | None]:
        return headlines(column.results)

    @extend_schema_field(serializers.DictField(child=MeasurementSerializer()))
    def get_groups(self, column: Column) -> dict[str, Any]:
        expects = column.candidate.expects_flags_in
        return {
            name: MeasurementSerializer(
                {"made": made, "staleness": column.staleness[name], "flags_expected": expects(name)}
            ).data
            for name, made in column.measurements.items()
        }


class ComparisonChoiceSerializer(serializers.Serializer[Any]):
    corpus = serializers.UUIDField(source="chosen.corpus.id", allow_null=True)
    headline = serializers.CharField(source="choice.headline")
    reasons = _sentences(source="choice.reasons")


class SweepRunSerializer(serializers.ModelSerializer[SweepRun]):
    stage = serializers.ChoiceField(["training", "writing", "measuring"])
    job = JobSerializer(allow_null=True, help_text="Of that stage.")

    class Meta:
        model = SweepRun
        fields = ["name", "generator", "stage", "job", "refusal", "is_done"]


class ComparisonTableSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    confidential = serializers.BooleanField()


class BoardSerializer(serializers.Serializer[Board]):
    comparison = ComparisonSummarySerializer()
    is_running = serializers.BooleanField(help_text="While it is, more figures will come.")
    jobs = JobSerializer(many=True, help_text="Those that are measuring.")
    runs = SweepRunSerializer(many=True, help_text="Of its sweep, if it has one.")
    answer = ComparisonChoiceSerializer(source="*")
    corpora = ComparedCorpusSerializer(source="columns", many=True)
    crossed = serializers.SerializerMethodField(help_text="Trained on one corpus, and tested on another.")
    tables = serializers.SerializerMethodField()

    @extend_schema_field(MeasurementSerializer(allow_null=True))
    def get_crossed(self, board: Board) -> Any:
        return board.grid and MeasurementSerializer({"made": board.grid, "staleness": board.grid_staleness}).data

    @extend_schema_field(ComparisonTableSerializer(many=True))
    def get_tables(self, board: Board) -> Any:
        return downloads.listed(board)


class QuotedPassageSerializer(serializers.Serializer[Any]):
    note = serializers.UUIDField(source="note.uid")
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    before = serializers.CharField()
    text = serializers.CharField(help_text="Of a long passage, its beginning.")
    after = serializers.CharField()


class QuotedPairSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text="`run`, `neighbour` or `identifier`.")
    sentence = serializers.CharField()
    synthetic = QuotedPassageSerializer()
    real = QuotedPassageSerializer(allow_null=True, help_text="Null for what only the patient table holds.")


class QuotingTableSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    columns = _sentences()
    rows = serializers.ListField(child=serializers.ListField())


class QuotationsSerializer(serializers.Serializer[Any]):
    tables = QuotingTableSerializer(many=True)
    pairs = QuotedPairSerializer(many=True)
