from django import template

from apps.annotation.access import questions_for
from apps.projects.access import Access
from apps.projects.models import Role

register = template.Library()


@register.filter
def holds(access: Access, roles: str) -> bool:
    """`access|holds:"manager adjudicator"`"""
    return access.holds([Role(role) for role in roles.split()])


@register.filter
def unanswered(access: Access) -> int:
    return questions_for(access).filter(answered_at=None).count()


@register.filter
def hours(value: float) -> str:
    """An estimate, which should not look more exact than it is."""
    if value < 1:
        return f"{max(1, round(value * 60))} min"
    return f"{value:,.1f} hours" if value < 10 else f"{value:,.0f} hours"


@register.filter
def minutes(value: float | None) -> str:
    return "not timed" if value is None else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


@register.filter
def points(difference: float) -> str:
    return f"{difference * 100:+.1f}".replace("-", "−")
