"""A dossier's figures in words, for the pages and the report."""

from apps.base.templatetags.figures import percent, ratio
from apps.budget.core.costs import as_left, as_spent
from apps.oversight.core.dossier import Item, State, Unit


def number_of(item: Item, number: float | None) -> str:
    if number is None:
        return ""
    if item.measure.unit == Unit.EPSILON:
        return f"ε = {(as_left if item.measure.higher_is_better else as_spent)(number)}"
    return ratio(number) if item.measure.unit == Unit.SCORE else percent(number, 3 if item.key == "linkage" else 2)


def value_of(item: Item) -> str:
    return number_of(item, item.value) or ("None" if item.adverse and item.key == "epsilon" else "")


def bounds_of(item: Item) -> str:
    lower, upper = number_of(item, item.lower), number_of(item, item.upper)
    if item.value == item.upper == 1 and not lower:
        return ""
    if lower and upper:
        return f"{lower} to {upper}"
    return f"at most {upper}" if upper else f"at least {lower}" if lower else ""


def held_against_policy(item: Item) -> str:
    is_better = item.measure.higher_is_better
    is_bound = (item.lower if is_better else item.upper) is not None
    return ("≥ " if is_better else "≤ ") * is_bound + (number_of(item, item.figure) or "No figure")


def state_of(item: Item) -> str:
    """Harm comes first, since it counts in any state."""
    if not item.adverse:
        return item.state.caption
    return "Harm found" if item.state == State.MEASURED else f"Harm found; {item.state.caption.lower()}"


def is_doubtful(item: Item) -> bool:
    return item.state not in (State.MEASURED, State.NOT_APPLICABLE)
