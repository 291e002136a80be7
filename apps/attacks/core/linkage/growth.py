"""How the risk would change in a smaller or a larger population of the same make-up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.attacks.core.linkage.population import Integers
from apps.stats.intervals import Floats

_FACTORS = (0.1, 0.3, 1, 3, 10, 100, 1000)


def growth(people: int, hits: NDArray[np.bool_], sizes: Integers, exact: Integers) -> list[dict[str, Any]]:
    """`hits` and `sizes` are each note's group under the attack; `exact` is each patient's, were all guesses right."""
    found = []
    for size in sorted({max(round(people * factor), 1) for factor in _FACTORS}):
        chance = _chances(sizes[hits], people, size).sum() / len(hits)
        unique = _alone(exact, people, size).mean()
        found.append({"people": size, "projected": size > people, "chance": float(chance), "unique": float(unique)})
    return found


def _chances(sizes: Integers, people: int, size: int) -> Floats:
    """The expected 1 / group size. Shrinking keeps each other person by chance, and growing adds people at random."""
    from scipy.special import hyp1f1

    if size > people:
        return np.asarray(hyp1f1(1, sizes + 1, -_newcomers(sizes, people, size)) / sizes, dtype=np.float64)
    if not (kept := _kept(people, size)):
        return np.ones(len(sizes))
    chances: Floats = ((1 - (1 - kept) ** sizes) / (sizes * kept)).astype(np.float64)
    return chances


def _alone(sizes: Integers, people: int, size: int) -> Floats:
    if size > people:
        return np.where(sizes == 1, np.exp(-_newcomers(sizes, people, size)), 0.0)
    return ((1 - _kept(people, size)) ** (sizes - 1)).astype(np.float64)


def _kept(people: int, size: int) -> float:
    return (size - 1) / (people - 1) if people > 1 else 1.0


def _newcomers(sizes: Integers, people: int, size: int) -> Floats:
    # Counting the patient would overstate the group's share, and leaving them out would keep the unique so for ever.
    return (size - people) * (sizes - 0.5) / people
