"""Audit samples, and the bounds that they give."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import include, path
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation.access import annotators_of
from apps.annotation.api.batches import EffortSerializer
from apps.annotation.api.drafts import Number, PlainSpanSerializer
from apps.oversight.core.audit_standing import State
from apps.oversight.forms.samples import wish_from
from apps.oversight.models import AuditSample
from apps.oversight.samples import bounds_of, spending
from apps.oversight.samples.access import leaking_notes, sample_for, samples_for
from apps.oversight.samples.describing import own_figures, shown
from apps.oversight.samples.drawing import draw_sample
from apps.oversight.samples.planning import MOST_NOTES, outlook_of
from apps.projects.api_base import ProjectAPIView, ProjectRow
from apps.releases.access import releases_for
from apps.releases.models import Release

_LEAST = 0.00001


class SampleWishSerializer(serializers.Serializer[Any]):
    bound = Number(min_value=_LEAST, max_value=1, help_text="The upper bound wanted on patients with a leak.")
    leak_rate_bound = Number(min_value=_LEAST, max_value=1, allow_null=True, default=None)
    expected = Number(min_value=0, max_value=1, default=0, help_text="The share of patients with a leak.")
    expected_leak_rate = Number(min_value=0, max_value=1, default=0)
    patients = serializers.IntegerField(
        min_value=1, max_value=MOST_NOTES, allow_null=True, default=None, help_text="By default, as many as needed."
    )
    cap = serializers.IntegerField(
        min_value=1, max_value=MOST_NOTES, allow_null=True, default=None, help_text="By default, the least work."
    )
    double_share = Number(min_value=0, max_value=1, default=0)
    annotators = serializers.ListField(child=ProjectRow(annotators_of), default=list, help_text="If none, everybody.")


class SampleOptionSerializer(serializers.Serializer[Any]):
    cap = serializers.IntegerField(source="design.cap")
    patients = serializers.IntegerField(source="design.patients")
    patients_upper = serializers.FloatField(source="design.patients_upper", help_text="If leaks are as expected.")
    leak_rate_upper = serializers.FloatField(source="design.leak_rate_upper")
    reaches = serializers.BooleanField(source="design.reaches")
    effort = EffortSerializer()


class SampleOutlookSerializer(serializers.Serializer[Any]):
    chosen = SampleOptionSerializer()
    options = SampleOptionSerializer(many=True)
    look = serializers.IntegerField()
    confidence = serializers.FloatField()


class SampledShareSerializer(serializers.Serializer[Any]):
    found = serializers.IntegerField()
    of = serializers.IntegerField()
    value = serializers.FloatField(allow_null=True, help_text="The estimate for the release, weighted for the cap.")
    upper = serializers.FloatField(allow_null=True)


class SampleFiguresSerializer(serializers.Serializer[Any]):
    patients = SampledShareSerializer(help_text="Those with any leak.")
    leaks = SampledShareSerializer()
    by_kind = serializers.DictField(child=SampledShareSerializer())
    notes = serializers.IntegerField()
    capped = serializers.IntegerField(help_text="Patients with notes that were not read.")
    lost = serializers.IntegerField(help_text="Patients who opted out before they were read.")
    confidence = serializers.FloatField()
    is_census = serializers.BooleanField()


class ReleaseBoundsSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField([state.value for state in State], help_text="Only `measured` is a result.")
    figures = SampleFiguresSerializer(allow_null=True)
    sentence = serializers.CharField()
    cautions = serializers.ListField(child=serializers.CharField())
    samples = serializers.ListField(child=serializers.UUIDField())
    known_leaks = serializers.IntegerField()


class ReleaseAuditSerializer(serializers.Serializer[Any]):
    bounds = ReleaseBoundsSerializer(allow_null=True, help_text="Null while no sample bears on the release.")


class AuditSampleSerializer(serializers.ModelSerializer[AuditSample]):
    confidence = serializers.FloatField()
    why_spent = serializers.CharField(help_text="Empty while it is not spent.")

    class Meta:
        model = AuditSample
        fields = [
            *("id", "number", "release", "batch", "look", "confidence", "cap", "patient_count", "note_count"),
            *("wanted", "wanted_leak_rate", "why_spent", "bias", "training_batch", "created_at", "finished_at"),
        ]


class AuditSampleDetailSerializer(AuditSampleSerializer):
    figures = serializers.SerializerMethodField(help_text="Of this sample alone, once it is finished.")

    class Meta:
        model = AuditSample
        fields = [*AuditSampleSerializer.Meta.fields, "figures"]

    @extend_schema_field(SampleFiguresSerializer(allow_null=True))
    def get_figures(self, sample: AuditSample) -> Any:
        return SampleFiguresSerializer(figures).data if (figures := own_figures(sample)) else None


class LeakingNoteSerializer(serializers.Serializer[Any]):
    note = serializers.UUIDField(source="note.uid")
    released = serializers.UUIDField()
    leaks = PlainSpanSerializer(many=True, help_text="Their offsets count in the original.")


class SpendingSerializer(serializers.Serializer[Any]):
    use = serializers.ChoiceField(AuditSample.Use.values)


class SampleView(ProjectAPIView[AuditSample]):
    serializer_class = AuditSampleSerializer

    def rows(self) -> QuerySet[AuditSample]:
        return samples_for(self.access)

    def release(self) -> Release:
        return get_object_or_404(releases_for(self.access), id=self.kwargs["release_id"])

    def described(self, sample_id: Any, status: int = 200) -> Response:
        return Response(AuditSampleDetailSerializer(sample_for(self.access, sample_id)).data, status=status)


class Audit(SampleView):
    @extend_schema(responses=ReleaseAuditSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """A release's bounds, from all the samples that bear on it."""
        return Response(ReleaseAuditSerializer({"bounds": bounds_of(self.release())}).data)

    @extend_schema(request=SampleWishSerializer, responses={201: AuditSampleDetailSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Draw a sample. It can never be deleted or given up, so ask for its cost first."""
        release, given = self.release(), self.given(SampleWishSerializer)
        actor, annotators = self.access.user, given["annotators"]
        return self.described(
            draw_sample(actor=actor, release=release, wish=wish_from(given), annotators=annotators).id, 201
        )


class Cost(SampleView):
    @extend_schema(request=SampleWishSerializer, responses=SampleOutlookSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """The size of such a sample, and its cost in hours. Nothing is drawn."""
        release = self.release()
        return Response(SampleOutlookSerializer(outlook_of(release, wish_from(self.given(SampleWishSerializer)))).data)


class Samples(SampleView, generics.ListAPIView[AuditSample]):
    """The project's audit samples."""


class SampleDetail(SampleView):
    @extend_schema(responses=AuditSampleDetailSerializer)
    def get(self, request: Request, **ids: Any) -> Response:
        """One sample. Its `batch` gives its progress."""
        return self.described(ids["sample_id"])


class Leaks(SampleView):
    @extend_schema(responses=LeakingNoteSerializer(many=True))
    def get(self, request: Request, **ids: Any) -> Response:
        """The notes in which a finished sample found leaks."""
        sample = sample_for(self.access, ids["sample_id"])
        leaking: Any = leaking_notes(self.access, sample)
        rows: list[Any] = list(self.paginate_queryset(leaking) or ())
        return self.get_paginated_response(LeakingNoteSerializer(shown(self.access, sample, rows), many=True).data)


class Spend(SampleView):
    @extend_schema(request=SpendingSerializer, responses=AuditSampleDetailSerializer)
    def post(self, request: Request, **ids: Any) -> Response:
        """Add its gold to the training gold, or its leaks to the release's fixes. It then vouches for no release."""
        sample = sample_for(self.access, ids["sample_id"])
        if self.given(SpendingSerializer)["use"] == AuditSample.Use.TRAINING:
            spending.spend_on_training(actor=self.access.user, sample=sample)
        else:
            spending.spend_on_fixes(self.access, sample)
        return self.described(sample.id)


in_project = [
    path("releases/<uuid:release_id>/audit/", Audit.as_view(), name="release-audit"),
    path("releases/<uuid:release_id>/audit/cost/", Cost.as_view(), name="sample-cost"),
    path("audit-samples/", Samples.as_view(), name="audit-samples"),
    path("audit-samples/<uuid:sample_id>/", SampleDetail.as_view(), name="audit-sample"),
    path("audit-samples/<uuid:sample_id>/leaks/", Leaks.as_view(), name="sample-leaks"),
    path("audit-samples/<uuid:sample_id>/spend/", Spend.as_view(), name="spend-sample"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
