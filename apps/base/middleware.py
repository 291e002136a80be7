from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from apps.base import faults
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
    """Show a refusal that no form caught, or a fault of the machine, as a page with its reason."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, ClinSynthError):
            context = {"reason": str(exception), "remedies": exception.remedies}
            return render(request, "refused.html", context, status=400)
        if fault := faults.explained(exception):
            status, reason = fault
            if request.path.startswith("/api/") or request.headers.get("Accept") == "application/json":
                return JsonResponse({"detail": reason}, status=status)
            # Not `render`: the page's header would ask the database who is signed in.
            return HttpResponse(render_to_string("refused.html", {"reason": reason}), status=status)
        return None
