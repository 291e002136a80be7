from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.projects.access import MANAGERS
from apps.projects.api_base import ProjectAPIView
from apps.projects.models import Project
from apps.projects.steps import Checklist, steps_for


class GoldNeedSerializer(serializers.Serializer[Any]):
    notes = serializers.IntegerField()
    patients = serializers.IntegerField()
    hours = serializers.FloatField()
    is_timed = serializers.BooleanField(help_text="Whether the hours come from the project's own pace.")


class ChecklistStepSerializer(serializers.Serializer[Any]):
    title = serializers.CharField()
    detail = serializers.CharField()
    url = serializers.CharField(help_text="Its page on the site.")
    done = serializers.BooleanField()
    optional = serializers.BooleanField()
    is_skipped = serializers.BooleanField()
    need = GoldNeedSerializer(allow_null=True)


class ChecklistSerializer(serializers.Serializer[Any]):
    steps = ChecklistStepSerializer(many=True)
    upcoming = ChecklistStepSerializer(allow_null=True, help_text="The next step.")
    need = GoldNeedSerializer(allow_null=True, help_text="All the gold that is still needed.")


class ChecklistView(ProjectAPIView[Project]):
    read_roles = MANAGERS

    @extend_schema(responses=ChecklistSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """The steps from unlabelled notes to an approved download."""
        return Response(ChecklistSerializer(Checklist.among(steps_for(self.access))).data)


urlpatterns = [path("projects/<uuid:project_id>/checklist/", ChecklistView.as_view(), name="checklist")]
