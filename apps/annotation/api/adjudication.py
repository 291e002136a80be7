from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import User
from apps.annotation.access import ADJUDICATORS, adjudicable, items_for, to_adjudicate
from apps.annotation.api import drafts
from apps.annotation.core.conflicts import conflicts
from apps.annotation.models import Item
from apps.annotation.services import adjudication
from apps.projects.api_base import ProjectAPIView


class AdjudicationSerializer(serializers.ModelSerializer[Item]):
    batch_name = serializers.CharField(source="batch.name")

    class Meta:
        model = Item
        fields = ["id", "batch", "batch_name", "number", "state"]


class ConflictSerializer(serializers.Serializer[Any]):
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    versions = serializers.DictField(child=drafts.PlainSpanSerializer(many=True), help_text="By the annotator's id.")


class OpenAdjudicationSerializer(drafts.DraftSerializer):
    id = serializers.UUIDField(source="item.id")
    batch_name = serializers.CharField(source="item.batch.name")
    number = serializers.IntegerField(source="item.number")
    stale = serializers.BooleanField(source="outdated", help_text="An annotator has changed it since it was settled.")
    text = serializers.CharField(source="item.note.text")
    annotators = drafts.PersonSerializer(many=True)
    conflicts = ConflictSerializer(many=True)
    waiting = serializers.IntegerField(help_text="How many notes are left to adjudicate.")


class AdjudicationView(ProjectAPIView[Item]):
    read_roles = write_roles = ADJUDICATORS
    serializer_class = AdjudicationSerializer
    lookup_url_kwarg = "item_id"

    def rows(self) -> QuerySet[Item]:
        return items_for(self.access).select_related("batch")

    def opened(self, item: Item) -> Response:
        draft = adjudication.open_adjudication(self.access, item)
        shown = {name: getattr(draft, name) for name in ("item", "revision", "finished", "spans", "outdated")}
        shown["annotators"] = User.objects.filter(id__in=draft.basis)
        shown["conflicts"], shown["waiting"] = conflicts(draft.versions), to_adjudicate(self.access).count()
        return Response(OpenAdjudicationSerializer(shown).data)


class Adjudications(AdjudicationView, generics.ListAPIView[Item]):
    """The notes that all of their annotators have finished."""

    def rows(self) -> QuerySet[Item]:
        return adjudicable(self.access).select_related("batch")


class Next(AdjudicationView):
    @extend_schema(request=None, responses={200: OpenAdjudicationSerializer, 204: None})
    def post(self, request: Request, **_: Any) -> Response:
        """Open the next note that waits. 204 if there is none."""
        item = adjudication.next_to_adjudicate(self.access)
        return self.opened(item) if item else Response(status=204)


class AdjudicationDetail(AdjudicationView):
    @extend_schema(responses=OpenAdjudicationSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """Open a note's draft of gold. Agreed spans are accepted, and the rest are unconfirmed."""
        return self.opened(self.get_object())


class Changes(AdjudicationView):
    @drafts.saves_a_change
    def post(self, request: Request, **_: Any) -> Response:
        """Change the draft. Finishing it settles the note's gold."""
        actor, item = self.access.user, self.get_object()
        given = self.given(drafts.ChangeSerializer)
        return drafts.saved(given, lambda edit: adjudication.save_adjudication(actor=actor, item=item, edit=edit))


routes = [
    path("adjudications/", Adjudications.as_view(), name="adjudications"),
    path("adjudications/next/", Next.as_view(), name="next-adjudication"),
    path("adjudications/<uuid:item_id>/", AdjudicationDetail.as_view(), name="adjudication"),
    path("adjudications/<uuid:item_id>/changes/", Changes.as_view(), name="adjudication-changes"),
]
