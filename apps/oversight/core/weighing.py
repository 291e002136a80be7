"""Which of several results stands for a measure. A bad one is never buried under a later good one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from apps.oversight.core.dossier import Item, Link, State

_BY_TRUST = (State.MEASURED, State.BIASED, State.STALE, State.RUNNING, State.OTHER_DATA, State.MISSING)
_OF_THIS_DATA = _BY_TRUST[:4]


@dataclass(frozen=True, slots=True)
class Result:
    """`proven` is the harm that it shows even where its figure cannot be trusted: what was found stays found.

    Where any result `decides`, such as an audit sample, no other can make the evidence look better.
    """

    item: Item
    proven: float | None = None
    decides: bool = False


def state_of(staleness: Sequence[str], biases: Sequence[str]) -> State:
    return State.STALE if staleness else State.BIASED if biases else State.MEASURED


def weigh(results: Sequence[Result]) -> Item:
    """The worst of the most trusted results, unless a less trusted one proves it too good. The others are listed."""
    pool = [one for one in results if one.decides] or results
    state = min((one.item.state for one in pool), key=_BY_TRUST.index)
    first = max((one for one in pool if one.item.state == state), key=lambda one: _harm(one.item))
    against = [one for one in results if one is not first and _contradicts(one, first.item)]
    chosen = max(against, key=lambda one: _harm(one.item), default=first)
    item, others = chosen.item, [one.item for one in results if one is not chosen and one.item.link]
    cautions = list(item.cautions)
    if against:
        item = replace(item, state=max(item.state, state, key=_BY_TRUST.index))
        cautions.append("Another result looks better. This one stands, since what it found is still in these notes.")
    worse = [one for one in others if one.value is not None and _is_worse(one, item)]
    if worst := max(worse, key=_harm, default=None):
        cautions.append(f"Another result was worse ({worst.state.caption.lower()}). {worst.basis} {worst.sentence}")
    if item.figure is None:
        item = _with_figure(item, others)
    listed = tuple(Link(f"{one.state.caption}. {one.basis} {one.sentence}", one.link) for one in others)
    unsettled = any(one.item.unsettled for one in results if one.item.state == item.state)
    return replace(item, cautions=tuple(dict.fromkeys(cautions)), others=listed, unsettled=unsettled)


def _with_figure(item: Item, others: Sequence[Item]) -> Item:
    """A result with no figure, such as one under way, shows the worst that is known: that can still fail a limit."""
    known = [one for one in others if one.state in _OF_THIS_DATA and one.figure is not None]
    if (worst := max(known, key=_harm, default=None)) is None:
        return item
    state = State.BIASED if item.state == State.MEASURED else item.state
    return replace(item, state=state, value=worst.value, lower=worst.lower, upper=worst.upper)


def _signed(item: Item, figure: float | None) -> float:
    return float("-inf") if figure is None else -figure if item.measure.higher_is_better else figure


def _harm(item: Item) -> tuple[bool, float]:
    return item.adverse, _signed(item, item.figure)


def _is_worse(one: Item, than: Item) -> bool:
    return (one.adverse, _signed(one, one.value)) > (than.adverse, _signed(than, than.value))


def _contradicts(result: Result, first: Item) -> bool:
    item = result.item
    if item.adverse != first.adverse:
        return item.adverse
    if item.state not in _OF_THIS_DATA:
        return False
    shown = item.figure if item.state == first.state == State.MEASURED else result.proven
    return first.figure is not None and _signed(item, shown) > _signed(first, first.figure)
