from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation.access import GUIDED
from apps.annotation.api.drafts import PersonSerializer
from apps.annotation.core.guidelines import Advice
from apps.annotation.models import Guidelines
from apps.annotation.services.guidelines import LONGEST, edit_guidelines, guide_of
from apps.projects.api_base import ProjectAPIView


class AdviceSerializer(serializers.Serializer[Any]):
    rule = serializers.CharField(max_length=LONGEST, allow_blank=True)
    examples = serializers.ListField(
        child=serializers.CharField(max_length=LONGEST), max_length=100, help_text="What to tag is in [brackets]."
    )


class GuideSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField(help_text="0 for the guidelines that ship with ClinSynth.")
    general = serializers.CharField()
    labels = serializers.DictField(child=AdviceSerializer(), help_text="Every label of the project, by its name.")


class GuideEditSerializer(serializers.Serializer[Any]):
    based_on = serializers.IntegerField(help_text="The number of the version that you edited. It must be the latest.")
    general = serializers.CharField(max_length=LONGEST, allow_blank=True, required=False)
    labels = serializers.DictField(child=AdviceSerializer(), default=dict, help_text="Those left out stay as they are.")
    comment = serializers.CharField(max_length=300, allow_blank=True, default="")


class GuideVersionSerializer(serializers.ModelSerializer[Guidelines]):
    created_by = PersonSerializer()

    class Meta:
        model = Guidelines
        fields = ["number", "comment", "created_by", "created_at"]


class GuideView(ProjectAPIView[Guidelines]):
    read_roles = GUIDED
    serializer_class = GuideSerializer


class Current(GuideView):
    def get(self, request: Request, **_: Any) -> Response:
        """The guidelines in force."""
        return Response(GuideSerializer(guide_of(self.access.project)).data)

    @extend_schema(request=GuideEditSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Save a new version."""
        given = self.given(GuideEditSerializer)
        given["labels"] = {name: Advice(**advice) for name, advice in given["labels"].items()}
        guide = edit_guidelines(actor=self.access.user, project=self.access.project, **given)
        return Response(GuideSerializer(guide).data)


class History(generics.ListAPIView[Guidelines], ProjectAPIView[Guidelines]):
    """The saved versions, newest first."""

    read_roles = GUIDED
    serializer_class = GuideVersionSerializer

    def rows(self) -> QuerySet[Guidelines]:
        return self.access.project.guidelines.select_related("created_by")


class Version(GuideView):
    def get(self, request: Request, number: int, **_: Any) -> Response:
        """One version."""
        return Response(GuideSerializer(guide_of(self.access.project, number)).data)


routes = [
    path("guidelines/", Current.as_view(), name="guidelines"),
    path("guidelines/versions/", History.as_view(), name="guideline-versions"),
    path("guidelines/versions/<int:number>/", Version.as_view(), name="guideline-version"),
]
