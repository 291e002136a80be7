"""Whether something happens to more synthetic notes than held-out ones."""

from apps.comparison.core.estimates import Mask

_LEVEL = 0.01


def is_in_excess(synthetic: Mask, holdout: Mask | None = None) -> bool:
    """At all, where no held-out note does it, and otherwise by Fisher's exact test at 1%."""
    from scipy.stats import hypergeom

    if holdout is None or not holdout.any():
        return bool(synthetic.any())
    hits, notes = int(synthetic.sum()), len(synthetic) + len(holdout)
    return bool(hypergeom.sf(hits - 1, notes, hits + int(holdout.sum()), len(synthetic)) < _LEVEL)
