from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from apps.base.core.errors import ClinSynthError

View = Callable[[HttpRequest], HttpResponse]


def never_stored(get_response: View) -> View:
    """Keep notes out of the caches of browsers and proxies."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return middleware


class ExplainErrors(MiddlewareMixin):
    """Show a refusal that no form caught as a page with its reason."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, ClinSynthError):
            return render(request, "refused.html", {"reason": str(exception)}, status=400)
        return None
