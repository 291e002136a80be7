from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import include, path
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.attacks import serializers, services
from apps.attacks.access import accusations_for, at_risk_in, attacks_for, record_accusations
from apps.attacks.models import Accusation, Attack
from apps.attacks.tables import TABLES, send_table
from apps.base.core.errors import ClinSynthError
from apps.exports.api import A_FILE, DownloadView
from apps.exports.services import Content, Export, fetch_if_governed
from apps.jobs.api import JobSerializer, accepted
from apps.projects.api_base import ProjectAPIView
from apps.releases.access import releases_for
from apps.releases.models import Release


class ReleaseView(ProjectAPIView[Release]):
    lookup_url_kwarg = "release_id"

    def rows(self) -> QuerySet[Release]:
        return releases_for(self.access)


class Options(ReleaseView):
    @extend_schema(responses=serializers.AttackOptionsSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """Which attacks cannot run on this release and why, and the attributes that can be inferred."""
        release = self.get_object()
        refusals = {
            "parrot_refusal": services.why_no_parrot(release),
            "linkage_refusal": services.why_no_linkage(release),
        }
        return Response(refusals | {"attributes": services.fields_of(release)})


class NewParrot(ReleaseView):
    @extend_schema(request=serializers.NewParrotSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Run the parrot and the cheap attackers. The job's result names the `attack`."""
        release, given = self.get_object(), self.given(serializers.NewParrotSerializer)
        return accepted(services.start_parrot(actor=self.access.user, release=release, **given))


class NewLinkage(ReleaseView):
    @extend_schema(request=serializers.NewLinkageSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Infer attributes and link them to a population. The job's result names the `attack`."""
        release, given = self.get_object(), self.given(serializers.NewLinkageSerializer)
        return accepted(services.start_linkage(actor=self.access.user, release=release, **given))


class AttackView(ProjectAPIView[Attack]):
    lookup_url_kwarg = "attack_id"

    def rows(self) -> QuerySet[Attack]:
        return attacks_for(self.access)


@extend_schema_view(get=extend_schema(parameters=[serializers.AttackFilterSerializer]))
class Attacks(AttackView, generics.ListAPIView[Attack]):
    """The machine attacks, newest first."""

    serializer_class = serializers.AttackSummarySerializer

    def rows(self) -> QuerySet[Attack]:
        wanted = self.given(serializers.AttackFilterSerializer, self.request.query_params)
        return super().rows().filter(**wanted).defer("figures")


class AttackDetail(AttackView, generics.RetrieveAPIView[Attack]):
    """One attack, with its `figures` as `clinsynth attack --json` prints them. Read its `cautions` first."""

    serializer_class = serializers.AttackSerializer


class Accusations(ProjectAPIView[Accusation]):
    serializer_class = serializers.AccusationSerializer

    @extend_schema(
        operation_id="attacks_accusations_list",
        parameters=[serializers.AccusationFilterSerializer],
        responses=serializers.AccusationSerializer(many=True),
    )
    def get(self, request: Request, attack_id: Any, **_: Any) -> Response:
        """The accused spans in context, leaks first. The first 2,000 of each attacker are kept."""
        attack = get_object_or_404(attacks_for(self.access), id=attack_id)
        fetch_if_governed(Export(self.access, Content.ANSWER_KEY, attack))
        wanted = self.given(serializers.AccusationFilterSerializer, request.query_params)
        page = self.paginate_queryset(accusations_for(self.access, attack).filter(**wanted)) or []
        record_accusations(self.access, attack, page)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class AtRisk(AttackView):
    pagination_class = None

    @extend_schema(responses=serializers.PatientAtRiskSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The patients whom a linkage attack narrowed to the smallest groups: at most 100."""
        attack = self.get_object()
        fetch_if_governed(Export(self.access, Content.CROSSWALK, attack))
        return Response(serializers.PatientAtRiskSerializer(at_risk_in(attack), many=True).data)


class LeaveOut(AttackView):
    @extend_schema(request=serializers.AtRiskChoiceSerializer, responses=serializers.AtRiskLeftOutSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Put patients at risk on the opt-out list, so that the release's next version leaves them out."""
        attack, notes = self.get_object(), set(self.given(serializers.AtRiskChoiceSerializer)["notes"])
        patients = [one for one in at_risk_in(attack) if one.note.uid in notes]
        if len(patients) < len(notes):
            raise ClinSynthError("One of those notes is not among this attack's patients at risk.")
        return Response({"added": services.leave_out(actor=self.access.user, attack=attack, patients=patients)})


class AttackTable(DownloadView, AttackView):
    @extend_schema(
        parameters=[OpenApiParameter("table", str, OpenApiParameter.PATH, enum=list(TABLES))], responses=A_FILE
    )
    def get(self, request: Request, table: str, **_: Any) -> FileResponse:
        """A table as CSV. `accused`, `words` and `at-risk` are confidential."""
        return send_table(self.access, self.get_object(), table)


in_project = [
    path("releases/<uuid:release_id>/attacks/options/", Options.as_view(), name="attack-options"),
    path("releases/<uuid:release_id>/attacks/parrot/", NewParrot.as_view(), name="parrot-attack"),
    path("releases/<uuid:release_id>/attacks/linkage/", NewLinkage.as_view(), name="linkage-attack"),
    path("attacks/", Attacks.as_view(), name="attacks"),
    path("attacks/<uuid:attack_id>/", AttackDetail.as_view(), name="attack"),
    path("attacks/<uuid:attack_id>/accusations/", Accusations.as_view(), name="accusations"),
    path("attacks/<uuid:attack_id>/at-risk/", AtRisk.as_view(), name="patients-at-risk"),
    path("attacks/<uuid:attack_id>/leave-out/", LeaveOut.as_view(), name="leave-out-patients"),
    path("attacks/<uuid:attack_id>/tables/<slug:table>/", AttackTable.as_view(), name="attack-table"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
