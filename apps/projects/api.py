from typing import Any

from django.db.models import QuerySet
from django.urls import include, path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import UserSerializer
from apps.audit.models import Entry
from apps.projects import invitations, services
from apps.projects.access import MEMBERS
from apps.projects.api_base import ProjectAPIView, ProjectRow
from apps.projects.forms import MANAGED_ROLES
from apps.projects.models import Invitation, Membership, Project
from apps.projects.trail_filter import TrailFilter

TRAIL_FILTERS = [
    OpenApiParameter("person", OpenApiTypes.UUID, description="Who acted."),
    OpenApiParameter("action", str, description="Such as `export.send`."),
    OpenApiParameter("since", OpenApiTypes.DATE, description="The first day, in the site's time zone."),
    OpenApiParameter("until", OpenApiTypes.DATE, description="The last day."),
    OpenApiParameter("object", OpenApiTypes.UUID, description="An entry's target, or an id among its details."),
]


class ProjectSerializer(serializers.ModelSerializer[Project]):
    class Meta:
        model = Project
        fields = ["id", "name", "description", "language", "created_at"]


class MembershipSerializer(serializers.ModelSerializer[Membership]):
    user = UserSerializer()

    class Meta:
        model = Membership
        fields = ["id", "user", "role"]


class NewMembershipSerializer(serializers.Serializer[Any]):
    user = ProjectRow(lambda access: access.project.members())
    role = serializers.ChoiceField(MANAGED_ROLES)


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    class Meta:
        model = Invitation
        fields = ["id", "role", "invitee", "created_at", "expires_at"]


class CreatedInvitationSerializer(InvitationSerializer):
    link = serializers.URLField(help_text="Shown this once.")

    class Meta:
        model = Invitation
        fields = [*InvitationSerializer.Meta.fields, "link"]


class NewInvitationSerializer(serializers.Serializer[Any]):
    role = serializers.ChoiceField(MANAGED_ROLES)
    invitee = serializers.CharField(max_length=150, default="", allow_blank=True)


class AuditEntrySerializer(serializers.ModelSerializer[Entry]):
    class Meta:
        model = Entry
        fields = ["number", "at", "action", "actor", "target", "details", "mac"]


class ProjectDetail(ProjectAPIView[Project], generics.RetrieveAPIView[Project]):
    """One of your projects."""

    read_roles = MEMBERS
    serializer_class = ProjectSerializer

    def get_object(self) -> Project:
        return self.access.project


class MembershipView(ProjectAPIView[Membership]):
    serializer_class = MembershipSerializer
    lookup_url_kwarg = "membership_id"

    def rows(self) -> QuerySet[Membership]:
        return self.access.project.memberships.select_related("user")


class Memberships(MembershipView, generics.ListAPIView[Membership]):
    """Who holds which role."""

    @extend_schema(request=NewMembershipSerializer, responses={201: MembershipSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Give a member a further role. New people join by invitation."""
        given = self.given(NewMembershipSerializer)
        membership = services.grant_role(actor=self.access.user, project=self.access.project, **given)
        return Response(MembershipSerializer(membership).data, status=201)


class MembershipDetail(MembershipView, generics.DestroyAPIView[Membership]):
    """Take a role away."""

    def perform_destroy(self, instance: Membership) -> None:
        services.remove_role(actor=self.access.user, membership=instance)


class InvitationView(ProjectAPIView[Invitation]):
    serializer_class = InvitationSerializer
    lookup_url_kwarg = "invitation_id"

    def rows(self) -> QuerySet[Invitation]:
        return Invitation.objects.open().filter(project=self.access.project)


class Invitations(InvitationView, generics.ListAPIView[Invitation]):
    """The invitations that can still be used."""

    @extend_schema(request=NewInvitationSerializer, responses={201: CreatedInvitationSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Make a one-time link into a role."""
        given = self.given(NewInvitationSerializer)
        invitation, link = invitations.invite(actor=self.access.user, project=self.access.project, **given)
        return Response({**InvitationSerializer(invitation).data, "link": request.build_absolute_uri(link)}, status=201)


class InvitationDetail(InvitationView, generics.DestroyAPIView[Invitation]):
    """Withdraw an invitation."""

    def perform_destroy(self, instance: Invitation) -> None:
        invitations.withdraw(actor=self.access.user, invitation=instance)


@extend_schema(parameters=TRAIL_FILTERS)
class AuditTrail(ProjectAPIView[Entry], generics.ListAPIView[Entry]):
    """Who read, changed or exported what, newest first."""

    serializer_class = AuditEntrySerializer

    def rows(self) -> QuerySet[Entry]:
        return TrailFilter(self.access.project.id, self.request.query_params).entries()


in_project = [
    path("", ProjectDetail.as_view(), name="project"),
    path("audit/", AuditTrail.as_view(), name="audit"),
    path("members/", Memberships.as_view(), name="members"),
    path("members/<uuid:membership_id>/", MembershipDetail.as_view(), name="member"),
    path("invitations/", Invitations.as_view(), name="invitations"),
    path("invitations/<uuid:invitation_id>/", InvitationDetail.as_view(), name="invitation"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
