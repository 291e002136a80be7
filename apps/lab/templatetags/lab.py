"""Figures with their uncertainty, as the lab's tables show them."""

from collections.abc import Mapping
from typing import Any

from django import template
from django.utils.html import format_html, json_script
from django.utils.safestring import SafeString

from apps.base.templatetags.figures import NOT_COMPUTABLE, duration, percent, ratio
from apps.lab.core.comparison import Difference

register = template.Library()


def _over(figure: str, below: str) -> SafeString:
    return format_html('{} <small class="range">{}</small>', figure, below)


@register.filter
def scored(row: Mapping[str, Any] | None, name: str) -> SafeString:
    """A score over its interval."""
    value, interval = (row[name], row[f"{name}_interval"]) if row else (None, None)
    return _over(ratio(value), f"{ratio(interval[0])} to {ratio(interval[1])}" if interval else "")


@register.filter
def leaking(row: Mapping[str, Any]) -> SafeString:
    bound = row["leak_upper_bound"]
    return _over(percent(row["leak_rate"], 2), f"at most {percent(bound, 2)}" if bound else "")


@register.filter
def gap(one: Difference) -> SafeString:
    def signed(value: float) -> str:
        return (f"{value:+.3f}" if one.is_score else f"{value * 100:+.2f}").replace("-", "−")

    figure = NOT_COMPUTABLE if one.difference is None else signed(one.difference) + ("" if one.is_score else " points")
    return _over(figure, " to ".join(map(signed, one.interval or ())))


@register.filter
def p_value(p: float | None) -> str:
    return NOT_COMPUTABLE if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


@register.filter
def seconds(length: float | None) -> str:
    return "None" if length is None else f"{length:.2f} s" if length < 10 else duration(length)


@register.simple_tag
def chart(figure: Mapping[str, Any], name: str, caption: str) -> SafeString:
    return format_html(
        '{}<div class="chart fitted" data-chart="{}" role="img" aria-label="{}. Its numbers are in the table."></div>',
        json_script(figure, f"chart-{name}"),
        f"chart-{name}",
        caption,
    )
