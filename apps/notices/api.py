from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.authentication import signed_in
from apps.notices.models import Notice
from apps.notices.services import mark_read, notices_of


class NoticeSerializer(serializers.ModelSerializer[Notice]):
    class Meta:
        model = Notice
        fields = ["id", "project", "title", "url", "created_at", "read_at", "mailed_at"]


class NoticeFilterSerializer(serializers.Serializer[Any]):
    unread = serializers.BooleanField(default=False, help_text="Only those that you have not read.")


class ReadNoticesSerializer(serializers.Serializer[Any]):
    ids = serializers.ListField(child=serializers.UUIDField(), max_length=500, required=False, help_text="Or all.")


@extend_schema(parameters=[NoticeFilterSerializer])
class Notices(generics.ListAPIView[Notice]):
    """Your inbox, newest first."""

    queryset = Notice.objects.none()
    serializer_class = NoticeSerializer

    def get_queryset(self) -> QuerySet[Notice]:
        given = NoticeFilterSerializer(data=self.request.query_params.dict())
        given.is_valid(raise_exception=True)
        notices = notices_of(signed_in(self.request))
        return notices.filter(read_at=None) if given.validated_data["unread"] else notices


class ReadNotices(generics.GenericAPIView[Notice]):
    @extend_schema(request=ReadNoticesSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Mark notices as read."""
        given = ReadNoticesSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        notices, ids = notices_of(signed_in(request)), given.validated_data.get("ids")
        mark_read(notices if ids is None else notices.filter(id__in=ids))
        return Response(status=204)


urlpatterns = [
    path("notices/", Notices.as_view(), name="notices"),
    path("notices/read/", ReadNotices.as_view(), name="read-notices"),
]
