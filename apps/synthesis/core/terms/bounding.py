"""The bound on a patient: one vector, of Euclidean length at most 1, that depends on no other patient."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from apps.synthesis.core.cohort import Patient
from apps.synthesis.core.noise import Floats
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.terms.words import score_words


@dataclass(frozen=True, slots=True)
class Offer:
    """What one patient could add to a histogram. No cell comes twice."""

    cells: NDArray[np.intp]
    scores: Floats

    @classmethod
    def of(cls, scores: Mapping[int, float]) -> "Offer":
        return cls(np.fromiter(scores, np.intp, len(scores)), np.fromiter(scores.values(), float, len(scores)))


def rows_of(plan: Plan) -> int:
    """A histogram has a row for each label value, or one row where there is no label."""
    return len(plan.label_values) or 1


def term_offer(patient: Patient, places: Mapping[str, int], plan: Plan) -> Offer:
    """All of a patient's notes, under all of their labels."""
    scores: defaultdict[int, float] = defaultdict(float)
    for record in patient:
        for word, score in score_words(record.text, plan.language).items():
            if word in places:
                for row in record.labels if plan.label_field else (0,):
                    scores[row * len(places) + places[word]] += score
    return Offer.of(scores)


def bounded_sum(offers: Iterable[Offer], emphasis: Floats, most: int) -> Floats:
    """Each patient gives their `most` best cells. `emphasis` weights each cell, and must be public or paid for."""
    sums, weights = np.zeros(emphasis.size), emphasis.ravel()
    for offer in offers:
        scores = offer.scores * weights[offer.cells]
        best = np.argsort(-scores, kind="stable")[:most]
        if length := np.linalg.norm(scores[best]):
            sums[offer.cells[best]] += scores[best] / length
    return sums.reshape(emphasis.shape)
