from collections.abc import Sequence
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import include, path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.authentication import signed_in
from apps.base.core.errors import ClinSynthError
from apps.corpora import serializers, services
from apps.corpora.access import corpora_for, entries_for, notes_for, record_listing, record_reading
from apps.corpora.models import Corpus, Layer, Note
from apps.corpora.schemes import start_project
from apps.corpora.search import Filter, Found
from apps.jobs.api import JobSerializer, accepted
from apps.projects.access import OVERSEERS, may_create_projects, projects_of
from apps.projects.api import ProjectSerializer
from apps.projects.api_base import ProjectAPIView
from apps.projects.models import Project


class Projects(generics.ListAPIView[Project]):
    """The projects in which you hold a role."""

    queryset = Project.objects.none()
    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return projects_of(signed_in(self.request))

    @extend_schema(request=serializers.NewProjectSerializer, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Create a project, with yourself as its manager."""
        user = signed_in(request)
        if not may_create_projects(user):
            raise PermissionDenied("Only administrators and managers create projects.")
        form = serializers.NewProjectSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        return Response(ProjectSerializer(start_project(actor=user, **form.validated_data)).data, status=201)


class CorpusView(ProjectAPIView[Corpus]):
    serializer_class = serializers.CorpusSerializer
    lookup_url_kwarg = "corpus_id"

    def rows(self) -> QuerySet[Corpus]:
        return corpora_for(self.access).prefetch_related("layers")


class Corpora(CorpusView, generics.ListAPIView[Corpus]):
    """The project's corpora, each with its layers of spans."""


class CorpusDetail(CorpusView, generics.RetrieveAPIView[Corpus]):
    """One corpus."""

    @extend_schema(responses={202: JobSerializer})
    def delete(self, request: Request, **_: Any) -> Response:
        """Delete a corpus that nothing was made from."""
        return accepted(services.delete_corpus(actor=self.access.user, corpus=self.get_object()))


class NoteView(ProjectAPIView[Note]):
    serializer_class = serializers.NoteSerializer

    def corpus(self) -> Corpus:
        corpus = get_object_or_404(corpora_for(self.access), id=self.kwargs["corpus_id"])
        if corpus.sealed:  # Paging through it would be an export by another name.
            raise ClinSynthError("These notes are sealed, so the API does not give them. Read them on the site.")
        return corpus

    def described(self, corpus: Corpus, notes: Sequence[Note], layer: Layer | None) -> Any:
        if layer and layer.corpus_id != corpus.id:
            raise ClinSynthError("That layer belongs to another corpus.")
        entries = entries_for(self.access, layer).filter(note__in=notes) if layer else ()
        context = {"spans": {entry.note_id: entry.spans for entry in entries}}
        return serializers.NoteSerializer(notes, many=True, context=context).data

    def page(self, corpus: Corpus, given: dict[str, Any]) -> Response:
        layer = given.pop("layer", None)
        found: Any = Found(self.access, corpus, layer, Filter(**given))
        notes = list(self.paginate_queryset(found) or ())
        described = self.described(corpus, notes, layer)
        record_listing(self.access, corpus, notes, searched=bool(given), layer=layer)
        return self.get_paginated_response(described)


class Notes(NoteView):
    @extend_schema(parameters=[serializers.NoteFilterSerializer], responses=serializers.NoteSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """A corpus's notes."""
        return self.page(self.corpus(), self.given(serializers.NoteFilterSerializer, request.query_params))


class Search(NoteView):
    write_roles = OVERSEERS

    @extend_schema(
        request=serializers.NoteSearchSerializer,
        parameters=[OpenApiParameter("page", int), OpenApiParameter("page_size", int)],
        responses=serializers.NoteSerializer(many=True),
    )
    def post(self, request: Request, **_: Any) -> Response:
        """Search a corpus. It is a POST so that names stay out of URLs; post the same body to `next` for more."""
        return self.page(self.corpus(), self.given(serializers.NoteSearchSerializer))


class NoteDetail(NoteView):
    @extend_schema(parameters=[serializers.LayerChoiceSerializer])
    def get(self, request: Request, **ids: Any) -> Response:
        """One note."""
        corpus = self.corpus()
        note = get_object_or_404(notes_for(self.access, corpus), uid=ids["note_id"])
        layer = self.given(serializers.LayerChoiceSerializer, request.query_params).get("layer")
        [described] = self.described(corpus, [note], layer)
        record_reading(self.access, note, layer)
        return Response(described)


in_project = [
    path("corpora/", Corpora.as_view(), name="corpora"),
    path("corpora/<uuid:corpus_id>/", CorpusDetail.as_view(), name="corpus"),
    path("corpora/<uuid:corpus_id>/notes/", Notes.as_view(), name="notes"),
    path("corpora/<uuid:corpus_id>/notes/search/", Search.as_view(), name="search-notes"),
    path("corpora/<uuid:corpus_id>/notes/<uuid:note_id>/", NoteDetail.as_view(), name="note"),
]

urlpatterns = [
    path("projects/", Projects.as_view(), name="projects"),
    path("projects/<uuid:project_id>/", include(in_project)),
]
