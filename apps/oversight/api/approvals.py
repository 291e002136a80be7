"""Recipients, requests for approval, and officers' decisions."""

from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import include, path
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request as Call
from rest_framework.response import Response

from apps.accounts.confirming import confirm_password
from apps.exports.api import A_FILE, DownloadView
from apps.oversight.api import policies, trail
from apps.oversight.api import request_serializers as serializers
from apps.oversight.approvals import agreements, asking, deciding
from apps.oversight.approvals.access import OFFICERS, recipients_for, requests_for
from apps.oversight.approvals.cases import Case
from apps.oversight.approvals.standings import standings
from apps.oversight.approvals.subjects import find_subject
from apps.oversight.models.requests import Recipient, Request
from apps.projects.access import OVERSEERS
from apps.projects.api_base import ProjectAPIView


class RecipientView(ProjectAPIView[Recipient]):
    write_roles = OVERSEERS
    serializer_class = serializers.RecipientSerializer
    lookup_url_kwarg = "recipient_id"

    def rows(self) -> QuerySet[Recipient]:
        return recipients_for(self.access)


class Recipients(RecipientView, generics.ListAPIView[Recipient]):
    """Those whom data goes to, or is asked for."""

    @extend_schema(responses={201: serializers.RecipientSerializer})
    def post(self, request: Call, **_: Any) -> Response:
        """Add a recipient. Their name cannot be changed later."""
        given = self.given(serializers.RecipientSerializer)
        recipient = asking.add_recipient(actor=self.access.user, project=self.access.project, **given)
        return Response(serializers.RecipientSerializer(recipient).data, status=201)


class RecipientDetail(RecipientView, generics.RetrieveAPIView[Recipient]):
    """One recipient."""

    @extend_schema(request=serializers.RecipientContactSerializer)
    def patch(self, request: Call, **_: Any) -> Response:
        """Change their contact."""
        recipient = self.get_object()
        given = self.given(serializers.RecipientContactSerializer)
        asking.change_contact(actor=self.access.user, recipient=recipient, **given)
        return Response(serializers.RecipientSerializer(recipient).data)


class RequestView(ProjectAPIView[Request]):
    serializer_class: Any = serializers.ApprovalDetailSerializer
    lookup_url_kwarg = "request_id"

    def rows(self) -> QuerySet[Request]:
        return requests_for(self.access)

    def described(self, request: Request, status: int = 200) -> Response:
        case = Case(self.rows().get(id=request.id))
        context = {"case": case, "access": self.access, "standings": {request.id: case.standing}}
        return Response(serializers.ApprovalDetailSerializer(case.request, context=context).data, status=status)


class Requests(RequestView):
    @extend_schema(
        operation_id="approvals_list",
        parameters=[serializers.RequestFilterSerializer],
        responses=serializers.ApprovalSerializer(many=True),
    )
    def get(self, request: Call, **_: Any) -> Response:
        """The requests for approval, newest first."""
        wanted = self.given(serializers.RequestFilterSerializer, request.query_params.dict())
        page = list(self.paginate_queryset(self.rows().filter(**wanted)) or ())
        listed = serializers.ApprovalSerializer(page, many=True, context={"standings": standings(page)})
        return self.get_paginated_response(listed.data)

    @extend_schema(request=serializers.AskingSerializer, responses={201: serializers.ApprovalDetailSerializer})
    def post(self, request: Call, **_: Any) -> Response:
        """Ask for approval. Once it is given, pass its `id` to a download as `?approval=`."""
        given, project = self.given(serializers.AskingSerializer), self.access.project
        subject = find_subject(project, given.pop("content"), given.pop("subject"), given.pop("layer"))
        made = asking.ask(actor=self.access.user, project=project, subject=subject, terms=asking.Terms(**given))
        return self.described(made, 201)


class RequestDetail(RequestView):
    def get(self, request: Call, **_: Any) -> Response:
        """A request, with what the policy makes of its evidence, and its history."""
        return self.described(self.get_object())

    @extend_schema(request=serializers.AmendmentSerializer)
    def put(self, request: Call, **_: Any) -> Response:
        """Amend an open request, and submit it again for the data's present version."""
        asked, given = self.get_object(), self.given(serializers.AmendmentSerializer)
        comment = given.pop("comment")
        terms = asking.Terms(**given)
        return self.described(asking.amend(actor=self.access.user, request=asked, terms=terms, comment=comment))


class Withdrawal(RequestView):
    @extend_schema(request=serializers.WithdrawalSerializer)
    def post(self, request: Call, **_: Any) -> Response:
        """Withdraw an open request, or give up an approval."""
        asked, given = self.get_object(), self.given(serializers.WithdrawalSerializer)
        return self.described(asking.withdraw(actor=self.access.user, request=asked, **given))


class Signing(RequestView):
    write_roles = OFFICERS

    @extend_schema(request=serializers.SigningSerializer)
    def post(self, request: Call, **_: Any) -> Response:
        """Approve, reject, ask for changes or revoke. For privacy officers, with their password."""
        asked, given = self.get_object(), self.given(serializers.SigningSerializer)
        confirm_password(request._request, self.access.user, given.pop("password"))
        return self.described(deciding.decide(actor=self.access.user, request=asked, **given))


class Agreement(DownloadView, RequestView):
    read_roles = OVERSEERS
    schema = AutoSchema()

    @extend_schema(responses=A_FILE)
    def get(self, request: Call, **_: Any) -> FileResponse:
        """The agreement that is attached to a request."""
        return agreements.send_agreement(self.access, self.get_object())


in_project = [
    *policies.routes,
    *trail.routes,
    path("recipients/", Recipients.as_view(), name="recipients"),
    path("recipients/<uuid:recipient_id>/", RecipientDetail.as_view(), name="recipient"),
    path("approvals/", Requests.as_view(), name="approvals"),
    path("approvals/<uuid:request_id>/", RequestDetail.as_view(), name="approval"),
    path("approvals/<uuid:request_id>/agreement/", Agreement.as_view(), name="approval-agreement"),
    path("approvals/<uuid:request_id>/decision/", Signing.as_view(), name="approval-decision"),
    path("approvals/<uuid:request_id>/withdraw/", Withdrawal.as_view(), name="withdraw-approval"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
