"""The register, copies and their links."""

from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.confirming import confirm_password
from apps.disclosures.api import incidents
from apps.disclosures.api import register_serializers as serializers
from apps.disclosures.models import Copy, Disclosure, Link
from apps.disclosures.register import copies, links, listing, stops, terms, withdrawing
from apps.disclosures.register.access import copies_for, disclosures_for, links_for
from apps.exports.api import A_FILE, DownloadView
from apps.jobs.api import JobSerializer, accepted
from apps.oversight.approvals.access import OFFICERS
from apps.projects.access import OVERSEERS
from apps.projects.api_base import ProjectAPIView


class EntryView(ProjectAPIView[Disclosure]):
    serializer_class: Any = serializers.DisclosureSerializer
    lookup_url_kwarg = "disclosure_id"

    def rows(self) -> QuerySet[Disclosure]:
        return disclosures_for(self.access)

    def filtered(self) -> QuerySet[Disclosure]:
        wanted = self.given(serializers.RegisterFilterSerializer, self.request.query_params.dict())
        return listing.entries(self.access, **wanted)


class Register(EntryView):
    @extend_schema(
        operation_id="register_list",
        parameters=[serializers.RegisterFilterSerializer],
        responses=serializers.DisclosureSerializer(many=True),
    )
    def get(self, request: Request, **_: Any) -> Response:
        """Who got what, why, under which agreement and until when. An approval opens an entry."""
        page = list(self.paginate_queryset(self.filtered()) or ())
        context = {"stops": stops.stops_of(page)}
        return self.get_paginated_response(serializers.DisclosureSerializer(page, many=True, context=context).data)


class RegisterFile(DownloadView, EntryView):
    read_roles = OVERSEERS
    schema = AutoSchema()

    @extend_schema(parameters=[serializers.RegisterFilterSerializer], responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """The register as CSV."""
        return listing.send_register(self.access, self.filtered())


class Entry(EntryView):
    def get(self, request: Request, **_: Any) -> Response:
        """One disclosure."""
        entry = self.get_object()
        context = {"stops": {entry.id: stops.stop_of(entry)}}
        return Response(serializers.DisclosureSerializer(entry, context=context).data)


class Copies(EntryView):
    @extend_schema(responses=serializers.CopySerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The copies that were made under it."""
        return self.listed(self.get_object().copies.all(), serializers.CopySerializer)

    @extend_schema(request=serializers.NewCopySerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Make the recipient's copy. The job's result has its id, as `copy`."""
        entry = self.get_object()
        return accepted(copies.start_copy(self.access, entry, self.given(serializers.NewCopySerializer)["to"]))


class Transfers(EntryView):
    @extend_schema(responses=serializers.TransferSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Each file that has left under it."""
        return self.listed(self.get_object().transfers.all(), serializers.TransferSerializer)


class Events(EntryView):
    write_roles = OFFICERS

    @extend_schema(responses=serializers.RegisterEventSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Its renewals, notices and confirmed destructions."""
        return self.listed(self.get_object().events.all(), serializers.RegisterEventSerializer)

    @extend_schema(request=serializers.NewRegisterEventSerializer, responses={201: serializers.RegisterEventSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Record a notice to the recipient, or their confirmation of destruction."""
        entry, given = self.get_object(), self.given(serializers.NewRegisterEventSerializer)
        event = terms.record(actor=self.access.user, disclosure=entry, **given)
        return Response(serializers.RegisterEventSerializer(event).data, status=201)


class Renewal(EntryView):
    read_roles = write_roles = OFFICERS

    @extend_schema(responses=serializers.RenewalOutlookSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """What today's policy and evidence say against renewing it."""
        return Response(
            serializers.RenewalOutlookSerializer(terms.outlook_of(self.get_object(), self.access.user)).data
        )

    @extend_schema(request=serializers.RenewalSerializer, responses={201: serializers.RegisterEventSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Renew the recipient's access. For privacy officers, with their password."""
        entry, given = self.get_object(), self.given(serializers.RenewalSerializer)
        confirm_password(request._request, self.access.user, given.pop("password"))
        event = terms.renew(actor=self.access.user, disclosure=entry, **given)
        return Response(serializers.RegisterEventSerializer(event).data, status=201)


class CopyView(ProjectAPIView[Copy]):
    serializer_class: Any = serializers.CopySerializer
    lookup_url_kwarg = "copy_id"

    def rows(self) -> QuerySet[Copy]:
        return copies_for(self.access)


class CopyDetail(CopyView, generics.RetrieveAPIView[Copy]):
    """One copy."""

    write_roles = OVERSEERS

    def delete(self, request: Request, **_: Any) -> Response:
        """Withdraw it: its file and links go, and its hash and fingerprint stay."""
        withdrawing.withdraw(self.get_object(), withdrawing.BY_HAND, actor=self.access.user)
        return Response(status=204)


class CopyDownload(DownloadView, CopyView):
    schema = AutoSchema()

    @extend_schema(responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """The package: a zip of the notes, a data sheet, a manifest and checksums."""
        return copies.send_copy(self.access, self.get_object())


class Links(CopyView):
    @extend_schema(responses=serializers.DownloadLinkSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Its download links, without their secrets."""
        rows: Any = self.get_object().links.all()
        page: Any = self.paginate_queryset(rows)
        return self.get_paginated_response(serializers.DownloadLinkSerializer(page, many=True).data)

    @extend_schema(request=serializers.LinkTermSerializer, responses={201: serializers.NewDownloadLinkSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Make a secret link for a recipient with no account. A POST to it answers with the package."""
        link, address = links.make_link(self.access, self.get_object(), **self.given(serializers.LinkTermSerializer))
        context = {"url": request.build_absolute_uri(address)}
        return Response(serializers.NewDownloadLinkSerializer(link, context=context).data, status=201)


class LinkDetail(ProjectAPIView[Link]):
    serializer_class = serializers.DownloadLinkSerializer
    lookup_url_kwarg = "link_id"
    write_roles = OVERSEERS

    def rows(self) -> QuerySet[Link]:
        return links_for(self.access)

    def delete(self, request: Request, **_: Any) -> Response:
        """Revoke a download link."""
        links.revoke_link(actor=self.access.user, link=self.get_object())
        return Response(status=204)


in_project = [
    path("register/", Register.as_view(), name="register"),
    path("register/csv/", RegisterFile.as_view(), name="register-file"),
    path("register/<uuid:disclosure_id>/", Entry.as_view(), name="disclosure"),
    path("register/<uuid:disclosure_id>/copies/", Copies.as_view(), name="copies"),
    path("register/<uuid:disclosure_id>/transfers/", Transfers.as_view(), name="transfers"),
    path("register/<uuid:disclosure_id>/events/", Events.as_view(), name="disclosure-events"),
    path("register/<uuid:disclosure_id>/renewal/", Renewal.as_view(), name="renewal"),
    path("copies/<uuid:copy_id>/", CopyDetail.as_view(), name="copy"),
    path("copies/<uuid:copy_id>/download/", CopyDownload.as_view(), name="download-copy"),
    path("copies/<uuid:copy_id>/links/", Links.as_view(), name="download-links"),
    path("download-links/<uuid:link_id>/", LinkDetail.as_view(), name="download-link"),
    *incidents.routes,
]

urlpatterns: list[URLPattern | URLResolver] = [path("projects/<uuid:project_id>/", include(in_project))]
