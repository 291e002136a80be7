"""Tracing an excerpt, and incidents."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.confirming import confirm_password
from apps.disclosures.api.register_serializers import (
    CopySerializer,
    NewRegisterEventSerializer,
    RegisterEventSerializer,
)
from apps.disclosures.core.fingerprints.verdict import Outcome
from apps.disclosures.forms.incidents import LONGEST_WORDS, WORDS_HELP
from apps.disclosures.models import Incident
from apps.disclosures.register import incidents, reach, tracing
from apps.disclosures.register.access import disclosures_for, incidents_for
from apps.oversight.approvals.access import OFFICERS
from apps.oversight.approvals.asking import LONGEST_TEXT
from apps.projects.access import OVERSEERS
from apps.projects.api_base import ProjectAPIView, ProjectRow


class ExcerptSerializer(serializers.Serializer[Any]):
    excerpt = serializers.CharField(help_text=f"Up to {tracing.LONGEST_EXCERPT:,} characters. It is not stored.")


class TracedSourceSerializer(serializers.Serializer[Any]):
    recipient = serializers.UUIDField(source="recipient.id")
    recipient_name = serializers.CharField(source="recipient.name")
    confidence = serializers.FloatField(help_text="From 0.99 to 0.9999. It errs low.")
    marks = serializers.IntegerField(help_text="How many of this recipient's own surrogates were found.")
    copies = CopySerializer(many=True)


class TracedNoteSerializer(serializers.Serializer[Any]):
    released_id = serializers.CharField(source="external_id")
    corpus = serializers.UUIDField(source="corpus_id")


class TraceSerializer(serializers.Serializer[Any]):
    outcome = serializers.CharField(help_text=f"One of: {', '.join(Outcome)}.")
    sentence = serializers.CharField()
    sources = TracedSourceSerializer(many=True)
    notes = TracedNoteSerializer(many=True, help_text="Those that were recognised, which may not be all.")


class NewIncidentSerializer(serializers.Serializer[Any]):
    released_id = serializers.CharField(max_length=300)
    report = serializers.CharField(max_length=LONGEST_TEXT, help_text="Do not quote the identifier.")
    words = serializers.CharField(max_length=LONGEST_WORDS, help_text=WORDS_HELP, required=False, allow_blank=True)
    suspend = serializers.BooleanField(default=True)


class IncidentWordsSerializer(serializers.Serializer[Any]):
    words = serializers.CharField(max_length=LONGEST_WORDS, help_text=WORDS_HELP)


class IncidentSerializer(serializers.ModelSerializer[Incident]):
    released_id = serializers.CharField(source="note.external_id")
    corpus = serializers.UUIDField(source="note.corpus_id")
    original = serializers.UUIDField(source="original.uid")
    original_corpus = serializers.UUIDField(source="original.corpus_id")
    places = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        allow_null=True,
        help_text="The start and end of the reported words in the original. Empty for a surrogate; null if not given.",
    )
    outcome = serializers.CharField(help_text="Empty while it is open, and then confirmed or unfounded.")

    class Meta:
        model = Incident
        fields = [
            *("id", "released_id", "corpus", "original", "original_corpus", "report", "suspends", "created_by"),
            *("created_at", "places", "outcome", "conclusion", "closed_by", "closed_at"),
        ]


class IncidentHolderSerializer(serializers.Serializer[Any]):
    disclosure = serializers.UUIDField(source="disclosure.id")
    recipient_name = serializers.CharField(source="disclosure.approval.recipient.name")
    stage = serializers.CharField(source="disclosure.stage")
    copies = CopySerializer(source="disclosure.copies", many=True)
    notices = RegisterEventSerializer(many=True)
    destruction = RegisterEventSerializer(allow_null=True)


class WholeIncidentSerializer(IncidentSerializer):
    holders = serializers.SerializerMethodField()
    untold = serializers.SerializerMethodField(help_text="The entries of deleted studies, which may have shown it.")
    fix_url = serializers.SerializerMethodField(help_text="The page on which to fix it, unless that is done.")

    class Meta(IncidentSerializer.Meta):
        fields = [*IncidentSerializer.Meta.fields, "holders", "untold", "fix_url"]

    @extend_schema_field(IncidentHolderSerializer(many=True))
    def get_holders(self, incident: Incident) -> Any:
        return IncidentHolderSerializer(incidents.holders_of(incident), many=True).data

    def get_untold(self, incident: Incident) -> list[UUID]:
        return [one.id for one in reach.untold(incident)]

    def get_fix_url(self, incident: Incident) -> str | None:
        return incidents.fix_url(incident)


class SuspensionSerializer(serializers.Serializer[Any]):
    suspends = serializers.BooleanField()


class IncidentEventSerializer(NewRegisterEventSerializer):
    disclosure = ProjectRow(disclosures_for)


class IncidentRevocationSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=LONGEST_TEXT)
    password = serializers.CharField(trim_whitespace=False, write_only=True)


class IncidentClosingSerializer(serializers.Serializer[Any]):
    finding = serializers.ChoiceField(Incident.Outcome.values, source="outcome")
    conclusion = serializers.CharField(max_length=LONGEST_TEXT)


class IncidentView(ProjectAPIView[Incident]):
    serializer_class: Any = WholeIncidentSerializer
    lookup_url_kwarg = "incident_id"
    write_roles = OFFICERS

    def rows(self) -> QuerySet[Incident]:
        return incidents_for(self.access)


class Traces(IncidentView):
    write_roles = OVERSEERS

    @extend_schema(request=ExcerptSerializer, responses=TraceSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Find whose copy a text came from."""
        return Response(TraceSerializer(tracing.trace(self.access, **self.given(ExcerptSerializer))).data)


class Incidents(IncidentView, generics.ListAPIView[Incident]):
    """The incidents, newest first."""

    serializer_class = IncidentSerializer
    write_roles = OVERSEERS

    @extend_schema(request=NewIncidentSerializer, responses={201: WholeIncidentSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Open an incident, from the released id of the note that was reported."""
        given = self.given(NewIncidentSerializer)
        incident = incidents.open_incident(actor=self.access.user, project=self.access.project, **given)
        return Response(WholeIncidentSerializer(incident).data, status=201)


class IncidentDetail(IncidentView, generics.RetrieveAPIView[Incident]):
    """One incident, with every disclosure that holds its note."""

    @extend_schema(request=SuspensionSerializer)
    def put(self, request: Request, **_: Any) -> Response:
        """Suspend downloads, or let them resume."""
        incident = self.get_object()
        incidents.set_suspension(actor=self.access.user, incident=incident, **self.given(SuspensionSerializer))
        return Response(WholeIncidentSerializer(incident).data)


class IncidentWords(IncidentView):
    @extend_schema(request=IncidentWordsSerializer)
    def put(self, request: Request, **_: Any) -> Response:
        """Say which words were reported, so that only a release without them counts as fixed."""
        incident = self.get_object()
        incidents.locate(actor=self.access.user, incident=incident, **self.given(IncidentWordsSerializer))
        return Response(WholeIncidentSerializer(incident).data)


class IncidentEvents(IncidentView):
    @extend_schema(request=IncidentEventSerializer, responses={201: RegisterEventSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Record a notice to one holder, or their confirmation of destruction."""
        incident, given = self.get_object(), self.given(IncidentEventSerializer)
        event = incidents.record(actor=self.access.user, incident=incident, **given)
        return Response(RegisterEventSerializer(event).data, status=201)


class IncidentRevocation(IncidentView):
    @extend_schema(request=IncidentRevocationSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Revoke every approval that holds the note. For privacy officers, with their password."""
        incident, given = self.get_object(), self.given(IncidentRevocationSerializer)
        confirm_password(request._request, self.access.user, given["password"])
        incidents.revoke_all(actor=self.access.user, incident=incident, reason=given["reason"])
        return Response(WholeIncidentSerializer(incident).data)


class IncidentClosing(IncidentView):
    @extend_schema(request=IncidentClosingSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Close it. If it is confirmed, the releases that hold the note stay stopped."""
        incident = self.get_object()
        incidents.close(actor=self.access.user, incident=incident, **self.given(IncidentClosingSerializer))
        return Response(WholeIncidentSerializer(incident).data)


routes = [
    path("traces/", Traces.as_view(), name="traces"),
    path("incidents/", Incidents.as_view(), name="incidents"),
    path("incidents/<uuid:incident_id>/", IncidentDetail.as_view(), name="incident"),
    path("incidents/<uuid:incident_id>/words/", IncidentWords.as_view(), name="incident-words"),
    path("incidents/<uuid:incident_id>/events/", IncidentEvents.as_view(), name="incident-events"),
    path("incidents/<uuid:incident_id>/revoke/", IncidentRevocation.as_view(), name="revoke-incident"),
    path("incidents/<uuid:incident_id>/close/", IncidentClosing.as_view(), name="close-incident"),
]
