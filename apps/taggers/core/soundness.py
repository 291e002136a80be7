"""What must hold of a stored leak curve. A checksum shows damage, but anyone who edits a model can make a new one."""

from collections import Counter

from apps.base.core.shapes import require_shape
from apps.taggers.core.budget import LeakCurve, Tally


def check_curve(curve: LeakCurve) -> None:
    """Raises `ValueError` for figures that no measurement gives."""
    require_shape(curve)
    shares = [(one.threshold, one.leak_rate, one.upper_bound, one.over_scrub_rate or 0) for one in curve.points]
    if not shares or not all(0 <= share <= 1 for own in shares for share in own):
        raise ValueError("a leak curve has no points, or a share that is none")
    if curve.gold_spans < 1 or not all(0 <= one.leaks <= curve.gold_spans for one in curve.points):
        raise ValueError("a leak curve has more leaks than spans")
    if curve.tally:
        _check_tally(curve.tally)


def _check_tally(tally: Tally) -> None:
    gold = Counter({(at, label): count for at, counts in enumerate(tally.gold) for label, count in counts.items()})
    missed = Counter((miss.cluster, miss.label, place) for miss in tally.misses for place in miss.places)
    if min(gold.values(), default=0) < 0 or any(count > gold[at, label] for (at, label, _), count in missed.items()):
        raise ValueError("a leak curve has misses that its gold has not")
