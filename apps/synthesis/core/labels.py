"""How common each label is. Synthetic notes show this, so it is noised and paid for like the rest."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from apps.synthesis.core.accounting import Mechanism
from apps.synthesis.core.cohort import Cohort, Labels, Patient
from apps.synthesis.core.noise import Floats, noised
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.workspace import Workspace

MECHANISM = Mechanism("labels", "A noisy count of each label value, and of how many values a note has.")
SHARE = 0.04
_MOST_AT_ONCE = 8
# For the values, the number of values in a note, and whether they came as a list. The squares add up to 1.
_SCALES = np.sqrt([[0.5], [0.2], [0.3]])
_LIST_DEVIATIONS = 4.5


def label_sums(patients: Iterable[Patient], values: int) -> Floats:
    """One patient moves these by at most 1, in Euclidean length."""
    sums = np.zeros((3, values))
    for patient in patients:
        own = np.zeros_like(sums)
        labelled = [record for record in patient if record.labels]
        for record in labelled:
            own[0, list(record.labels)] += 1 / len(record.labels)
            own[1, min(len(record.labels), _MOST_AT_ONCE) - 1] += 1
            own[2, 0] += record.has_list
        sums += own / max(len(labelled), 1)
    return np.asarray(sums * _SCALES)


def learn_labels(plan: Plan, cohort: Cohort, work: Workspace) -> dict[str, Part]:
    if not plan.label_field:
        return {}
    return {"labels": work.once("labels", partial(_count, cohort, len(plan.label_values)))}


def _count(cohort: Cohort, values: int, mechanism: Mechanism) -> Part:
    counts, sizes, lists = noised(label_sums(cohort.patients, values), mechanism.noise)
    # Even the field's shape is decided from a noisy count: one note with a list would otherwise show in every output.
    has_lists = bool(lists[0] > _LIST_DEVIATIONS * mechanism.noise)
    sizes = np.where(sizes > 2 * mechanism.noise, sizes, 0)[: _MOST_AT_ONCE if has_lists else 1]
    # A count that noise has sunk may still be a real label's, so each keeps what the noise could hide.
    counts = np.maximum(counts, mechanism.noise / 2) / _SCALES[0]
    return Part({"counts": counts, "sizes": sizes if sizes.any() else np.ones(1)}, {"has_lists": has_lists})


def check_labels(part: Part, values: int) -> None:
    """Raises `ValueError` for a stored part that no counting gives."""
    counts, sizes = part.counts("counts", (values,)), part.counts("sizes", (part.arrays["sizes"].size,))
    if not sizes.any() or (len(sizes) > 1 and not counts.any()) or not isinstance(part.facts["has_lists"], bool):
        raise ValueError("no labels can be drawn")


def draw_labels(part: Part, count: int, rng: np.random.Generator) -> list[Labels]:
    shares, sizes = (part.arrays[name] / part.arrays[name].sum() for name in ("counts", "sizes"))
    # Systematic sampling keeps even a few notes in proportion.
    points = (np.arange(count) + rng.random()) / count
    firsts = rng.permutation(np.minimum(np.searchsorted(np.cumsum(shares), points), len(shares) - 1))
    drawn = []
    for first, more in zip(firsts, rng.choice(len(sizes), count, p=sizes), strict=True):
        others = np.where(np.arange(len(shares)) == first, 0, shares)
        more = min(more, np.count_nonzero(others))
        rest = rng.choice(len(shares), more, replace=False, p=others / others.sum()) if more else np.empty(0, int)
        drawn.append(tuple(sorted(int(place) for place in (first, *rest))))
    return drawn
