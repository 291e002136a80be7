"""Addresses that are followed from outside the site."""

from django.conf import settings
from django.http import HttpRequest


def site_link(request: HttpRequest, path: str) -> str:
    """Under the site's own address where that is set, since the request may have come by another name."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)
