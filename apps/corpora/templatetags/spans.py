"""A note's text as HTML, with its spans marked."""

from collections.abc import Mapping, Sequence

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from apps.corpora.core.folding import matches
from apps.corpora.core.notes import Span
from apps.corpora.core.segments import Segment, segments
from apps.corpora.models import Label

register = template.Library()

_HIT = ""  # The label of a search hit. No real label is empty.
EXCERPT_LENGTH = 240


@register.simple_tag
def marked(text: str, spans: Sequence[Span] | None, labels: Mapping[str, Label], query: str = "") -> SafeString:
    return _render(text, [*(spans or ()), *_hits(text, query)], labels, 0, len(text))


@register.simple_tag
def excerpt(text: str, spans: Sequence[Span] | None, labels: Mapping[str, Label], query: str, label: str) -> SafeString:
    """The part around the first search hit or else the first span of `label`, or else the beginning."""
    hits = _hits(text, query)
    focus = hits or [span for span in spans or () if span.label == label]
    start = max(0, focus[0].start - EXCERPT_LENGTH // 3) if focus else 0
    end = min(len(text), start + EXCERPT_LENGTH)
    body = _render(text, [*(spans or ()), *hits], labels, start, end)
    return format_html("{}{}{}", "…" if start else "", body, "…" if end < len(text) else "")


@register.simple_tag
def label_chip(name: str, labels: Mapping[str, Label]) -> SafeString:
    title, colour = _look(name, labels)
    return format_html('<span class="chip hue-{}" title="{}">{}</span>', colour, name, title)


def _hits(text: str, query: str) -> list[Span]:
    return [Span(start, end, _HIT) for start, end in matches(text, query)]


def _look(name: str, labels: Mapping[str, Label]) -> tuple[str, str]:
    label = labels.get(name)
    return (label.title, label.colour) if label else (name, "grey")


def _render(text: str, spans: Sequence[Span], labels: Mapping[str, Label], start: int, end: int) -> SafeString:
    return mark_safe("".join(_segment(text, segment, labels) for segment in segments(start, end, spans)))


def _segment(text: str, segment: Segment, labels: Mapping[str, Label]) -> str:
    # An HTML parser turns a bare carriage return into a line feed, but leaves its character reference alone.
    html = mark_safe(escape(text[segment.start : segment.end]).replace("\r", "&#13;"))
    spans = [span for span in segment.spans if span.label != _HIT]
    if len(spans) < len(segment.spans):
        html = format_html('<strong class="hit">{}</strong>', html)
    if not spans:
        return html
    return format_html(
        '<mark class="span hue-{}{}" title="{}" data-label="{}">{}</mark>',
        _look(spans[0].label, labels)[1],
        " overlap" if len(spans) > 1 else "",
        ", ".join(_look(span.label, labels)[0] for span in spans),
        ", ".join(_look(span.label, labels)[0] for span in spans if span.end == segment.end),
        html,
    )
