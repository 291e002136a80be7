import re
from functools import cache
from pathlib import Path
from typing import Any

from django import template
from django.conf import settings
from django.contrib.staticfiles import finders
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()


@register.simple_tag(takes_context=True)
def nav_link(context: template.RequestContext, title: str, name: str) -> SafeString:
    """A link in the project's menu, marked as current on the pages whose addresses lie under its own."""
    request: Any = context.request
    project = request.access.project
    url = reverse(name, args=[project.id])
    current = request.path == url or (url != project.get_absolute_url() and request.path.startswith(url))
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, "page" if current else "false", title)


@register.simple_tag
def is_demo() -> bool:
    return bool(settings.DEMO)


@register.simple_tag
@cache
def plotly_map_style_id() -> str:
    """Plotly inlines the style of its maps, which the content policy refuses, unless an element already has its id."""
    bundle = Path(finders.find("plotly/plotly.min.js") or "").read_bytes()
    style = bundle.find(b".maplibregl-map{")
    found = re.search(rb'getElementById\("(\w+)"\)', bundle[max(style - 300, 0) : max(style, 0)])
    return found[1].decode() if found else "no-map-style"
