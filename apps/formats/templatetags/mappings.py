from collections.abc import Mapping
from typing import Any

from django import template

register = template.Library()


@register.filter
def pairs(mapping: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """In a template `mapping.items` is the value under "items" if there is one, and a file's column may be named so."""
    return list(mapping.items())
