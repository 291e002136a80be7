from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.oversight.api.policies import TierTermsSerializer
from apps.oversight.approvals.access import recipients_for
from apps.oversight.approvals.agreements import LARGEST_MB
from apps.oversight.approvals.asking import LONGEST_TEXT
from apps.oversight.approvals.cases import Case
from apps.oversight.approvals.standings import Standing
from apps.oversight.core.policy import CONTENTS, TIERS, Outcome
from apps.oversight.models.requests import BASES, Decision, Recipient, Request
from apps.projects.api_base import ProjectRow


def _text(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=LONGEST_TEXT, **options)


class RecipientSerializer(serializers.ModelSerializer[Recipient]):
    class Meta:
        model = Recipient
        fields = ["id", "name", "contact", "created_at"]


class RecipientContactSerializer(serializers.Serializer[Any]):
    contact = serializers.CharField(max_length=300, allow_blank=True)


class RequestTermsSerializer(serializers.Serializer[Any]):
    recipient = ProjectRow(recipients_for)
    purpose = _text()
    tier = serializers.ChoiceField(list(TIERS))
    basis = serializers.ChoiceField(list(BASES))
    irb_number = serializers.CharField(max_length=100, allow_blank=True, default="")
    agreement = serializers.FileField(required=False, help_text=f"Up to {LARGEST_MB} MB, in a multipart body.")


class AskingSerializer(RequestTermsSerializer):
    content = serializers.ChoiceField(list(CONTENTS))
    subject = serializers.UUIDField(
        help_text="The id of the release, corpus, tagger, study or result. For the key, that of the project."
    )
    layer = serializers.UUIDField(allow_null=True, default=None, help_text="Spans, such as gold, to go with a corpus.")


class AmendmentSerializer(RequestTermsSerializer):
    comment = _text(allow_blank=True, default="")


class WithdrawalSerializer(serializers.Serializer[Any]):
    reason = _text(allow_blank=True, default="")


class SigningSerializer(serializers.Serializer[Any]):
    decision = serializers.ChoiceField(
        ["approve", "reject", "return", "revoke"], help_text="`return` asks for changes."
    )
    reason = _text()
    password = serializers.CharField(trim_whitespace=False)
    seen = serializers.CharField(default="", help_text="To approve or reject: the request's `seen`, as you read it.")
    justification = _text(allow_blank=True, default="", help_text="To approve what does not meet the policy.")
    term_days = serializers.IntegerField(min_value=1, allow_null=True, default=None, help_text="At most the tier's.")


class RequestFilterSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(Request.State.choices, required=False)
    recipient = ProjectRow(recipients_for, required=False)
    subject_id = serializers.UUIDField(required=False)


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    exceptions = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Decision
        fields = [
            *("kind", "reason", "justification", "exceptions", "version_hash", "evidence_hash"),
            *("created_by", "created_at"),
        ]


class PolicyFindingSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    title = serializers.CharField()
    outcome = serializers.ChoiceField([one.value for one in Outcome])
    blocks = serializers.BooleanField(help_text="Whether approving needs a justification for it.")
    sentence = serializers.CharField()
    link = serializers.CharField()


class PolicyVerdictSerializer(serializers.Serializer[Any]):
    passes = serializers.BooleanField()
    tier = TierTermsSerializer(source="tier.as_dict")
    findings = PolicyFindingSerializer(many=True)
    cautions = serializers.ListField(child=serializers.CharField())


class ApprovalSerializer(serializers.ModelSerializer[Request]):
    recipient = RecipientSerializer()
    standing = serializers.SerializerMethodField(help_text="Data leaves only while this is `valid`.")

    class Meta:
        model = Request
        fields = [
            *("id", "content", "subject_id", "subject_name", "layer", "version_hash", "recipient", "purpose", "tier"),
            *("basis", "irb_number", "agreement_name", "agreement_sha256", "state", "standing", "expires_at"),
            *("created_by", "created_at"),
        ]

    @extend_schema_field(serializers.ChoiceField([one.value for one in Standing]))
    def get_standing(self, request: Request) -> str:
        return str(self.context["standings"][request.id])


class ApprovalReviewSerializer(serializers.Serializer[Any]):
    verdict = PolicyVerdictSerializer(allow_null=True, help_text="As it is now while open, and later as it stood.")
    evidence = serializers.SerializerMethodField(help_text="The dossier, likewise. Null where there is none.")
    refusals = serializers.ListField(child=serializers.CharField(), help_text="What no exception overrides.")
    seen = serializers.CharField(help_text="A hash of all this. Send it with a decision.")
    evidence_has_changed = serializers.BooleanField(help_text="Since it was approved.")
    decisions = DecisionSerializer(many=True, source="request.decisions")

    def get_evidence(self, case: Case) -> dict[str, Any] | None:
        return case.dossier.as_dict() if case.dossier else None


class ApprovalDetailSerializer(ApprovalSerializer):
    review = serializers.SerializerMethodField(help_text="Null for someone who is to stay blind to this evidence.")

    class Meta(ApprovalSerializer.Meta):
        fields = [*ApprovalSerializer.Meta.fields, "review"]

    @extend_schema_field(ApprovalReviewSerializer(allow_null=True))
    def get_review(self, request: Request) -> Any:
        case = self.context["case"]
        return None if case.is_hidden_from(self.context["access"]) else ApprovalReviewSerializer(case).data
