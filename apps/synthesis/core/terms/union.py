"""Private set union by the weighted Gaussian mechanism (Gopi et al., 2020): the words that enough patients share."""

import heapq
import math
from collections import defaultdict
from collections.abc import Container, Iterable

import numpy as np
from scipy.special import ndtri

from apps.synthesis.core.accounting import Mechanism
from apps.synthesis.core.cohort import Patient
from apps.synthesis.core.noise import noised
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.terms.words import score_words


def union_mechanism(plan: Plan) -> Mechanism:
    description = f"Private set union finds unlisted words, at most {plan.settings['patient_terms']} from a patient."
    return Mechanism("vocabulary", description, delta=plan.delta / 2)


def word_sums(patients: Iterable[Patient], known: Container[str], plan: Plan) -> dict[str, float]:
    """Of the words that are not `known`. One patient moves these by at most 1, in Euclidean length."""
    sums: defaultdict[str, float] = defaultdict(float)
    for patient in patients:
        scores: defaultdict[str, float] = defaultdict(float)
        for record in patient:
            for word, score in score_words(record.text, plan.language).items():
                if word not in known:
                    scores[word] += score
        best = heapq.nlargest(plan.settings["patient_terms"], scores, scores.__getitem__)
        length = math.hypot(*(scores[word] for word in best))
        for word in best:
            sums[word] += scores[word] / length
    return sums


def threshold(mechanism: Mechanism, most_words: int) -> float:
    """The words that one patient alone has, each of weight at most 1, all stay below this but for the chance δ."""
    return 1 - mechanism.noise * float(ndtri(mechanism.delta / most_words)) if mechanism.noise else 0.0


def find_words(patients: Iterable[Patient], known: Container[str], plan: Plan, mechanism: Mechanism) -> Part:
    sums = word_sums(patients, known, plan)
    counts = noised(np.array(list(sums.values())), mechanism.noise)
    least = threshold(mechanism, plan.settings["patient_terms"])
    # Sorted, since the order in which words were met would tell of the notes.
    return Part(facts={"words": sorted(word for word, count in zip(sums, counts, strict=True) if count > least)})
