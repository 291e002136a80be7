"""A reader's part of the API, which their editor uses too."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.projects.api_base import ProjectAPIView
from apps.readers import feedback, finding, progress
from apps.readers.access import READERS, Desk, desk_for, desks_of, own_parts, reader_for
from apps.readers.api import reading_serializers as serializers
from apps.readers.core.marks import load
from apps.readers.models import Reader
from apps.readers.services import reading
from apps.readers.wording import agreement_of


class ReadingView(ProjectAPIView[Reader]):
    read_roles = write_roles = READERS
    pagination_class: Any = None

    @property
    def desk(self) -> Desk:
        return desk_for(self.access, *(self.kwargs[name] for name in ("study_id", "stage", "position")))


class OwnParts(ReadingView, generics.ListAPIView[Reader]):
    """The studies in which you are a reader."""

    serializer_class = serializers.OwnPartSerializer

    def rows(self) -> QuerySet[Reader]:
        return own_parts(self.access).filter(withdrawn=False)


class Task(ReadingView):
    serializer_class = serializers.TaskSerializer

    def get(self, request: Request, study_id: UUID, **_: Any) -> Response:
        """What you have to do next, and how far you are."""
        reader = reader_for(self.access, study_id)
        state = {
            "reader": reader,
            "agreement": reader.agreement or agreement_of(reader.study),
            "corpora": [progress.Standing(desk) for desk in desks_of(reader)],
            "obstacles": progress.obstacles(reader),
        }
        return Response(serializers.TaskSerializer(state).data)

    @extend_schema(request=serializers.PhaseEndSerializer)
    def post(self, request: Request, study_id: UUID, **_: Any) -> Response:
        """End your current phase. Ending a stage hands it in, for all of your corpora, and locks it."""
        reading.complete(reader=reader_for(self.access, study_id), **self.given(serializers.PhaseEndSerializer))
        return self.get(request, study_id)


class ActiveTime(ReadingView):
    @extend_schema(request=serializers.ActiveTimeSerializer, responses={204: None})
    def post(self, request: Request, study_id: UUID, stage: int, **_: Any) -> Response:
        """Add active time that no change has carried."""
        reader = reader_for(self.access, study_id)
        reading.record_time(reader=reader, stage=stage, **self.given(serializers.ActiveTimeSerializer))
        return Response(status=204)


class Notes(ReadingView):
    @extend_schema(responses=serializers.NoteLineSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The notes in their shared order, each with your marks."""
        return Response(serializers.NoteLineSerializer(progress.Standing(self.desk).lines, many=True).data)


class Note(ReadingView):
    @extend_schema(responses=serializers.ReaderNoteSerializer)
    def get(self, request: Request, number: int, **_: Any) -> Response:
        """A note, with your marks."""
        desk = self.desk
        state = progress.note_state(desk, desk.note(number))
        reading.record_showing(desk, [number])
        return Response(serializers.ReaderNoteSerializer(state).data)


class Changes(ReadingView):
    @extend_schema(
        request=serializers.MarksChangeSerializer,
        responses={
            200: serializers.SheetSerializer,
            409: OpenApiResponse(description="The revision is not the latest."),
        },
    )
    def post(self, request: Request, number: int, **_: Any) -> Response:
        """Remove marks, and then add marks. Adding one that is there changes its confidence and its reason."""
        desk = self.desk
        note, given = desk.note(number), self.given(serializers.MarksChangeSerializer)
        edit = reading.Edit(**{**given, "add": load(given["add"]), "remove": load(given["remove"])})
        try:
            return Response(serializers.SheetSerializer(reading.save_marks(desk=desk, note=note, edit=edit)).data)
        except reading.StaleError as error:
            return Response({"detail": str(error)}, status=409)


class Feedback(ReadingView):
    @extend_schema(responses=serializers.PracticeAnswerSerializer(many=True))
    def get(self, request: Request, number: int, **_: Any) -> Response:
        """The answers to a practice note that you have finished."""
        desk = self.desk
        answers = feedback.answers_for(desk, desk.note(number))
        return Response(serializers.PracticeAnswerSerializer(answers, many=True).data)


class Search(ReadingView):
    @extend_schema(request=serializers.CorpusQuerySerializer, responses=serializers.CorpusSearchSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Search the whole corpus. It is posted, so that the words stay out of logs."""
        found = finding.search(self.desk, **self.given(serializers.CorpusQuerySerializer))
        return Response(serializers.CorpusSearchSerializer(found).data)


_at_a_desk = [
    path("notes/", Notes.as_view(), name="reading-notes"),
    path("notes/<int:number>/", Note.as_view(), name="reading-note"),
    path("notes/<int:number>/changes/", Changes.as_view(), name="reading-changes"),
    path("notes/<int:number>/feedback/", Feedback.as_view(), name="reading-feedback"),
    path("search/", Search.as_view(), name="reading-search"),
]

routes: list[URLPattern | URLResolver] = [
    path("reading/", OwnParts.as_view(), name="readings"),
    path("reading/<uuid:study_id>/", Task.as_view(), name="reading"),
    path("reading/<uuid:study_id>/stages/<int:stage>/time/", ActiveTime.as_view(), name="reading-time"),
    path("reading/<uuid:study_id>/stages/<int:stage>/corpora/<int:position>/", include(_at_a_desk)),
]
