"""An annotator's own notes."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation.access import ANNOTATORS, NOT_YOURS, own_assignments
from apps.annotation.api import drafts
from apps.annotation.api.questions import NewQuestionSerializer, QuestionSerializer
from apps.annotation.api.reports import MatchesSerializer
from apps.annotation.core.marks import check_range
from apps.annotation.core.mentions import untagged_mentions
from apps.annotation.models import Assignment, Batch
from apps.annotation.reports.practice import feedback_on
from apps.annotation.reports.progress import own_progress, own_work
from apps.annotation.services import editing, questions, queue
from apps.corpora.access import record_reading
from apps.projects.api_base import ProjectAPIView, ProjectRow


class OwnProgressSerializer(serializers.Serializer[Any]):
    batch = serializers.UUIDField(source="batch.id")
    name = serializers.CharField(source="batch.name")
    is_practice = serializers.BooleanField(source="batch.is_practice")
    is_final = serializers.BooleanField(source="batch.is_final", help_text="A finished note cannot be reopened.")
    finished = serializers.IntegerField()
    open = serializers.IntegerField()
    available = serializers.IntegerField(help_text="Notes in the shared queue that you could draw.")
    active_seconds = serializers.FloatField()
    practice = MatchesSerializer(allow_null=True, help_text="Your score, in a practice batch.")


class AssignmentSerializer(serializers.ModelSerializer[Assignment]):
    batch = serializers.UUIDField(source="item.batch_id")
    number = serializers.IntegerField(source="item.number")

    class Meta:
        model = Assignment
        fields = ["id", "batch", "number", "revision", "finished", "active_seconds"]


class OpenAssignmentSerializer(AssignmentSerializer):
    text = serializers.CharField(source="item.note.text")
    spans = drafts.StoredMarkSerializer(many=True)
    questions = QuestionSerializer(many=True)
    progress = serializers.SerializerMethodField()
    previous = serializers.SerializerMethodField(help_text="The note of this batch that you opened before this one.")
    following = serializers.SerializerMethodField()

    class Meta:
        model = Assignment
        fields = [*AssignmentSerializer.Meta.fields, "text", "spans", "questions", "progress", "previous", "following"]

    @extend_schema_field(OwnProgressSerializer)
    def get_progress(self, one: Assignment) -> Any:
        return OwnProgressSerializer(own_progress(self.context["access"], one.item.batch)).data

    def get_previous(self, one: Assignment) -> str | None:
        return self._neighbour(one, "opened_at__lt", "-opened_at")

    def get_following(self, one: Assignment) -> str | None:
        return self._neighbour(one, "opened_at__gt", "opened_at")

    def _neighbour(self, one: Assignment, side: str, order: str) -> str | None:
        own = own_assignments(self.context["access"]).filter(item__batch=one.item.batch_id, **{side: one.opened_at})
        found = own.order_by(order).values_list("id", flat=True).first()
        return str(found) if found else None


class QueueSerializer(serializers.Serializer[Any]):
    batch = ProjectRow(lambda access: Batch.objects.filter(project=access.project), allow_null=True, default=None)


class DifferenceSerializer(serializers.Serializer[Any]):
    way = serializers.CharField(help_text="One of missed, extra, label and edges.")
    expected = drafts.PlainSpanSerializer(allow_null=True)
    given = drafts.PlainSpanSerializer(allow_null=True)


class FeedbackSerializer(serializers.Serializer[Any]):
    answer = drafts.PlainSpanSerializer(many=True)
    differences = DifferenceSerializer(many=True)
    score = MatchesSerializer()
    batch_score = MatchesSerializer()


class WorkView(ProjectAPIView[Assignment]):
    read_roles = write_roles = ANNOTATORS
    serializer_class = AssignmentSerializer
    lookup_url_kwarg = "assignment_id"

    def rows(self) -> QuerySet[Assignment]:
        return own_assignments(self.access).select_related("item__batch")

    def get_object(self) -> Assignment:
        try:
            return super().get_object()
        except Http404:
            raise NotFound(NOT_YOURS) from None

    def opened(self, assignment: Assignment) -> Response:
        queue.open_assignment(self.access, assignment)
        return Response(OpenAssignmentSerializer(assignment, context={"access": self.access}).data)


class Assignments(WorkView, generics.ListAPIView[Assignment]):
    """Your own notes, without their text."""


class OwnWork(WorkView):
    pagination_class = None

    @extend_schema(responses=OwnProgressSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Your progress in each batch."""
        return Response(OwnProgressSerializer(own_work(self.access), many=True).data)


class Next(WorkView):
    @extend_schema(request=QueueSerializer, responses={200: OpenAssignmentSerializer, 204: None})
    def post(self, request: Request, **_: Any) -> Response:
        """Open your next note: an unfinished one of yours, or else one from the shared queue. 204 if there is none."""
        assignment = queue.next_assignment(self.access, **self.given(QueueSerializer))
        return self.opened(assignment) if assignment else Response(status=204)


class AssignmentDetail(WorkView):
    @extend_schema(responses=OpenAssignmentSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """Open one of your notes."""
        return self.opened(self.get_object())


class Changes(WorkView):
    @drafts.saves_a_change
    def post(self, request: Request, **_: Any) -> Response:
        """Change, finish or reopen one of your notes. A change to an old revision gets 409, and changes nothing."""
        actor, assignment = self.access.user, self.get_object()
        given = self.given(drafts.ChangeSerializer)
        return drafts.saved(given, lambda edit: editing.save_assignment(actor=actor, assignment=assignment, edit=edit))


class Mentions(WorkView):
    pagination_class = None

    @extend_schema(parameters=[drafts.PlainSpanSerializer], responses=drafts.PlainSpanSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The note's untagged mentions of the text between two offsets."""
        assignment = self.get_object()
        span, text = self.given(drafts.PlainSpanSerializer, request.query_params), assignment.item.note.text
        check_range(text, span["start"], span["end"])
        found = untagged_mentions(text, text[span["start"] : span["end"]], span["label"], assignment.confirmed)
        return Response(drafts.PlainSpanSerializer(found, many=True).data)


class Ask(WorkView):
    @extend_schema(request=NewQuestionSerializer, responses={201: QuestionSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Ask the managers about a note, which is set aside until one of them answers."""
        assignment = self.get_object()
        record_reading(self.access, assignment.item.note)  # The answer quotes the note.
        asked = questions.ask(actor=self.access.user, assignment=assignment, **self.given(NewQuestionSerializer))
        return Response(QuestionSerializer(asked).data, status=201)


class PracticeFeedback(WorkView):
    @extend_schema(responses=FeedbackSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """A finished practice note against its known answer."""
        return Response(FeedbackSerializer(feedback_on(self.access, self.get_object())).data)


routes = [
    path("assignments/", Assignments.as_view(), name="assignments"),
    path("assignments/progress/", OwnWork.as_view(), name="own-progress"),
    path("assignments/next/", Next.as_view(), name="next-assignment"),
    path("assignments/<uuid:assignment_id>/", AssignmentDetail.as_view(), name="assignment"),
    path("assignments/<uuid:assignment_id>/changes/", Changes.as_view(), name="assignment-changes"),
    path("assignments/<uuid:assignment_id>/mentions/", Mentions.as_view(), name="assignment-mentions"),
    path("assignments/<uuid:assignment_id>/questions/", Ask.as_view(), name="assignment-questions"),
    path("assignments/<uuid:assignment_id>/feedback/", PracticeFeedback.as_view(), name="assignment-feedback"),
]
