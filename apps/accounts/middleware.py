import time
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.second_factor import ENROL_FIRST
from apps.accounts.signing_in import MUST_ENROL

View = TypeVar("View", bound=Callable[..., Any])

LAST_ACTIVE = "last_active"
_SECONDS_BETWEEN_WRITES = 20


def polled(view: View) -> View:
    """Mark a view that pages call by themselves, so that it does not keep an idle person signed in."""
    view.is_polled = True  # type: ignore[attr-defined]
    return view


def before_enrolment(view: View) -> View:
    """Mark a view that is open to someone who has yet to set up the second factor that the site requires."""
    view.is_before_enrolment = True  # type: ignore[attr-defined]
    return view


def _is_large(request: HttpRequest) -> bool:
    length = request.headers.get("Content-Length", "")
    return length.isdecimal() and int(length) > settings.FILE_UPLOAD_MAX_MEMORY_SIZE


class SignInRequired(LoginRequiredMiddleware):
    """Ends idle sign-ins, and turns strangers away from every view that does not opt out."""

    def process_view(self, request: HttpRequest, view_func: Any, view_args: Any, view_kwargs: Any) -> Any:
        if request.user.is_authenticated:
            now = time.time()
            idle = now - request.session.setdefault(LAST_ACTIVE, now)
            timeout = settings.IDLE_TIMEOUT.total_seconds()
            if idle > timeout:
                auth.logout(request)
                messages.info(request, "You were signed out because you had been away for a while.")
            elif idle > min(_SECONDS_BETWEEN_WRITES, timeout / 10) and not getattr(view_func, "is_polled", False):
                request.session[LAST_ACTIVE] = now
            if MUST_ENROL in request.session and not getattr(view_func, "is_before_enrolment", False):
                if request.path.startswith("/api/"):
                    return JsonResponse({"detail": ENROL_FIRST}, status=403)
                return redirect("accounts:two-factor")
        elif _is_large(request) and not getattr(view_func, "csrf_exempt", False):
            # The CSRF check would write it all to disk, and no page that strangers may open takes a file.
            return self.handle_no_permission(request, view_func)
        return super().process_view(request, view_func, view_args, view_kwargs)

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        response: HttpResponseBase
        if request.headers.get("Accept") == "application/json":
            response = JsonResponse({"detail": "Sign in again."}, status=401)
        elif page := request.headers.get("HX-Current-URL"):
            response = HttpResponseClientRedirect(redirect_to_login(urlsplit(page).path).url)
        else:
            response = super().handle_no_permission(request, view_func)
        return response
