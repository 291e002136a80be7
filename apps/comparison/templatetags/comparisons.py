import json
from collections.abc import Mapping
from typing import Any

from django import template
from django.utils.http import urlencode

from apps.comparison.core.figures import written
from apps.comparison.core.results import Cell, Figure, Table

register = template.Library()

_SHARES = frozenset({"Accuracy", "Low", "High", "Trained on synthetic", "Trained on real, matched"})


@register.filter
def as_json(chart: Mapping[str, Any]) -> str:
    """For an attribute, since htmx drops the scripts of what it swaps in."""
    return json.dumps(chart, separators=(",", ":"))


@register.filter
def value_of(figure: Figure, part: str = "value") -> str:
    """Its `value` or `ceiling`, or the two ends of its `interval` or `ceiling_interval`."""
    own = getattr(figure, part)
    return (
        ""
        if own is None
        else " to ".join(written(one, figure.unit) for one in (own if isinstance(own, tuple) else [own]))
    )


@register.filter
def shown_rows(table: Table) -> list[list[tuple[str, bool]]]:
    """Each cell as text, and whether it is a number."""
    return [
        [(_text(cell, column), not isinstance(cell, str)) for cell, column in zip(row, table.columns, strict=True)]
        for row in table.rows
    ]


@register.filter
def shown_heads(table: Table) -> list[tuple[str, bool]]:
    return [(name, not any(isinstance(row[at], str) for row in table.rows)) for at, name in enumerate(table.columns)]


@register.simple_tag(takes_context=True)
def moved(context: template.Context, **changes: Any) -> str:
    """A query for the same place on the page, but for these changes."""
    return f"?{urlencode({**context['place'], **changes})}"


def _text(cell: Cell, column: str) -> str:
    if isinstance(cell, float):
        if column in _SHARES:
            return written(cell, "share")
        return f"{cell:.2e}" if 0 < cell < 0.001 else f"{cell:,.1f}" if cell >= 10 else f"{cell:.3f}"
    return "–" if cell is None else cell if isinstance(cell, str) else f"{cell:,}"
