from django import template

from apps.oversight.core.dossier import Item, Link, State
from apps.oversight.core.report.drawing import draw
from apps.oversight.evidence import wording
from apps.projects.access import Access
from apps.projects.models import Role

register = template.Library()
register.filter("shown", wording.value_of)
register.filter("bounds", wording.bounds_of)
register.filter("held", wording.held_against_policy)
register.filter("state", wording.state_of)
register.filter("is_doubtful", wording.is_doubtful)
register.filter("drawn", draw)


@register.filter
def tone(item: Item) -> str:
    """Never that of success: that something was measured says nothing of whether it is good enough."""
    if item.adverse:
        return "error"
    return {State.MEASURED: "info", State.NOT_APPLICABLE: ""}.get(item.state, "warning")


@register.filter
def may_take(access: Access, action: Link) -> bool:
    return access.holds([Role(action.role)])
