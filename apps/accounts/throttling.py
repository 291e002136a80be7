"""How django-axes counts failed sign-ins, and what a locked-out person sees."""

import math
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from apps.accounts.models import canonical_username


def attempted_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Every spelling of a user name counts against the one account that it opens."""
    return canonical_username((credentials or {}).get("username") or request.POST.get("username", ""))


def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    seconds = math.ceil(settings.AXES_COOLOFF_TIME.total_seconds())
    reason = f"Too many failed sign-ins for this account. Try again in {math.ceil(seconds / 60)} minutes."
    if request.path.startswith("/api/"):
        response: HttpResponse = JsonResponse({"detail": reason}, status=429)
    else:
        response = render(request, "refused.html", {"reason": reason}, status=429)
    response["Retry-After"] = seconds
    return response
