from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation.access import ANNOTATORS, questions_for, record_items
from apps.annotation.api.drafts import PersonSerializer
from apps.annotation.models import Question
from apps.annotation.services import questions
from apps.exports.services import gated_transaction
from apps.projects.access import MANAGERS
from apps.projects.api_base import ProjectAPIView


class QuestionSerializer(serializers.ModelSerializer[Question]):
    asked_by = PersonSerializer(source="assignment.annotator")
    answered_by = PersonSerializer(allow_null=True)
    quote = serializers.CharField(help_text="The passage that it points at, if any.")

    class Meta:
        model = Question
        fields = [
            *("id", "assignment", "asked_by", "text", "start", "end", "quote", "created_at"),
            *("answer", "answered_by", "answered_at"),
        ]


class NewQuestionSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=questions.LONGEST)
    start = serializers.IntegerField(allow_null=True, default=None)
    end = serializers.IntegerField(allow_null=True, default=None)


class AnswerSerializer(serializers.Serializer[Any]):
    answer = serializers.CharField(max_length=questions.LONGEST)


class QuestionView(ProjectAPIView[Question]):
    read_roles = MANAGERS | ANNOTATORS
    serializer_class = QuestionSerializer
    lookup_url_kwarg = "question_id"

    def rows(self) -> QuerySet[Question]:
        return questions_for(self.access).order_by("-created_at")


class Questions(QuestionView, generics.ListAPIView[Question]):
    """Newest first: everyone's for a manager, and an annotator's own."""

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset)
        record_items(self.access, [question.assignment.item for question in page or ()])
        return page


class Answer(QuestionView):
    @extend_schema(request=AnswerSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Answer a question. Its note goes back to the top of its annotator's work."""
        question, given = self.get_object(), self.given(AnswerSerializer)
        with gated_transaction():
            questions.answer_question(actor=self.access.user, question=question, **given)
            record_items(self.access, [question.assignment.item])
        return Response(QuestionSerializer(question).data)


routes = [
    path("questions/", Questions.as_view(), name="questions"),
    path("questions/<uuid:question_id>/answer/", Answer.as_view(), name="answer-question"),
]
