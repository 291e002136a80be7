"""A private vote by real patients among generated sets of terms.

A histogram does not know which terms go together. The sets that win do, and notes are then built around them.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from apps.synthesis.core.accounting import Mechanism
from apps.synthesis.core.cohort import Patient
from apps.synthesis.core.noise import Floats, noised
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.terms.bounding import Offer, bounded_sum, rows_of
from apps.synthesis.core.terms.drawing import Terms
from apps.synthesis.core.terms.words import count_words

_CANDIDATES, _CANDIDATE_TERMS, _BALLOT = 300, 3, 5
_DEVIATIONS = 2.5

MECHANISM = Mechanism(
    "votes", f"One noisy vote among generated sets of terms. A patient backs at most {_BALLOT}, across all labels."
)


def hold_vote(patients: Iterable[Patient], parts: Mapping[str, Part], plan: Plan, mechanism: Mechanism) -> Part:
    terms, rng = Terms(parts), np.random.default_rng()
    candidates = np.full((rows_of(plan), _CANDIDATES, _CANDIDATE_TERMS), -1)
    for row, own in enumerate(candidates):
        for candidate in own:
            places = terms.places([row], _CANDIDATE_TERMS, rng)
            candidate[: len(places)] = places
    votes = noised(vote_sums(patients, candidates, terms.words, plan), mechanism.noise)
    return Part({"candidates": candidates, "votes": np.where(votes > _DEVIATIONS * mechanism.noise, votes, 0)})


def vote_sums(patients: Iterable[Patient], candidates: NDArray[np.int_], words: Sequence[str], plan: Plan) -> Floats:
    """A patient backs the sets that lie most nearly within one of their notes. -1 in a set stands for no term."""
    places = {word: place for place, word in enumerate(words)}

    def ballot(patient: Patient) -> Offer:
        matches = np.zeros(candidates.shape[:2])
        for record in patient:
            held = np.isin(candidates, [places[word] for word in count_words(record.text) if word in places])
            for row in record.labels if plan.label_field else (0,):
                matches[row] = np.maximum(matches[row], held[row].sum(axis=1) - 1)
        cells = np.flatnonzero(matches)
        return Offer(cells, matches.ravel()[cells] ** 2)

    return bounded_sum(map(ballot, patients), np.ones(candidates.shape[:2]), _BALLOT)
