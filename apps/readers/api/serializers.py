"""What managers send and get in setting a study up."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from apps.annotation.api.drafts import Number
from apps.corpora.access import reference_layers_for
from apps.corpora.core.kinds import Kind
from apps.corpora.serializers import ProvenanceSerializer
from apps.projects.access import Access
from apps.projects.api_base import ProjectRow
from apps.readers.access import studies_for
from apps.readers.core import advice, drawing
from apps.readers.core.policies import DEFAULT_KINDS
from apps.readers.making.plans import CandidatePlan, ReleasePlan
from apps.readers.models import Arm, Phase, Reading, Study, StudyCorpus
from apps.readers.reports import cautions
from apps.releases.access import releases_for
from apps.releases.services.policies import policies_of
from apps.surrogates.core.policies import DEFAULT_POLICY, Policy
from apps.taggers.confined import checked
from apps.taggers.core.engines import ENGINES


class CandidatesSerializer(serializers.Serializer[Any]):
    gold = serializers.ListField(child=ProjectRow(reference_layers_for), min_length=1, help_text="Layers.")
    engine = serializers.ChoiceField(list(ENGINES), default="crf")
    settings = serializers.DictField(default=dict, help_text="As `engines/` lists them.")
    policy = serializers.CharField(default=DEFAULT_POLICY.name, help_text="A preset's name, or the id of your own.")
    max_leak_rate = Number(min_value=0.00001, max_value=1, allow_null=True, default=None)
    count = serializers.IntegerField(
        source="candidates", min_value=1, max_value=drawing.MOST_CANDIDATES, default=drawing.DEFAULT_CANDIDATES
    )
    training = serializers.IntegerField(min_value=1, default=drawing.DEFAULT_TRAINING, help_text="Notes to train on.")
    use_known = serializers.BooleanField(default=True, help_text="Use the patient table and the staff roster.")

    def validate_policy(self, name: str) -> Policy:
        policies = policies_of(self.context["access"].project)
        if name not in policies:
            raise serializers.ValidationError(f"Use one of {', '.join(policies)}.")
        return policies[name]


class NewStudyCorpusSerializer(serializers.Serializer[Any]):
    candidates = CandidatesSerializer(required=False)
    release = ProjectRow(releases_for, required=False, help_text="The quick path, in place of `candidates`.")
    notes = serializers.IntegerField(min_value=1, max_value=drawing.MOST_NOTES, default=drawing.DEFAULT_NOTES)
    seed = serializers.IntegerField(min_value=0, max_value=2**31 - 1, required=False, help_text="Fixes the draws.")
    corpus_name = serializers.CharField(max_length=190, default="", allow_blank=True, help_text="Readers see it.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        candidates, release = attrs.pop("candidates", None), attrs.pop("release", None)
        shared = {name: attrs.pop(name) for name in ("notes", "seed") if name in attrs}
        if bool(candidates) == bool(release):
            raise serializers.ValidationError("Give either `candidates` or a `release`.")
        if release:
            return attrs | {"plan": ReleasePlan(release, **shared)}
        candidates["settings"] = checked(candidates["engine"], candidates["settings"])
        return attrs | {"plan": CandidatePlan(**candidates, **shared)}


class NewStudySerializer(NewStudyCorpusSerializer):
    kinds = serializers.ListField(
        child=serializers.ChoiceField([kind.value for kind in Kind]), default=[kind.value for kind in DEFAULT_KINDS]
    )
    name = serializers.CharField(max_length=200, default="", allow_blank=True, help_text="Readers see it.")
    terms = serializers.CharField(max_length=10_000, default="", allow_blank=True, help_text="Added to the agreement.")


class StudyStateSerializer(serializers.Serializer[Any]):
    closed = serializers.BooleanField()


class StudySummarySerializer(serializers.ModelSerializer[Study]):
    class Meta:
        model = Study
        fields = ["id", "name", "kinds", "terms", "closed_at", "created_by", "created_at"]


class StudyCorpusSerializer(serializers.ModelSerializer[StudyCorpus]):
    enough = serializers.SerializerMethodField(help_text="The kinds with enough leaks to learn from.")
    advice = serializers.SerializerMethodField()
    recommended_training = serializers.SerializerMethodField()
    warnings = serializers.SerializerMethodField()
    provenance = ProvenanceSerializer()

    class Meta:
        model = StudyCorpus
        fields = [
            *("id", "name", "kinds", "policy", "release", "tagger_name", "note_count", "patient_count"),
            *("training_notes", "weakened_from", "counts", "candidates", "chosen", "smaller"),
            *("enough", "advice", "recommended_training", "warnings", "provenance"),
        ]

    def get_enough(self, corpus: StudyCorpus) -> list[str]:
        return [one.kind for one in cautions.outlooks_of(corpus) if one.enough]

    def get_advice(self, corpus: StudyCorpus) -> str:
        return cautions.advice_on(corpus)

    def get_recommended_training(self, corpus: StudyCorpus) -> int | None:
        trial = advice.recommended(corpus.tallies, corpus.trials)
        return trial.training if trial else None

    def get_warnings(self, corpus: StudyCorpus) -> list[str]:
        return cautions.cautions_on(corpus)


class StudySerializer(StudySummarySerializer):
    corpora = StudyCorpusSerializer(many=True)

    class Meta(StudySummarySerializer.Meta):
        fields = [*StudySummarySerializer.Meta.fields, "corpora"]


def _corpora(access: Access) -> QuerySet[StudyCorpus]:
    return StudyCorpus.objects.filter(study__in=studies_for(access))


class NewStudyReaderSerializer(serializers.Serializer[Any]):
    user = ProjectRow(lambda access: access.project.members(), allow_null=True, default=None)
    invitee = serializers.CharField(max_length=150, default="", allow_blank=True, help_text="Whom a link is for.")
    internal = serializers.ListField(
        child=ProjectRow(_corpora), default=list, help_text="Their own institution's corpora."
    )
    external = serializers.ListField(child=ProjectRow(_corpora), default=list, help_text="Other corpora to read.")
    arm = serializers.ChoiceField(Arm.choices, default=Arm.RELEASE.value)
    admitted = serializers.BooleanField(default=False, help_text="Even if they have seen the originals.")


class ReadingSerializer(serializers.ModelSerializer[Reading]):
    class Meta:
        model = Reading
        fields = ["corpus", "position", "internal"]


class StudyReaderSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="reader.id")
    user = serializers.UUIDField(source="reader.user_id", allow_null=True)
    name = serializers.CharField(source="reader.name")
    arm = serializers.ChoiceField(Arm.choices, source="reader.arm")
    readings = ReadingSerializer(source="reader.readings", many=True)
    phase = serializers.ChoiceField(Phase.choices, source="reader.phase")
    state = serializers.CharField(help_text="In words.")
    finished = serializers.BooleanField(source="reader.finished")
    withdrawn = serializers.BooleanField(source="reader.withdrawn")
    admitted = serializers.BooleanField(source="reader.admitted")
    seen = serializers.ListField(child=serializers.CharField(), help_text="The ways in which they saw the originals.")
    notes = serializers.IntegerField()
    notes_read = serializers.IntegerField(help_text="In stage 1.")
    seconds = serializers.JSONField(source="reader.seconds", help_text="Active time, by phase.")
    answers = serializers.JSONField(source="reader.answers", allow_null=True)


class InvitedReaderSerializer(StudyReaderSerializer):
    link = serializers.URLField(allow_null=True, help_text="Shown this once.")
