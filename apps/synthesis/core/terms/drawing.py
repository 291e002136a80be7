"""Drawing a note's terms from the noisy histogram."""

from collections.abc import Mapping

import numpy as np

from apps.base.core.shapes import require_shape
from apps.synthesis.core.cohort import Labels
from apps.synthesis.core.noise import Floats
from apps.synthesis.core.parts import Part

# A term is a label's own where it is at least this many times as common as under the other labels, on average.
_MOST_RIVALS = 6


class Terms:
    """From a generator's parts: its histogram, and any counts of labels and votes."""

    def __init__(self, parts: Mapping[str, Part]) -> None:
        histogram = parts["terms"]
        self.words: list[str] = histogram.facts["words"]
        strength = histogram.arrays["strength"].astype(float)
        weights = np.sqrt(np.where(histogram.arrays["terms"], strength - histogram.facts["threshold"] + 1, 0))
        if len(strength) > 1:
            own = _own_shares(strength, parts["labels"].arrays["counts"])
            # A word that all labels share would be drawn for some by chance, and a classifier would trust it.
            telling = weights * own**2 * (own > 0.5)
            weights = np.where(telling.any(axis=1, keepdims=True), telling, weights)
        self._weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
        self._votes = parts.get("votes")

    def draw(self, labels: Labels, count: int, rng: np.random.Generator, *, repeats: bool = False) -> list[str]:
        """Up to `count` terms. There are none where nothing stood out from the noise."""
        rows = list(labels) or [0]
        chosen = self._elected(rows[rng.integers(len(rows))], rng)[:count]
        return [self.words[place] for place in (*chosen, *self.places(rows, count - len(chosen), rng, repeats, chosen))]

    def places(
        self, rows: list[int], count: int, rng: np.random.Generator, repeats: bool = False, taken: Labels = ()
    ) -> list[int]:
        weights = self._weights[rows].sum(axis=0)
        if not repeats:
            weights[list(taken)] = 0
            count = min(count, int(np.count_nonzero(weights)))
        if not weights.any():
            return []
        return [int(place) for place in rng.choice(len(weights), count, replace=repeats, p=weights / weights.sum())]

    def _elected(self, row: int, rng: np.random.Generator) -> tuple[int, ...]:
        if self._votes is None or not (votes := self._votes.arrays["votes"][row]).any():
            return ()
        candidate = self._votes.arrays["candidates"][row, rng.choice(len(votes), p=votes / votes.sum())]
        return tuple(int(place) for place in candidate if place >= 0)


def check_terms(parts: Mapping[str, Part], rows: int) -> None:
    """Raises `ValueError` for stored parts that do not fit each other."""
    histogram, votes = parts["terms"], parts.get("votes")
    words, threshold = histogram.facts["words"], histogram.facts["threshold"]
    require_shape((words, threshold), tuple[list[str], float])
    strength, chosen = histogram.counts("strength", (rows, len(words)), -np.inf), histogram.arrays["terms"]
    if (
        chosen.shape != strength.shape
        or not np.isfinite(strength).all()
        or (strength[chosen != 0] < threshold - 1).any()
    ):
        raise ValueError("a term is weaker than the threshold")
    if votes:
        candidates = votes.arrays["candidates"]
        votes.counts("votes", (rows, candidates.shape[1]))
        if candidates.ndim != 3 or len(candidates) != rows or not (candidates < len(words)).all():
            raise ValueError("a candidate has a term that the histogram has not")


def _own_shares(strength: Floats, patients: Floats) -> Floats:
    """From 0 to 1: how much of a word's use is under each label, allowing for the labels' sizes."""
    rates = np.maximum(strength - 0.5, 0) / np.maximum(patients, 1)[:, None]
    rivals = len(rates) - 1
    elsewhere = (rates.sum(axis=0) - rates) / rivals * min(rivals, _MOST_RIVALS)
    return np.asarray(rates / np.maximum(rates + elsewhere, 1e-12))
