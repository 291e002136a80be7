from typing import Any

from django.http import FileResponse
from django.urls import path
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request

from apps.audit.models import Entry
from apps.exports.api import A_FILE, DownloadView
from apps.oversight.trail_files import FORMATS, send_trail
from apps.projects.access import OVERSEERS
from apps.projects.api import TRAIL_FILTERS
from apps.projects.api_base import ProjectAPIView


class TrailFile(DownloadView, ProjectAPIView[Entry]):
    read_roles = OVERSEERS
    schema = AutoSchema()

    @extend_schema(
        parameters=[OpenApiParameter("to", str, enum=FORMATS, default="jsonl"), *TRAIL_FILTERS], responses=A_FILE
    )
    def get(self, request: Request, **_: Any) -> FileResponse:
        """The audit trail as a file, oldest first. `clinsynth audit verify --file` checks the JSONL."""
        return send_trail(self.access, request.query_params)


routes = [path("audit/export/", TrailFile.as_view(), name="audit-file")]
