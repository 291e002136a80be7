"""Drawing a note's terms from the noisy histogram."""

import numpy as np

from apps.synthesis.core.cohort import Labels
from apps.synthesis.core.parts import Part

_DEVIATIONS = 2.0


class Terms:
    def __init__(self, part: Part) -> None:
        self.words: list[str] = part.facts["words"]
        counts, noise = part.arrays["counts"].astype(float), part.facts["noise"]
        self.weights = np.maximum(counts - _DEVIATIONS * noise, 0)

    def draw(self, labels: Labels, count: int, rng: np.random.Generator) -> list[str]:
        """Up to `count` different terms. There are none where nothing stood out from the noise."""
        rows = self.weights[list(labels) or [0]]
        weights = (rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-12)).sum(axis=0)
        if not (count := min(count, int(np.count_nonzero(weights)))):
            return []
        return [self.words[at] for at in rng.choice(len(weights), count, replace=False, p=weights / weights.sum())]
