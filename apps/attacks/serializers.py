from typing import Any

from rest_framework import serializers

from apps.attacks.core.linkage.choices import CLASSIFIERS, MOST_EPOCHS
from apps.attacks.core.linkage.design import MOST_ATTRIBUTES
from apps.attacks.core.parrot.attack import ATTACKERS
from apps.attacks.models import Accusation, Attack, PatientAtRisk
from apps.corpora.serializers import ProvenanceSerializer


class _SeededSerializer(serializers.Serializer[Any]):
    seed = serializers.IntegerField(
        min_value=0, max_value=2**31 - 1, required=False, help_text="Fixes how the patients are split."
    )


class NewParrotSerializer(_SeededSerializer):
    engine = serializers.CharField(required=False, help_text="Any engine that trains. By default `crf`.")
    settings = serializers.DictField(required=False, help_text="As `engines/` lists them.")


class NewLinkageSerializer(_SeededSerializer):
    attributes = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=MOST_ATTRIBUTES)
    diagnoses = serializers.CharField(required=False, allow_blank=True, help_text="A field to attack alone too.")
    population = serializers.FileField(required=False, help_text="Sent as multipart. By default, the patient table.")
    classifier = serializers.ChoiceField(list(CLASSIFIERS), required=False)
    base_model = serializers.CharField(required=False, help_text="For the encoder.")
    epochs = serializers.IntegerField(min_value=1, max_value=MOST_EPOCHS, required=False, help_text="For the encoder.")
    sizes = serializers.ListField(
        child=serializers.FloatField(), max_length=20, required=False, help_text="Shares of the training patients."
    )


class AttackOptionsSerializer(serializers.Serializer[Any]):
    parrot_refusal = serializers.CharField(help_text="Why the parrot cannot run. Empty if it can.")
    linkage_refusal = serializers.CharField()
    attributes = serializers.DictField(child=serializers.CharField(), help_text="Each with where it comes from.")


class AttackFilterSerializer(serializers.Serializer[Any]):
    release = serializers.UUIDField(required=False)


class AttackSummarySerializer(serializers.ModelSerializer[Attack]):
    staleness = serializers.ListField(child=serializers.CharField(), help_text="Empty while the result still holds.")
    provenance = ProvenanceSerializer()

    class Meta:
        model = Attack
        fields = ["id", "release", "method", "summary", "cautions", "staleness", "provenance", "created_at"]


class AttackSerializer(AttackSummarySerializer):
    figures = serializers.SerializerMethodField(
        help_text="Once the project has had a privacy officer, each attribute's `words` are empty here, and leave as "
        "the table `words`."
    )

    class Meta(AttackSummarySerializer.Meta):
        fields = [*AttackSummarySerializer.Meta.fields, "figures"]

    def get_figures(self, attack: Attack) -> dict[str, Any]:
        """A word that tells a patient's town or birth date is often a leaked identifier."""
        figures = dict(attack.figures)
        if "attributes" in figures and attack.project.governed_since:
            figures["attributes"] = [{**one, "words": []} for one in figures["attributes"]]
        return figures


class AccusationFilterSerializer(serializers.Serializer[Any]):
    attacker = serializers.ChoiceField(list(ATTACKERS), required=False)


class AccusationSerializer(serializers.ModelSerializer[Accusation]):
    note = serializers.UUIDField(source="note.uid", help_text="The released note.")

    class Meta:
        model = Accusation
        fields = ["attacker", "note", "start", "end", "kind", "is_leak", "before", "text", "after"]


class PatientAtRiskSerializer(serializers.ModelSerializer[PatientAtRisk]):
    note = serializers.UUIDField(source="note.uid", help_text="The released note that told most.")

    class Meta:
        model = PatientAtRisk
        fields = ["patient", "note", "group_size", "chance", "alike"]


class AtRiskChoiceSerializer(serializers.Serializer[Any]):
    notes = serializers.ListField(child=serializers.UUIDField(), help_text="The `note` of each patient at risk.")


class AtRiskLeftOutSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField(help_text="Those who were not on the opt-out list already.")
