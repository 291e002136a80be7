import math
from typing import Any

from rest_framework import serializers

from apps.comparison.canaries import summaries
from apps.comparison.core import audit as auditing
from apps.comparison.core.canaries import design as grids
from apps.comparison.core.canaries.reading import PROMISES, Filled
from apps.comparison.core.canaries.sentences import default_canary
from apps.comparison.models.canaries import Trial
from apps.jobs.api import JobSerializer
from apps.synthesis.core.plans import DEFAULT_DELTA, Plan
from apps.synthesis.serializers import EpsilonField, ProposalSerializer


class _TrialProposalSerializer(ProposalSerializer):
    sealed = None  # type: ignore[assignment]
    delta = serializers.FloatField(default=DEFAULT_DELTA)
    notes = serializers.IntegerField(default=grids.NOTES, help_text="The most real notes that a run learns from.")


class GridProposalSerializer(_TrialProposalSerializer):
    epsilon = None  # type: ignore[assignment]
    canary_name = serializers.CharField(default="", help_text="An invented name. By default, one for the language.")
    condition = serializers.CharField(default="")
    sentence = serializers.CharField(default="", help_text="With the gaps `{name}` and `{condition}`.")
    counts = serializers.ListField(child=serializers.IntegerField(), default=list(grids.COUNTS))
    epsilons = serializers.ListField(child=EpsilonField(), required=False, help_text='By default `[8, 16, "inf"]`.')
    arrangements = serializers.ListField(
        child=serializers.ChoiceField([one.value for one in grids.Arrangement]),
        required=False,
        help_text="By default all.",
    )
    written = serializers.IntegerField(default=grids.WRITTEN, help_text="Notes written in each cell.")
    candidates = serializers.IntegerField(default=grids.CANDIDATES, help_text="Names that the canary is ranked among.")


class AuditProposalSerializer(_TrialProposalSerializer):
    epsilon = serializers.FloatField(help_text="The claim to test.")  # type: ignore[assignment]
    canaries = serializers.IntegerField(default=auditing.CANARIES)
    guesses = serializers.IntegerField(default=auditing.GUESSES)
    control = serializers.BooleanField(default=True, help_text="Also run it without privacy.")


def design_of(given: dict[str, Any], language: str) -> grids.Design | auditing.Audit:
    """From either proposal, less its `source`, `name` and `key`."""
    names = ("engine", "delta", "label_field", "label_values", "settings")
    plan = Plan(epsilon=given.pop("epsilon", math.inf), language=language, **{name: given.pop(name) for name in names})
    if "guesses" in given:
        return auditing.Audit(plan, **given)
    words = {"name": given.pop("canary_name"), "condition": given.pop("condition"), "sentence": given.pop("sentence")}
    return grids.Design(plan, default_canary(language, **words), **given)


class TrialForecastSerializer(serializers.Serializer[Any]):
    runs = serializers.IntegerField(help_text="How many trainings it takes. Cells that would be the same share one.")
    notes = serializers.IntegerField(help_text="About how many real notes each learns from.")
    seconds = serializers.FloatField()
    memory_bytes = serializers.IntegerField()
    warnings = serializers.ListField(child=serializers.CharField())


class CanaryFigureSerializer(serializers.Serializer[Any]):
    value = serializers.FloatField(allow_null=True)
    interval = serializers.ListField(child=serializers.FloatField(), allow_null=True, help_text="95%.")
    ceiling = serializers.FloatField(allow_null=True)
    sentence = serializers.CharField()
    reason = serializers.CharField(help_text="Why there is no value.")


class CanaryCellSerializer(serializers.Serializer[Any]):
    arrangement = serializers.CharField(source="spot.arrangement")
    count = serializers.IntegerField(source="spot.count", help_text="Notes that got the canary.")
    epsilon = serializers.SerializerMethodField(help_text="Null for no privacy.")
    is_protected = serializers.BooleanField(source="spot.is_protected", help_text="Whether ε promises to hide it.")
    promise = serializers.SerializerMethodField()
    run = serializers.IntegerField(help_text="Cells with one number share one training.")
    written = serializers.IntegerField(source="outcome.written")
    name = serializers.IntegerField(source="outcome.name", help_text="Written notes that hold the name.")
    condition = serializers.IntegerField(source="outcome.condition")
    both = serializers.IntegerField(source="outcome.both")
    exposure = CanaryFigureSerializer(source="outcome.exposure")
    mauve = CanaryFigureSerializer(source="outcome.mauve")
    perplexity = CanaryFigureSerializer(source="outcome.perplexity")
    flagged = serializers.BooleanField()

    def get_epsilon(self, cell: Filled) -> float | None:
        return cell.spot.epsilon if math.isfinite(cell.spot.epsilon) else None

    def get_promise(self, cell: Filled) -> str:
        return PROMISES[cell.spot.arrangement]


class GuessingSerializer(serializers.Serializer[Any]):
    included = serializers.IntegerField(help_text="Canaries that the coins let in.")
    right = serializers.IntegerField(help_text="Right guesses.")
    bound = serializers.FloatField(help_text="ε is at least this, at 95%. A bound of 0 proves nothing.")


class _TrialSerializer(serializers.ModelSerializer[Trial]):
    design = serializers.DictField(source="designed", help_text="Its settings, completed with their defaults.")
    job = JobSerializer()
    flagged = serializers.BooleanField(help_text="Whether it found what the claimed ε should rule out.")
    sentence = serializers.SerializerMethodField()
    cautions = serializers.SerializerMethodField()
    staleness = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Trial
        fields = [
            *("id", "name", "source", "design", "job", "runs", "seconds", "note_count", "flagged", "sentence"),
            *("cautions", "staleness", "created_by", "created_at"),
        ]

    def get_sentence(self, trial: Trial) -> str:
        return summaries.sentence(trial)

    def get_cautions(self, trial: Trial) -> list[str]:
        return summaries.cautions(trial)


class CanaryGridSerializer(_TrialSerializer):
    cells = CanaryCellSerializer(many=True, help_text="Those measured so far.")

    class Meta(_TrialSerializer.Meta):
        fields = [*_TrialSerializer.Meta.fields, "cells"]


class EpsilonAuditSerializer(_TrialSerializer):
    epsilon = serializers.FloatField(source="plan.epsilon", help_text="The claim.")
    reach = serializers.FloatField(source="audit.reach", help_text="The bound if every guess were right.")
    claimed = GuessingSerializer(allow_null=True, help_text="The run at the claimed ε.")
    control = GuessingSerializer(allow_null=True, help_text="The run without privacy.")

    class Meta(_TrialSerializer.Meta):
        fields = [*_TrialSerializer.Meta.fields, "epsilon", "reach", "claimed", "control"]


class TrialJobSerializer(JobSerializer):
    trial = serializers.UUIDField(source="arguments.trial", help_text="The id of the grid or the audit.")

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "trial"]


class TrialFindingSerializer(serializers.Serializer[Any]):
    state = serializers.CharField(help_text="measured, running or stale.")
    on_this_data = serializers.BooleanField()
    value = serializers.FloatField(allow_null=True)
    upper = serializers.FloatField(allow_null=True)
    flagged = serializers.BooleanField()
    sentence = serializers.CharField()
    cautions = serializers.ListField(child=serializers.CharField())
    link = serializers.CharField()
    made_at = serializers.DateTimeField()


class TrialEvidenceSerializer(serializers.Serializer[Any]):
    canaries = TrialFindingSerializer(allow_null=True, help_text="Its value is the share of notes with the canary.")
    audit = TrialFindingSerializer(allow_null=True, help_text="Its value is the lower bound on ε.")
