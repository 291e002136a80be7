"""Frozen gold, and what it may lack."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation import access as reach
from apps.annotation.api.drafts import PlainSpanSerializer
from apps.annotation.api.reports import AnnotatedCorpusSerializer
from apps.annotation.models import GoldVersion, Miss
from apps.annotation.reports.gold import HOW, entries_of
from apps.annotation.services import gold, misses
from apps.corpora.models import Entry
from apps.corpora.serializers import LayerSerializer
from apps.exports.services import Content, Export, fetch_if_governed
from apps.jobs.api import JobSerializer, accepted
from apps.projects.api_base import ProjectAPIView, ProjectRow


class GoldVersionSerializer(serializers.ModelSerializer[GoldVersion]):
    layer = LayerSerializer(help_text="Train on it, score against it or export it, as any other layer.")

    class Meta:
        model = GoldVersion
        fields = ["id", "corpus", "purpose", "number", "comment", "layer", "left_out", "guidelines", "created_at"]


class FreezeSerializer(AnnotatedCorpusSerializer):
    purpose = serializers.ChoiceField([purpose.value for purpose in gold.PURPOSES], default="training")
    comment = serializers.CharField(max_length=300, allow_blank=True, default="")


class GoldSpanSerializer(PlainSpanSerializer):
    made_by = serializers.ListField(child=serializers.UUIDField())
    settled_by = serializers.UUIDField(allow_null=True, help_text="Null if the note needed no adjudicator.")
    settled_how = serializers.ChoiceField(list(HOW))


class GoldNoteSerializer(serializers.ModelSerializer[Entry]):
    note = serializers.UUIDField(source="note.uid")
    spans = GoldSpanSerializer(many=True, source="data")

    class Meta:
        model = Entry
        fields = ["note", "picked", "suggested", "spans"]


class MissSerializer(serializers.ModelSerializer[Miss]):
    adjudication = serializers.UUIDField(source="item_id")

    class Meta:
        model = Miss
        fields = ["id", "adjudication", "start", "end", "label", "quote", "source", "score"]


class MissSearchSerializer(serializers.Serializer[Any]):
    tagger = ProjectRow(
        reach.searchers_for, allow_null=True, default=None, help_text="Without one, the built-in rules."
    )


class MissDecisionSerializer(serializers.Serializer[Any]):
    accept = serializers.BooleanField(help_text="Whether it is an identifier, and goes into the gold.")


class VersionView(ProjectAPIView[GoldVersion]):
    read_roles, write_roles = reach.REVIEWERS, reach.CURATORS
    serializer_class = GoldVersionSerializer
    lookup_url_kwarg = "version_id"

    def rows(self) -> QuerySet[GoldVersion]:
        return reach.versions_for(self.access)


class Versions(VersionView, generics.ListAPIView[GoldVersion]):
    """The frozen versions of the gold, newest first."""

    @extend_schema(request=FreezeSerializer, responses={201: GoldVersionSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Freeze the gold so far. If nothing has changed, the answer is the latest version."""
        version = gold.freeze(actor=self.access.user, **self.given(FreezeSerializer))
        return Response(GoldVersionSerializer(version).data, status=201)


class VersionDetail(VersionView, generics.RetrieveAPIView[GoldVersion]):
    """One version, which never changes."""


class VersionNotes(generics.ListAPIView[Entry], ProjectAPIView[Entry]):
    """A version's spans, each with who made it and who settled it."""

    read_roles = reach.REVIEWERS
    serializer_class = GoldNoteSerializer

    def rows(self) -> QuerySet[Entry]:
        version = get_object_or_404(reach.versions_for(self.access), id=self.kwargs["version_id"])
        fetch_if_governed(Export(self.access, Content.ORIGINALS, version.corpus, layer=version.layer))
        return entries_of(self.access, version)


class MissView(ProjectAPIView[Miss]):
    read_roles = reach.CURATORS
    serializer_class = MissSerializer
    lookup_url_kwarg = "miss_id"

    def rows(self) -> QuerySet[Miss]:
        return reach.misses_for(self.access)


class Misses(MissView, generics.ListAPIView[Miss]):
    """The possible misses that nobody has decided on."""

    write_roles = reach.CURATORS

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset)
        reach.record_items(self.access, [miss.item for miss in page or ()])
        return page

    @extend_schema(request=MissSearchSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Search the gold for strings tagged elsewhere in a patient's notes, and for spans that a tagger is sure of."""
        given = self.given(MissSearchSerializer)
        return accepted(misses.start_search(actor=self.access.user, project=self.access.project, **given))


class Decide(MissView):
    write_roles = reach.ADJUDICATORS

    @extend_schema(request=MissDecisionSerializer, responses={204: None})
    def post(self, request: Request, **_: Any) -> Response:
        """Add a possible miss to the gold, or dismiss it for good."""
        misses.decide(actor=self.access.user, miss=self.get_object(), **self.given(MissDecisionSerializer))
        return Response(status=204)


routes = [
    path("gold/", Versions.as_view(), name="gold-versions"),
    path("gold/<uuid:version_id>/", VersionDetail.as_view(), name="gold-version"),
    path("gold/<uuid:version_id>/notes/", VersionNotes.as_view(), name="gold-notes"),
    path("misses/", Misses.as_view(), name="misses"),
    path("misses/<uuid:miss_id>/decision/", Decide.as_view(), name="decide-miss"),
]
