from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation.access import annotators_of, batches_for, corpora_to_annotate
from apps.annotation.api.drafts import Number, PersonSerializer
from apps.annotation.api.reports import MatchesSerializer, SuggestionEffectSerializer
from apps.annotation.models import Assignment, Batch, Item
from apps.annotation.reports.progress import items_with_work, progress_of
from apps.annotation.reports.rounds import suggestion_effect
from apps.annotation.services import batches, plans, queue
from apps.corpora.access import reference_layers_for
from apps.jobs.api import JobSerializer, accepted
from apps.projects.api_base import ProjectAPIView, ProjectRow
from apps.taggers.access import taggers_for


class PlanSerializer(serializers.Serializer[Any]):
    corpus = ProjectRow(corpora_to_annotate)
    size = serializers.IntegerField(min_value=1, max_value=plans.LARGEST_BATCH, help_text="In notes.")
    name = serializers.CharField(max_length=200, required=False, allow_blank=True)
    purpose = serializers.ChoiceField(plans.PURPOSES, default=plans.Plan.purpose)
    picked = serializers.ChoiceField(list(plans.METHODS), default=plans.Plan.picked)
    field = serializers.CharField(required=False, allow_blank=True, help_text="Of `meta`, to stratify by.")
    cap = serializers.IntegerField(min_value=1, max_value=plans.LARGEST_BATCH, default=plans.Plan.cap)
    double_share = Number(min_value=0, max_value=1, default=plans.Plan.double_share)
    single_is_gold = serializers.BooleanField(default=plans.Plan.single_is_gold)
    suggestions = serializers.BooleanField(default=plans.Plan.suggestions)
    unassisted_share = Number(min_value=0, max_value=1, default=plans.Plan.unassisted_share)
    tagger = ProjectRow(taggers_for, allow_null=True, default=None, help_text="Without one, the built-in rules.")
    answers = ProjectRow(reference_layers_for, allow_null=True, default=None, help_text="For a practice batch.")
    annotators = serializers.ListField(child=ProjectRow(annotators_of), default=list, help_text="If none, everybody.")
    seed = serializers.IntegerField(min_value=0, max_value=2**31 - 1, required=False)


class EffortSerializer(serializers.Serializer[Any]):
    notes = serializers.IntegerField()
    annotations = serializers.IntegerField()
    hours = serializers.FloatField()
    characters_a_minute = serializers.IntegerField()
    timed_notes = serializers.IntegerField(help_text="How many the pace was measured on. With 0, it is assumed.")


class WorkloadSerializer(serializers.Serializer[Any]):
    annotator = PersonSerializer()
    finished = serializers.IntegerField()
    open = serializers.IntegerField()
    active_seconds = serializers.FloatField()
    minutes_a_note = serializers.FloatField(allow_null=True)
    practice = MatchesSerializer(allow_null=True)


class BatchProgressSerializer(serializers.Serializer[Any]):
    notes = serializers.IntegerField()
    annotations = serializers.IntegerField()
    finished = serializers.IntegerField()
    queued = serializers.IntegerField()
    gold = serializers.IntegerField()
    waiting = serializers.IntegerField(help_text="For an adjudicator.")
    stale = serializers.IntegerField()
    suggested = serializers.IntegerField()
    active_seconds = serializers.FloatField()
    left = EffortSerializer()
    people = WorkloadSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField())


class BatchSerializer(serializers.ModelSerializer[Batch]):
    class Meta:
        model = Batch
        fields = [
            *("id", "corpus", "name", "purpose", "picked", "field", "size", "cap", "seed", "double_share"),
            *("single_is_gold", "suggestions", "unassisted_share", "tagger", "annotators", "biases"),
            *("closed_at", "created_at"),
        ]


class BatchDetailSerializer(BatchSerializer):
    progress = serializers.SerializerMethodField()
    suggestion_effect = serializers.SerializerMethodField()

    class Meta:
        model = Batch
        fields = [*BatchSerializer.Meta.fields, "progress", "suggestion_effect"]

    @extend_schema_field(BatchProgressSerializer)
    def get_progress(self, batch: Batch) -> Any:
        return BatchProgressSerializer(progress_of(batch)).data

    @extend_schema_field(SuggestionEffectSerializer(allow_null=True))
    def get_suggestion_effect(self, batch: Batch) -> Any:
        effect = suggestion_effect(self.context["view"].access, [batch])
        return SuggestionEffectSerializer(effect).data if effect else None


class PlaceSerializer(serializers.ModelSerializer[Assignment]):
    annotator = PersonSerializer(allow_null=True)

    class Meta:
        model = Assignment
        fields = ["id", "annotator", "state", "active_seconds", "finished_at", "guidelines"]


class BatchNoteSerializer(serializers.ModelSerializer[Item]):
    note = serializers.UUIDField(source="note.uid")
    assignments = PlaceSerializer(many=True, source="work")

    class Meta:
        model = Item
        fields = ["id", "number", "note", "length", "suggested", "state", "assignments"]


class ReassignmentSerializer(serializers.Serializer[Any]):
    assignments = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=plans.LARGEST_BATCH)
    to = ProjectRow(annotators_of, allow_null=True, help_text="Null for the shared queue.")


class MovedSerializer(serializers.Serializer[Any]):
    moved = serializers.IntegerField()


class BatchView(ProjectAPIView[Batch]):
    serializer_class = BatchDetailSerializer
    lookup_url_kwarg = "batch_id"

    def rows(self) -> QuerySet[Batch]:
        return batches_for(self.access).prefetch_related("annotators")


class Batches(BatchView, generics.ListAPIView[Batch]):
    """The batches, oldest first."""

    serializer_class = BatchSerializer  # type: ignore[assignment]

    @extend_schema(request=PlanSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Draw a batch. The job's result names the `batch`."""
        return accepted(batches.start_batch(actor=self.access.user, plan=plans.Plan(**self.given(PlanSerializer))))


class Estimate(BatchView):
    @extend_schema(request=PlanSerializer, responses=EffortSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """The hours that a batch would take. Nothing is drawn."""
        return Response(EffortSerializer(plans.estimate_plan(plans.Plan(**self.given(PlanSerializer)))).data)


class BatchDetail(BatchView, generics.RetrieveDestroyAPIView[Batch]):
    """One batch, with its progress. Deleting it deletes its work, and leaves frozen gold as it is."""

    def perform_destroy(self, instance: Batch) -> None:
        batches.delete_batch(actor=self.access.user, batch=instance)


class BatchNotes(generics.ListAPIView[Item], ProjectAPIView[Item]):
    """Each note's state, and who has spent how long on it."""

    serializer_class = BatchNoteSerializer

    def rows(self) -> QuerySet[Item]:
        return items_with_work(get_object_or_404(batches_for(self.access), id=self.kwargs["batch_id"]))


class Reassign(BatchView):
    @extend_schema(request=ReassignmentSerializer, responses=MovedSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Give unfinished assignments to an annotator, who starts afresh, or back to the queue."""
        batch, given = self.get_object(), self.given(ReassignmentSerializer)
        chosen = queue.movable(batch).filter(id__in=given["assignments"])
        moved = queue.reassign(actor=self.access.user, batch=batch, assignments=chosen, to=given["to"])
        return Response({"moved": moved})


class Close(BatchView):
    @extend_schema(request=None)
    def post(self, request: Request, **_: Any) -> Response:
        """End the batch's queue. Notes that nobody has opened can be drawn again."""
        batch = self.get_object()
        batches.close_batch(actor=self.access.user, batch=batch)
        return Response(self.get_serializer(batch).data)


routes = [
    path("batches/", Batches.as_view(), name="batches"),
    path("batches/estimate/", Estimate.as_view(), name="estimate-batch"),
    path("batches/<uuid:batch_id>/", BatchDetail.as_view(), name="batch"),
    path("batches/<uuid:batch_id>/notes/", BatchNotes.as_view(), name="batch-notes"),
    path("batches/<uuid:batch_id>/reassign/", Reassign.as_view(), name="reassign"),
    path("batches/<uuid:batch_id>/close/", Close.as_view(), name="close-batch"),
]
