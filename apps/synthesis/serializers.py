import math
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.budget.api import BalanceSerializer, ChargeSerializer, CostSerializer
from apps.corpora.models import Protection
from apps.corpora.serializers import ProvenanceSerializer
from apps.jobs.api import JobSerializer
from apps.projects.api_base import ProjectRow
from apps.releases.api.making import StrictSerializer
from apps.synthesis.access import sources_for
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.models import Generator, Output
from apps.synthesis.services import MOST_NOTES
from apps.synthesis.sources import opted_out_counts
from apps.taggers.engine_api import SettingSerializer


@extend_schema_field({"oneOf": [{"type": "number"}, {"type": "string", "enum": ["inf"]}]})
class EpsilonField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool):
            self.fail("invalid")
        return math.inf if data == "inf" else super().to_internal_value(data)


class ProposalSerializer(StrictSerializer):
    source = ProjectRow(sources_for, help_text="An imported corpus, or a release's `corpus`.")  # type: ignore[assignment]
    engine = serializers.ChoiceField(list(ENGINES))
    epsilon = EpsilonField(help_text='"inf" for the baseline with no privacy.')
    delta = serializers.FloatField(required=False, help_text="By default 1e-6, or the run's share of what is left.")
    label_field = serializers.CharField(max_length=200, allow_blank=True, default="", help_text="A field of `meta`.")
    label_values = serializers.ListField(child=serializers.CharField(), default=list, help_text="They are public.")
    settings = serializers.DictField(default=dict, help_text="As `generator-engines/` lists them.")
    sealed = serializers.BooleanField(default=False, help_text="For evaluation only: uncharged, and never exportable.")
    name = serializers.CharField(max_length=200, allow_blank=True, default="")
    key = serializers.CharField(
        max_length=200, default="", help_text="Any text. With it, the same body sent again starts no second run."
    )


class PlanSerializer(serializers.Serializer[Any]):
    engine = serializers.CharField()
    epsilon = serializers.FloatField(allow_null=True, help_text="Null where no noise is added.")
    delta = serializers.FloatField()
    label_field = serializers.CharField()
    label_values = serializers.ListField(child=serializers.CharField())
    language = serializers.CharField()
    settings = serializers.DictField()


class GeneratorOutlookSerializer(serializers.Serializer[Any]):
    plan = PlanSerializer(source="plan.as_dict")
    protection = serializers.ChoiceField(Protection.values)
    notes = serializers.IntegerField(source="selection.census.notes")
    patients = serializers.IntegerField(source="selection.census.patients")
    opted_out = serializers.IntegerField(source="selection.opted_out", help_text="Patients who are left out.")
    seconds = serializers.FloatField(source="forecast.seconds")
    seconds_per_note = serializers.FloatField(source="forecast.seconds_per_note")
    memory_bytes = serializers.IntegerField(source="forecast.memory_bytes")
    has_too_few_patients = serializers.BooleanField(source="forecast.has_too_few_patients")
    warnings = serializers.ListField(source="forecast.warnings", child=serializers.CharField())
    budget = BalanceSerializer(source="balance", help_text="For these patients, before the run.")
    left_after = CostSerializer(allow_null=True)
    refusal = serializers.CharField(allow_null=True, help_text="Why the budget would refuse the run now.")


class MechanismSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField()
    noise = serializers.FloatField(help_text="The deviation, in multiples of one patient's bound.")
    rate = serializers.FloatField(help_text="The chance that a step takes a patient.")
    steps = serializers.IntegerField()
    delta = serializers.FloatField(help_text="The part of δ that its threshold takes.")


class StatementSerializer(serializers.Serializer[Any]):
    headline = serializers.CharField()
    is_private = serializers.BooleanField(help_text="An ε for each note protects no patient, so go by this.")
    unit = serializers.CharField()
    epsilon = serializers.FloatField(allow_null=True)
    delta = serializers.FloatField(allow_null=True)
    accountant = serializers.CharField()
    patients = serializers.IntegerField()
    mechanisms = MechanismSerializer(many=True)
    outside = serializers.ListField(child=serializers.CharField(), help_text="What the guarantee does not cover.")
    warnings = serializers.ListField(child=serializers.CharField())


class OutputSerializer(serializers.ModelSerializer[Output]):
    note_count = serializers.IntegerField(source="corpus.note_count")

    class Meta:
        model = Output
        fields = ["corpus", "note_count", "label", "sampling", "hips", "created_at"]


class GeneratorSerializer(serializers.ModelSerializer[Generator]):
    plan = PlanSerializer(source="planned")
    protection = serializers.ChoiceField(Protection.values)
    job = JobSerializer(help_text="Its training.")
    charge = ChargeSerializer(help_text="Its line in the ledger, with the ε spent so far.")
    statement = StatementSerializer(allow_null=True, help_text="Null until it is ready.")
    warnings = serializers.ListField(child=serializers.CharField())
    provenance = ProvenanceSerializer(allow_null=True)
    corpora = OutputSerializer(source="written", many=True)
    opted_out_since = serializers.SerializerMethodField(help_text="How many of its patients have opted out since.")

    class Meta:
        model = Generator
        fields = [
            *("id", "name", "source", "plan", "protection", "is_ready", "job", "charge", "statement", "warnings"),
            *("note_count", "opted_out", "opted_out_since", "seconds", "seconds_per_note", "corpora", "staleness"),
            *("provenance", "fingerprint", "created_by", "created_at"),
        ]

    def get_opted_out_since(self, generator: Generator) -> int:
        return opted_out_counts(generator.project).get(generator.id, 0)


class TrainingJobSerializer(JobSerializer):
    generator = serializers.UUIDField(source="arguments.generator")

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "generator"]


class WritingSerializer(StrictSerializer):
    count = serializers.IntegerField(min_value=1, max_value=MOST_NOTES)
    name = serializers.CharField(max_length=200, allow_blank=True, default="")
    label = serializers.CharField(allow_blank=True, default="", help_text="One value for every note.")  # type: ignore[assignment]
    hips = serializers.BooleanField(default=False, help_text="Replace what the built-in rules take for identifiers.")
    sampling = serializers.DictField(default=dict, help_text="As `generator-engines/` lists them.")


class GeneratorEngineSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    summary = serializers.CharField()
    is_readable = serializers.BooleanField()
    can_be_private = serializers.BooleanField(help_text='If not, its `epsilon` must be "inf".')
    training = SettingSerializer(many=True)
    sampling = SettingSerializer(many=True, help_text="These can be changed each time that notes are written.")
