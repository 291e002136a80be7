from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.disclosures.forms.register import RECORDED
from apps.disclosures.models import Copy, Disclosure, Event, Link, Stage, Transfer
from apps.disclosures.register.links import MOST_DAYS, USUAL_DAYS
from apps.formats.core.writing import WRITERS
from apps.oversight.approvals.asking import LONGEST_TEXT
from apps.oversight.core.policy import CONTENTS

_ONE_OF = "One of: {}.".format


class RegisterFilterSerializer(serializers.Serializer[Any]):
    recipient = serializers.UUIDField(required=False)
    approval = serializers.UUIDField(required=False)
    content = serializers.ChoiceField(list(CONTENTS), required=False)
    stage = serializers.ChoiceField(Stage.values, required=False)
    since = serializers.DateField(required=False, help_text="The first day of approval.")
    until = serializers.DateField(required=False, help_text="The last day of approval.")
    sha256 = serializers.CharField(required=False, max_length=64, help_text="A file's hash, or its beginning.")


class DisclosureSerializer(serializers.ModelSerializer[Disclosure]):
    recipient = serializers.UUIDField(source="approval.recipient_id")
    recipient_name = serializers.CharField(source="approval.recipient.name")
    what = serializers.CharField(source="approval.subject_name")
    content = serializers.CharField(source="approval.content")
    subject = serializers.UUIDField(source="approval.subject_id")
    version_hash = serializers.CharField(source="approval.version_hash")
    purpose = serializers.CharField(source="approval.purpose")
    tier = serializers.CharField(source="approval.tier")
    basis = serializers.CharField(source="approval.basis")
    irb_number = serializers.CharField(source="approval.irb_number")
    agreement_name = serializers.CharField(source="approval.agreement_name")
    agreement_sha256 = serializers.CharField(source="approval.agreement_sha256")
    until = serializers.DateTimeField(source="approval.expires_at")
    stage = serializers.CharField(help_text=_ONE_OF(", ".join(Stage.values)))
    stopped = serializers.SerializerMethodField(help_text="Why downloads have stopped, if they have.")

    class Meta:
        model = Disclosure
        fields = [
            *("id", "approval", "recipient", "recipient_name", "what", "content", "subject", "version_hash"),
            *("purpose", "tier", "basis", "irb_number", "agreement_name", "agreement_sha256", "created_at", "until"),
            *("stage", "stopped", "first_sent_at", "destroyed_at"),
        ]

    def get_stopped(self, disclosure: Disclosure) -> str | None:
        stop = self.context["stops"].get(disclosure.id)
        return stop.sentence if stop else None


class CopySerializer(serializers.ModelSerializer[Copy]):
    is_available = serializers.BooleanField(help_text="Whether its file is there. Its entry may still be stopped.")

    class Meta:
        model = Copy
        fields = [
            *("id", "disclosure", "job", "format", "sha256", "size", "note_count", "marked_notes", "scheme"),
            *("created_by", "created_at", "expires_at", "is_available", "withdrawn_at", "withdrawn_because"),
        ]


class NewCopySerializer(serializers.Serializer[Any]):
    to = serializers.ChoiceField(list(WRITERS), default="jsonl")


class DownloadLinkSerializer(serializers.ModelSerializer[Link]):
    class Meta:
        model = Link
        fields = ["id", "copy", "created_by", "created_at", "expires_at", "revoked_at"]


class NewDownloadLinkSerializer(DownloadLinkSerializer):
    url = serializers.SerializerMethodField(help_text="It is not stored, and cannot be shown again.")

    class Meta(DownloadLinkSerializer.Meta):
        fields = [*DownloadLinkSerializer.Meta.fields, "url"]

    @extend_schema_field(serializers.URLField())
    def get_url(self, link: Link) -> str:
        return str(self.context["url"])


class LinkTermSerializer(serializers.Serializer[Any]):
    days = serializers.IntegerField(min_value=1, max_value=MOST_DAYS, default=USUAL_DAYS)


class TransferSerializer(serializers.ModelSerializer[Transfer]):
    class Meta:
        model = Transfer
        fields = ["id", "copy", "link", "sha256", "size", "created_by", "created_at"]


class RegisterEventSerializer(serializers.ModelSerializer[Event]):
    kind = serializers.CharField(help_text=_ONE_OF(", ".join(Event.Kind.values)))
    exceptions = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Event
        fields = [
            *("id", "disclosure", "incident", "kind", "day", "details", "term_was", "term_is", "exceptions"),
            *("created_by", "created_at"),
        ]


class NewRegisterEventSerializer(serializers.Serializer[Any]):
    event = serializers.ChoiceField(list(RECORDED), source="kind")
    day = serializers.DateField()
    details = serializers.CharField(max_length=LONGEST_TEXT, help_text="Who, and by what means. Name no patient.")


class RenewalPointSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    title = serializers.CharField()
    sentence = serializers.CharField()


class RenewalOutlookSerializer(serializers.Serializer[Any]):
    refusals = serializers.ListField(child=serializers.CharField())
    new = RenewalPointSerializer(many=True, help_text="These need a justification.")
    excepted = RenewalPointSerializer(many=True)
    longest = serializers.IntegerField(help_text="The most days.")
    seen = serializers.CharField(help_text="Send it back, to show what you read.")


class RenewalSerializer(serializers.Serializer[Any]):
    days = serializers.IntegerField(min_value=1, max_value=100_000, help_text="From today.")
    reason = serializers.CharField(max_length=LONGEST_TEXT)
    justification = serializers.CharField(max_length=LONGEST_TEXT, default="", allow_blank=True)
    seen = serializers.CharField()
    password = serializers.CharField(trim_whitespace=False, write_only=True)
