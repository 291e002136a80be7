"""Figures as pages show them. Rounding never turns a small risk into none, or a near miss into a perfect score."""

from datetime import timedelta

from django import template

register = template.Library()

NOT_COMPUTABLE = "not computable"


@register.filter
def percent(share: float | None, places: int = 1) -> str:
    if not isinstance(share, int | float):
        return NOT_COMPUTABLE
    step = 10**-places
    if 0 < share * 100 < step:
        return f"<{step:.{places}f}%"
    if 100 - step < share * 100 < 100:
        return f">{100 - step:.{places}f}%"
    return f"{share * 100:.{places}f}%"


@register.filter(name="confidence")
def confidence_in_words(level: float) -> str:
    """`95%`, `99.83%`"""
    return f"{level * 100:.{4 if level < 0.9999 else 7}g}%"


@register.filter
def ratio(value: float | None) -> str:
    """A score such as F1, to three places."""
    if not isinstance(value, int | float):
        return NOT_COMPUTABLE
    return f"{min(value, 0.999) if value < 1 else value:.3f}"


@register.filter
def duration(length: timedelta | float | None) -> str:
    if not isinstance(length, timedelta | int | float):
        return ""
    seconds = round(length.total_seconds() if isinstance(length, timedelta) else length)
    if seconds < 60:
        return f"{seconds} s"
    if seconds < 3600:
        return f"{seconds // 60} min {seconds % 60} s"
    return f"{seconds // 3600} h {seconds % 3600 // 60} min"


@register.filter
def counted(number: int, noun: str) -> str:
    """`1 note`, `1,200 notes`. An irregular plural follows a comma: `"corpus,corpora"`."""
    one, _, many = noun.partition(",")
    return f"{number:,} {one if number == 1 else many or one + 's'}"
