from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.authentication import administrator
from apps.accounts.confirming import confirm_password
from apps.audit.models import Entry
from apps.audit.verification import verify
from apps.disclosures.models import Deletion
from apps.disclosures.rights import deleting
from apps.projects.access import OVERSEERS, Roles
from apps.projects.api import AuditEntrySerializer
from apps.projects.api_base import ProjectAPIView
from apps.releases.api.standing import OwnPasswordSerializer


class NewDeletionSerializer(OwnPasswordSerializer):
    name = serializers.CharField(help_text="The project's.")


class DeletionSerializer(serializers.ModelSerializer[Deletion]):
    state = serializers.ChoiceField(["asked", "running", "failed", "deleted"])

    class Meta:
        model = Deletion
        fields = ["id", "name", "state", "asked_by", "asked_at", "agreed_by", "started_at", "finished_at", "error"]


class VerifiedTrailSerializer(serializers.Serializer[Any]):
    entries = serializers.IntegerField(help_text="Of the whole site: all projects share one chain.")


class ProjectDeletion(ProjectAPIView[Deletion]):
    write_roles: Roles = OVERSEERS
    serializer_class = DeletionSerializer

    def get(self, request: Request, **_: Any) -> Response:
        """The request that waits for an officer. 404 if there is none."""
        if (asked := deleting.pending(self.access.project)) is None:
            raise Http404
        return Response(DeletionSerializer(asked).data)

    @extend_schema(request=NewDeletionSerializer, responses={202: DeletionSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Delete the project. Where it has had a privacy officer, a manager posts this and then an officer does."""
        given = self.given(NewDeletionSerializer)
        confirm_password(request._request, self.access.user, given["password"])
        deletion = deleting.delete_project(self.access, given["name"])
        deletion.refresh_from_db()
        return Response(DeletionSerializer(deletion).data, status=202)

    def delete(self, request: Request, **_: Any) -> Response:
        """Call off a deletion that no officer has agreed to yet."""
        deleting.call_off(self.access)
        return Response(status=204)


class DeletedView(generics.GenericAPIView[Any]):
    serializer_class: type[serializers.BaseSerializer[Any]] = DeletionSerializer

    def get_queryset(self) -> QuerySet[Any]:
        if getattr(self, "swagger_fake_view", False):
            return Deletion.objects.none()
        return deleting.deletions_for(administrator(self.request))

    def deletion(self) -> Deletion:
        return get_object_or_404(deleting.deletions_for(administrator(self.request)), id=self.kwargs["deletion_id"])


class DeletedProjects(DeletedView, generics.ListAPIView[Deletion]):
    """For administrators: the projects that have been deleted, or are being deleted."""


class DeletedTrail(DeletedView, generics.ListAPIView[Entry]):
    """For administrators: a deleted project's audit trail, newest first."""

    serializer_class = AuditEntrySerializer

    def get_queryset(self) -> QuerySet[Entry]:
        if getattr(self, "swagger_fake_view", False):
            return Entry.objects.none()
        return Entry.objects.filter(project=self.deletion().id)

    @extend_schema(request=None, responses=VerifiedTrailSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Check that no entry was changed or removed. 400 names the first that was."""
        self.deletion()
        return Response({"entries": verify()})


class RetryDeletion(DeletedView):
    @extend_schema(request=None, responses={202: DeletionSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """For administrators: carry on with a deletion that has failed."""
        deletion = deleting.try_again(actor=administrator(request), deletion=self.deletion())
        deletion.refresh_from_db()
        return Response(DeletionSerializer(deletion).data, status=202)


urlpatterns = [
    path("projects/<uuid:project_id>/deletion/", ProjectDeletion.as_view(), name="project-deletion"),
    path("deleted-projects/", DeletedProjects.as_view(), name="deleted-projects"),
    path("deleted-projects/<uuid:deletion_id>/audit/", DeletedTrail.as_view(), name="deleted-trail"),
    path("deleted-projects/<uuid:deletion_id>/retry/", RetryDeletion.as_view(), name="retry-deletion"),
]
