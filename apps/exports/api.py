"""What the API's downloads share."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework.renderers import JSONRenderer

from apps.projects.access import MANAGERS, Roles

A_FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}

UNDER_APPROVAL = OpenApiParameter(
    "approval",
    OpenApiTypes.UUID,
    description="In a project that has had a privacy officer: the approved request that this leaves under. It may be "
    "left out if there is only one.",
)


class GatedSchema(AutoSchema):
    """For a view whose answer may need an approval."""

    def get_override_parameters(self) -> list[Any]:
        return [*super().get_override_parameters(), UNDER_APPROVAL]


class DownloadView:
    """Mix into a view that answers with `send`'s file: for managers, whatever their client says that it accepts."""

    read_roles: Roles = MANAGERS
    schema: Any = GatedSchema()

    def perform_content_negotiation(self, request: Any, force: bool = False) -> Any:
        return JSONRenderer(), JSONRenderer.media_type
