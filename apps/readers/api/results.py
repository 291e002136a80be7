"""A study's results, for managers and privacy officers."""

from typing import Any
from uuid import UUID

from django.http import FileResponse
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.exports.api import A_FILE, DownloadView
from apps.exports.services import Content, Export, fetch_if_governed
from apps.projects.access import OVERSEERS
from apps.readers.api.studies import StudyView
from apps.readers.reports import rows
from apps.readers.reports.cautions import warnings_of
from apps.readers.reports.leaks import leaks_of, record_sources
from apps.readers.reports.results import results_for
from apps.readers.reports.tables import TABLES, send_table


def _rows(about: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), help_text=about)


class StudyResultsSerializer(serializers.Serializer[Any]):
    stage = serializers.IntegerField()
    warnings = serializers.ListField(child=serializers.CharField(), help_text="Read these before the figures.")
    unfinished = serializers.ListField(child=serializers.UUIDField(), help_text="Readers who are in no summary.")
    results = _rows("One for each reader or script, kind and corpus. Its `verdict` is the permutation test's.")
    summaries = _rows("The mean, median, minimum and maximum of the results in each group.")
    pools = _rows("The union of the marks of every set of readers, by kind.")
    risks = _rows("The worst case and the effective leak rate, by kind and then for `all`.")


class StudyLeakSerializer(serializers.Serializer[Any]):
    corpus = serializers.CharField()
    note = serializers.IntegerField(help_text="Its number in the shared order.")
    original = serializers.CharField(help_text="The id of the original note.")
    kind = serializers.CharField()
    start = serializers.IntegerField(help_text="In the released text.")
    end = serializers.IntegerField()
    before = serializers.CharField()
    text = serializers.CharField()
    after = serializers.CharField()
    found_by_readers = serializers.IntegerField(help_text="Scripts and the control arm do not count.")
    finds = _rows("Each with its `reader`, `confidence` and `reason`.")


class StageResults(StudyView):
    @extend_schema(responses=StudyResultsSerializer)
    def get(self, request: Request, study_id: UUID, stage: int, **_: Any) -> Response:
        """The results of stage 1 or 2, in the columns of the CSV tables. A figure that has no meaning is null."""
        found = results_for(self.access, study_id, stage)
        tables = {"results": rows.results, "summaries": rows.groups, "pools": rows.pools, "risks": rows.risks}
        about = {"stage": stage, "warnings": warnings_of(found), "unfinished": [one.id for one in found.unfinished]}
        return Response(about | {name: list(of(found)) for name, of in tables.items()})


class StageLeaks(StudyView):
    @extend_schema(responses=StudyLeakSerializer(many=True))
    def get(self, request: Request, study_id: UUID, stage: int, **_: Any) -> Response:
        """Each leak in context, with who found it in this stage and why. Those that most readers found come first."""
        results = results_for(self.access, study_id, stage)
        fetch_if_governed(Export(self.access, Content.ANSWER_KEY, results.study))
        leaks: Any = leaks_of(self.access, results)
        page: Any = self.paginate_queryset(leaks) or []
        record_sources(self.access, (leak.source for leak in page))
        return self.get_paginated_response([rows.leak(leak) for leak in page])


class StudyTable(DownloadView, StudyView):
    read_roles = OVERSEERS

    @extend_schema(
        parameters=[OpenApiParameter("table", str, OpenApiParameter.PATH, enum=list(TABLES))], responses=A_FILE
    )
    def get(self, request: Request, table: str, **_: Any) -> FileResponse:
        """A table for both stages, as CSV. `leaks`, `marks` and `readers` quote the notes, and are for managers."""
        return send_table(self.access, self.study, table)


routes = [
    path("studies/<uuid:study_id>/stages/<int:stage>/", StageResults.as_view(), name="study-results"),
    path("studies/<uuid:study_id>/stages/<int:stage>/leaks/", StageLeaks.as_view(), name="study-leaks"),
    path("studies/<uuid:study_id>/tables/<slug:table>/", StudyTable.as_view(), name="study-table"),
]
