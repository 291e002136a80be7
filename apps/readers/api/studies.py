"""Setting studies up, and giving readers their places."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import User
from apps.jobs.api import JobSerializer, accepted
from apps.projects.api_base import ProjectAPIView
from apps.readers.access import studies_for, study_for
from apps.readers.api import serializers
from apps.readers.models import Purpose, Reader, Study
from apps.readers.reports.people import people_of, person_of
from apps.readers.services import enrolling, studies


class StudyView(ProjectAPIView[Study]):
    purpose = Purpose.ATTACK

    @property
    def study(self) -> Study:
        return study_for(self.access, self.kwargs["study_id"], self.purpose)

    def give_place(
        self, study: Study, user: User | None, invitee: str, place: enrolling.Place | enrolling.JudgesPlace
    ) -> tuple[Reader, str | None]:
        """The place and, where it is for someone new, their link."""
        if user:
            return enrolling.enrol(actor=self.access.user, study=study, user=user, place=place), None
        reader, link = enrolling.invite(actor=self.access.user, study=study, place=place, invitee=invitee)
        return reader, self.request.build_absolute_uri(link)


class Studies(StudyView, generics.ListAPIView[Study]):
    """The reader studies, newest first."""

    serializer_class = serializers.StudySummarySerializer

    def rows(self) -> QuerySet[Study]:
        return studies_for(self.access)

    @extend_schema(request=serializers.NewStudySerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Build a study from `candidates`, or from a `release`. The job's result names the `study`."""
        return accepted(studies.start_study(actor=self.access.user, **self.given(serializers.NewStudySerializer)))


class StudyDetail(StudyView):
    serializer_class = serializers.StudySerializer

    def get(self, request: Request, **_: Any) -> Response:
        """A study with its corpora: their candidates, their leaks, and whether those are enough."""
        return Response(self.get_serializer(self.study).data)

    @extend_schema(request=serializers.StudyStateSerializer)
    def patch(self, request: Request, **_: Any) -> Response:
        """Close the study to its readers, or reopen it."""
        studies.set_closed(actor=self.access.user, study=self.study, **self.given(serializers.StudyStateSerializer))
        return self.get(request)

    def delete(self, request: Request, **_: Any) -> Response:
        """Delete the study, with its readers' marks."""
        studies.delete_study(actor=self.access.user, study=self.study)
        return Response(status=204)


class Corpora(StudyView):
    @extend_schema(request=serializers.NewStudyCorpusSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Add a corpus, of patients who are not yet in the study."""
        study = self.study
        given = self.given(serializers.NewStudyCorpusSerializer)
        return accepted(studies.add_corpus(actor=self.access.user, study=study, **given))


class Weaken(StudyView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, corpus_id: UUID, **_: Any) -> Response:
        """Build a new study like this corpus, with its `recommended_training`."""
        corpus = get_object_or_404(self.study.corpora, id=corpus_id)
        return accepted(studies.start_weakened(actor=self.access.user, corpus=corpus))


class Readers(StudyView):
    pagination_class = None

    @extend_schema(responses=serializers.StudyReaderSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Each reader's progress, active time and closing answers."""
        return Response(serializers.StudyReaderSerializer(people_of(self.study), many=True).data)

    @extend_schema(request=serializers.NewStudyReaderSerializer, responses={201: serializers.InvitedReaderSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Give a place to a `user` of the project or, with none, to whoever opens the `link` in the answer."""
        study, given = self.study, self.given(serializers.NewStudyReaderSerializer)
        reader, link = self.give_place(study, given.pop("user"), given.pop("invitee"), enrolling.Place(**given))
        shown = serializers.StudyReaderSerializer(person_of(reader)).data
        return Response({**shown, "link": link}, status=201)


class ReaderView(StudyView):
    @property
    def reader(self) -> Reader:
        return get_object_or_404(self.study.readers, id=self.kwargs["reader_id"])


class Admit(ReaderView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, **_: Any) -> Response:
        """Let someone read who has seen the originals. The results say so."""
        enrolling.admit(actor=self.access.user, reader=self.reader)
        return Response(status=204)


class Withdraw(ReaderView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, **_: Any) -> Response:
        """Take a place back. Someone who has begun stays in the results, as not having finished."""
        enrolling.withdraw(actor=self.access.user, reader=self.reader)
        return Response(status=204)


routes = [
    path("studies/", Studies.as_view(), name="studies"),
    path("studies/<uuid:study_id>/", StudyDetail.as_view(), name="study"),
    path("studies/<uuid:study_id>/corpora/", Corpora.as_view(), name="study-corpora"),
    path("studies/<uuid:study_id>/corpora/<uuid:corpus_id>/weaken/", Weaken.as_view(), name="weaken-study"),
    path("studies/<uuid:study_id>/readers/", Readers.as_view(), name="study-readers"),
    path("studies/<uuid:study_id>/readers/<uuid:reader_id>/admit/", Admit.as_view(), name="admit-reader"),
    path("studies/<uuid:study_id>/readers/<uuid:reader_id>/withdraw/", Withdraw.as_view(), name="withdraw-reader"),
]
