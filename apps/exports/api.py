"""What the API's downloads share."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from rest_framework.renderers import JSONRenderer

from apps.projects.access import MANAGERS, Roles

A_FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}


class DownloadView:
    """Mix into a view that answers with `send`'s file: for managers, whatever their client says that it accepts."""

    read_roles: Roles = MANAGERS

    def perform_content_negotiation(self, request: Any, force: bool = False) -> Any:
        return JSONRenderer(), JSONRenderer.media_type
