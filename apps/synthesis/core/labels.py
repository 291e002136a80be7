"""How common each label is. Synthetic notes show this, so it is noised and paid for like the rest."""

import math
from collections.abc import Iterable

import numpy as np

from apps.synthesis.core.accounting import Mechanism
from apps.synthesis.core.cohort import Cohort, Labels, Patient
from apps.synthesis.core.noise import Floats, noised
from apps.synthesis.core.parts import Part

MECHANISM = Mechanism("labels", "A noisy count of each label value, and of how many values a note has.")
SHARE = 0.03
_MOST_AT_ONCE = 8


def label_sums(patients: Iterable[Patient], values: int, *, has_lists: bool) -> Floats:
    """A row for the values and a row for the sizes of lists. One patient moves it by at most 1, in Euclidean length."""
    sums = np.zeros((2, values))
    for patient in patients:
        own = np.zeros_like(sums)
        labelled = [record.labels for record in patient if record.labels]
        for labels in labelled:
            own[0, list(labels)] += 1 / len(labels)
            own[1, min(len(labels), _MOST_AT_ONCE) - 1] += has_lists
        sums += own / (max(len(labelled), 1) * math.sqrt(1 + has_lists))
    return sums


def count_labels(cohort: Cohort, values: int, mechanism: Mechanism) -> Part:
    counts, sizes = noised(label_sums(cohort.patients, values, has_lists=cohort.has_lists), mechanism.noise)
    sizes = sizes[: _MOST_AT_ONCE if cohort.has_lists else 1]
    sizes[sizes < 2 * mechanism.noise] = 0
    # A count that noise has sunk may still be a real label's, so each keeps what the noise could hide.
    arrays = {"counts": np.maximum(counts, mechanism.noise / 2), "sizes": sizes if sizes.any() else np.ones(1)}
    return Part(arrays, {"has_lists": cohort.has_lists})


def draw_labels(part: Part, count: int, rng: np.random.Generator) -> list[Labels]:
    shares, sizes = (part.arrays[name] / part.arrays[name].sum() for name in ("counts", "sizes"))
    # Systematic sampling keeps even a few notes in proportion.
    points = (np.arange(count) + rng.random()) / count
    firsts = rng.permutation(np.minimum(np.searchsorted(np.cumsum(shares), points), len(shares) - 1))
    drawn = []
    for first, more in zip(firsts, rng.choice(len(sizes), count, p=sizes), strict=True):
        others = np.where(np.arange(len(shares)) == first, 0, shares)
        more = min(more, np.count_nonzero(others))
        rest = rng.choice(len(shares), more, replace=False, p=others / others.sum()) if more else []
        drawn.append(tuple(sorted(int(place) for place in (first, *rest))))
    return drawn
