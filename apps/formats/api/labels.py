from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.corpora import labels
from apps.corpora.models import Label
from apps.projects.access import MEMBERS
from apps.projects.api_base import ProjectAPIView


class LabelSerializer(serializers.ModelSerializer[Label]):
    class Meta:
        model = Label
        fields = ["id", "name", "title", "kind", "colour", "key"]
        extra_kwargs = {"title": {"required": False}, "colour": {"required": False}}


class LabelOrderSerializer(serializers.Serializer[Any]):
    order = serializers.ListField(child=serializers.UUIDField(), help_text="Every label's id, once.")


class LabelView(ProjectAPIView[Label]):
    read_roles = MEMBERS
    serializer_class = LabelSerializer
    lookup_url_kwarg = "label_id"

    def rows(self) -> QuerySet[Label]:
        return self.access.project.labels.all()


class Labels(LabelView, generics.ListAPIView[Label]):
    """The project's label scheme, in its order."""

    @extend_schema(responses={201: LabelSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Add a label. It gets a free colour and key unless you give them."""
        label = labels.add_label(actor=self.access.user, project=self.access.project, **self.given(LabelSerializer))
        return Response(LabelSerializer(label).data, status=201)


class LabelDetail(LabelView, generics.RetrieveAPIView[Label]):
    """One label."""

    def patch(self, request: Request, **_: Any) -> Response:
        """Change a label. The `name` of one that is in use cannot change."""
        label = self.get_object()
        form = LabelSerializer(data=request.data, partial=True)
        form.is_valid(raise_exception=True)
        labels.change_label(actor=self.access.user, label=label, **form.validated_data)
        return Response(LabelSerializer(label).data)

    def delete(self, request: Request, **_: Any) -> Response:
        """Remove a label that nothing uses."""
        labels.remove_label(actor=self.access.user, label=self.get_object())
        return Response(status=204)


class LabelOrder(LabelView):
    @extend_schema(request=LabelOrderSerializer, responses={204: None})
    def put(self, request: Request, **_: Any) -> Response:
        """Put the labels in another order."""
        labels.reorder_labels(actor=self.access.user, project=self.access.project, **self.given(LabelOrderSerializer))
        return Response(status=204)
