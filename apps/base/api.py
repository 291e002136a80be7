"""What the API's views share."""

from typing import Any

from django.http import Http404
from rest_framework.exceptions import NotFound
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response
from rest_framework.views import exception_handler

from apps.base.core.errors import ClinSynthError


class Pagination(PageNumberPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500


def explain_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ClinSynthError):
        remedies = {"remedies": [one._asdict() for one in error.remedies]} if error.remedies else {}
        return Response({"detail": str(error), **remedies}, status=400)
    # One wording for what does not exist and for what is not yours.
    return exception_handler(NotFound() if isinstance(error, Http404) else error, context)
