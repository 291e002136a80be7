"""Rates with their intervals, as the attacks' tables show them."""

from collections.abc import Callable
from functools import partial

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.attacks.verdicts import Figures
from apps.base.templatetags.figures import percent, ratio

register = template.Library()


@register.filter
def share(rate: Figures, places: int = 1) -> SafeString:
    return _over_interval(rate, partial(percent, places=places))


@register.filter
def auc(rate: Figures) -> SafeString:
    return _over_interval(rate, ratio)


def _over_interval(rate: Figures, shown: Callable[[float | None], str]) -> SafeString:
    if rate["value"] is None:
        return format_html('<span class="muted">{}</span>', shown(None))
    interval = f"{shown(rate['low'])} to {shown(rate['high'])}" if rate["high"] is not None else ""
    return format_html('{} <small class="range">{}</small>', shown(rate["value"]), interval)
