from collections.abc import Mapping

from django import template

from apps.base.templatetags.figures import NOT_COMPUTABLE
from apps.corpora.models import Label
from apps.readers.core.crossed import Estimate
from apps.readers.judging import sentences

register = template.Library()


@register.filter
def p_value(value: float | None) -> str:
    """Two significant figures, so that a p can be told from a corrected level beside it."""
    if value is None:
        return "–"
    return f"{value:.2g}" if value >= 0.0001 else "<0.0001"


@register.filter
def or_dash(shown: str) -> str:
    """For a dense table, whose caption says why a figure can be missing."""
    return "–" if shown == NOT_COMPUTABLE else shown


@register.filter
def label(labels: Mapping[str, Label], kind: str) -> Label | None:
    return labels.get(kind)


@register.filter
def interval(estimate: Estimate, places: int | None = None) -> str:
    return sentences.interval(estimate, places=places)
