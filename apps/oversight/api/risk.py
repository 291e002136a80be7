from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.corpora.models import Corpus
from apps.exports.api import A_FILE, DownloadView
from apps.oversight import report
from apps.oversight.core.differences import Change
from apps.oversight.core.dossier import RELEASED, SYNTHETIC, State
from apps.oversight.evidence.access import check_not_hidden, shareable_for
from apps.oversight.evidence.overviews import Overview, overviews_of
from apps.projects.access import OVERSEERS
from apps.projects.api_base import ProjectAPIView, ProjectRow


class EvidenceLinkSerializer(serializers.Serializer[Any]):
    title = serializers.CharField(source="label")
    url = serializers.CharField(help_text="A page.")


class EvidencePartSerializer(serializers.Serializer[Any]):
    title = serializers.CharField()
    value = serializers.FloatField(allow_null=True)
    upper = serializers.FloatField(allow_null=True)
    events = serializers.IntegerField(allow_null=True)
    trials = serializers.IntegerField(allow_null=True)


class EvidenceItemSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    title = serializers.CharField()
    state = serializers.CharField(help_text=f"One of: {', '.join(State)}. Only `measured` can meet a threshold.")
    adverse = serializers.BooleanField(help_text="The evidence found harm, whatever the threshold and the state.")
    unsettled = serializers.BooleanField(help_text="It could not rule harm out, so it meets no rule that has no limit.")
    value = serializers.FloatField(allow_null=True)
    lower = serializers.FloatField(allow_null=True)
    upper = serializers.FloatField(allow_null=True)
    figure = serializers.FloatField(allow_null=True, help_text="What a threshold is held against.")
    sentence = serializers.CharField()
    basis = serializers.CharField()
    cautions = serializers.ListField(child=serializers.CharField())
    parts = EvidencePartSerializer(many=True)
    link = serializers.CharField(help_text="The page of the evidence.")
    action = EvidenceLinkSerializer(allow_null=True, help_text="What gets better evidence.")
    others = EvidenceLinkSerializer(many=True, help_text="The other results that were weighed.")


class TierFitSerializer(serializers.Serializer[Any]):
    tier = serializers.CharField()
    meets = serializers.BooleanField()
    obstacles = serializers.ListField(child=serializers.CharField())


class RiskRequestSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    recipient = serializers.CharField()
    standing = serializers.CharField()


class RiskSerializer(serializers.Serializer[Any]):
    corpus = serializers.UUIDField()
    name = serializers.CharField()
    origin = serializers.CharField(help_text=f"`{RELEASED}` or `{SYNTHETIC}`.")
    fingerprint = serializers.CharField()
    hidden = serializers.BooleanField(help_text="True, with no evidence, while you are to stay blind to its notes.")
    evidence = EvidenceItemSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField())
    tiers = TierFitSerializer(many=True)
    requests = RiskRequestSerializer(many=True)


class RiskFilterSerializer(serializers.Serializer[Any]):
    origin = serializers.ChoiceField([RELEASED, SYNTHETIC], required=False)


class RiskPairSerializer(serializers.Serializer[Any]):
    first = ProjectRow(shareable_for, help_text="A corpus's id.")
    second = ProjectRow(shareable_for)


class RiskComparisonSerializer(serializers.Serializer[Any]):
    first = RiskSerializer()
    second = RiskSerializer()
    changes = serializers.DictField(
        child=serializers.CharField(), help_text=f"For each measure, the second against the first: {', '.join(Change)}."
    )


class ReportFormatSerializer(serializers.Serializer[Any]):
    to = serializers.ChoiceField(list(report.WRITERS), default="pdf")


def _plain(overview: Overview) -> dict[str, Any]:
    corpus, dossier = overview.corpus, overview.dossier
    return {
        "corpus": corpus.id,
        **{name: getattr(corpus, name) for name in ("name", "origin", "fingerprint")},
        "hidden": dossier is None,
        "evidence": [asdict(item) | {"figure": item.figure} for item in dossier or ()],
        "warnings": dossier.warnings if dossier else [],
        "tiers": [
            {
                "tier": fit.verdict.tier.key,
                "meets": fit.meets,
                "obstacles": [*filter(None, [fit.bar]), *(f"{x.title}: {x.sentence}" for x in fit.verdict.blocking)],
            }
            for fit in overview.fits
        ],
        "requests": [
            {"id": one.id, "recipient": one.recipient.name, "standing": now} for one, now in overview.requests
        ],
    }


class RiskView(ProjectAPIView[Corpus]):
    serializer_class = RiskSerializer
    lookup_url_kwarg = "corpus_id"

    def rows(self) -> QuerySet[Corpus]:
        return shareable_for(self.access)


class Risks(RiskView):
    @extend_schema(operation_id="risk_list", parameters=[RiskFilterSerializer], responses=RiskSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Every release and synthetic corpus with its evidence, the newest first."""
        corpora = self.rows().filter(**self.given(RiskFilterSerializer, request.query_params))
        overviews = overviews_of(self.access, self.paginate_queryset(corpora) or [])
        return self.get_paginated_response(self.get_serializer(list(map(_plain, overviews)), many=True).data)


class Risk(RiskView):
    def get(self, request: Request, **_: Any) -> Response:
        """The evidence on one release or synthetic corpus, by its corpus's id. Read each item's `state` first."""
        return Response(self.get_serializer(_plain(overviews_of(self.access, [self.get_object()])[0])).data)


class RiskComparison(RiskView):
    @extend_schema(parameters=[RiskPairSerializer], responses=RiskComparisonSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """Two releases or synthetic corpora side by side."""
        given = self.given(RiskPairSerializer, request.query_params)
        check_not_hidden(self.access, *given.values())
        first, second = overviews_of(self.access, [given["first"], given["second"]])
        changes = {one.first.key: one.change for one in first.against(second)}
        both = {"first": _plain(first), "second": _plain(second), "changes": changes}
        return Response(RiskComparisonSerializer(both).data)


class Report(DownloadView, RiskView):
    read_roles = OVERSEERS

    @extend_schema(parameters=[ReportFormatSerializer], responses=A_FILE)
    def get(self, request: Request, project_id: Any, **ids: Any) -> FileResponse:
        """The report, as a PDF or a self-contained page. Until a request is decided, it is a draft."""
        to = self.given(ReportFormatSerializer, request.query_params)["to"]
        return report.send_report(self.access, report.matter_for(self.access, **ids), to)


in_project = [
    path("risk/", Risks.as_view(), name="risks"),
    path("risk/compare/", RiskComparison.as_view(), name="risk-comparison"),
    path("risk/<uuid:corpus_id>/", Risk.as_view(), name="risk"),
    path("risk/<uuid:corpus_id>/report/", Report.as_view(), name="risk-report"),
    path("approvals/<uuid:request_id>/report/", Report.as_view(), name="request-report"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
