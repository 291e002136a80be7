"""Setting “real or synthetic?” studies up, giving judges their places, and reading the results."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.exports.api import A_FILE, DownloadView
from apps.projects.access import OVERSEERS
from apps.readers.access import studies_for
from apps.readers.api import lineup_serializers as serializers
from apps.readers.api.studies import Admit, StudyDetail, StudyView, Withdraw
from apps.readers.judging import drawing, tables
from apps.readers.judging.people import panel_of
from apps.readers.judging.results import findings_on, results_for
from apps.readers.models import Purpose, Study
from apps.readers.services.enrolling import JudgesPlace


class LineupView(StudyView):
    purpose = Purpose.JUDGING


class Lineups(LineupView, generics.ListAPIView[Study]):
    """The “real or synthetic?” studies, newest first."""

    serializer_class = serializers.LineupSummarySerializer

    def rows(self) -> QuerySet[Study]:
        return studies_for(self.access, self.purpose)

    @extend_schema(request=serializers.NewLineupSerializer, responses={201: serializers.LineupSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Draw pairs of real and synthetic notes for a new study."""
        given = self.given(serializers.NewLineupSerializer)
        name, terms = given.pop("name"), given.pop("terms")
        study = drawing.create_study(actor=self.access.user, design=drawing.Design(**given), name=name, terms=terms)
        return Response(serializers.LineupSerializer(study).data, status=201)


class LineupDetail(LineupView, StudyDetail):
    serializer_class: Any = serializers.LineupSerializer

    def get(self, request: Request, **_: Any) -> Response:
        """A study, with where its notes come from and what may give them away."""
        return super().get(request)

    def delete(self, request: Request, **_: Any) -> Response:
        """Delete the study, with its judges' answers."""
        return super().delete(request)


class Judges(LineupView):
    pagination_class = None

    @extend_schema(responses=serializers.PanellistSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Each judge's progress."""
        return Response(serializers.PanellistSerializer(panel_of(self.study), many=True).data)

    @extend_schema(request=serializers.NewJudgeSerializer, responses={201: serializers.InvitedJudgeSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Give a place to a `user` of the project or, with none, to whoever opens the `link` in the answer."""
        study, given = self.study, self.given(serializers.NewJudgeSerializer)
        reader, link = self.give_place(study, given.pop("user"), given.pop("invitee"), JudgesPlace(**given))
        shown = serializers.PanellistSerializer(next(one for one in panel_of(study) if one.reader == reader)).data
        return Response({**shown, "link": link}, status=201)


class LineupResults(LineupView):
    @extend_schema(responses=serializers.JudgedResultsSerializer)
    def get(self, request: Request, study_id: UUID, **_: Any) -> Response:
        """Accuracy against chance, ratings and agreement: overall, by corpus and by judge."""
        return Response(serializers.JudgedResultsSerializer(results_for(self.access, study_id)).data)


class LineupTable(DownloadView, LineupView):
    read_roles = OVERSEERS

    @extend_schema(
        parameters=[OpenApiParameter("table", str, OpenApiParameter.PATH, enum=list(tables.TABLES))], responses=A_FILE
    )
    def get(self, request: Request, study_id: UUID, table: str, **_: Any) -> FileResponse:
        """A table of the results, as CSV."""
        return tables.send_table(self.access, results_for(self.access, study_id), table)


class Judged(LineupView):
    pagination_class = None

    @extend_schema(
        parameters=[serializers.JudgedQuerySerializer], responses=serializers.JudgedFindingSerializer(many=True)
    )
    def get(self, request: Request, **_: Any) -> Response:
        """What judges made of some synthetic corpora, in every study of them."""
        found = findings_on(self.access, self.given(serializers.JudgedQuerySerializer, request.query_params)["corpus"])
        return Response(serializers.JudgedFindingSerializer([finding for finding, _ in found], many=True).data)


_of_a_study = [
    path("", LineupDetail.as_view(), name="lineup"),
    path("judges/", Judges.as_view(), name="judges"),
    path("judges/<uuid:reader_id>/admit/", Admit.as_view(purpose=Purpose.JUDGING), name="admit-judge"),
    path("judges/<uuid:reader_id>/withdraw/", Withdraw.as_view(purpose=Purpose.JUDGING), name="withdraw-judge"),
    path("results/", LineupResults.as_view(), name="lineup-results"),
    path("tables/<slug:table>/", LineupTable.as_view(), name="lineup-table"),
]

routes: list[URLPattern | URLResolver] = [
    path("judging-studies/", Lineups.as_view(), name="lineups"),
    path("judging-studies/<uuid:study_id>/", include(_of_a_study)),
    path("judged-corpora/", Judged.as_view(), name="judged"),
]
