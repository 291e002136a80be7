from collections.abc import Mapping
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.corpora.core.notes import Span
from apps.releases.core.cohort import Exclusion

register = template.Library()

_CONTEXT = 60


@register.simple_tag
def in_context(text: str, span: Span) -> SafeString:
    start, end = max(span.start - _CONTEXT, 0), span.end + _CONTEXT
    before, after = "…" * bool(start) + text[start : span.start], text[span.end : end] + "…" * (end < len(text))
    return format_html('{}<strong class="hit">{}</strong>{}', before, text[span.start : span.end], after)


@register.filter
def exclusions(counts: dict[str, int]) -> list[tuple[str, int]]:
    return [(reason.caption, counts[reason]) for reason in Exclusion if reason in counts]


@register.filter
def pairs(fields: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """In a template, `fields.items` would find a field that is called "items"."""
    return list(fields.items())
