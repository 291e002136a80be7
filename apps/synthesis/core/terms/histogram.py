"""Two noisy passes over the patients: the first finds the terms that many share, the second counts them by label.

The second pass spends each patient's whole bound on terms that are known to matter, and has few enough cells that a
small count stands out from the noise. In each pass a patient adds one vector, of Euclidean length at most 1, which
depends on no other patient.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np
from scipy.special import ndtri

from apps.base.core.progress import Progress
from apps.synthesis.core.accounting import Mechanism
from apps.synthesis.core.cohort import Cohort, Patient
from apps.synthesis.core.noise import Floats, noised
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.terms.words import count_words, public_vocabulary, rarity
from apps.synthesis.core.workspace import Workspace

Cell = TypeVar("Cell", str, tuple[int, int])

_FINDING_SHARE = 0.5
# How many words of the public list may be expected to pass the threshold on noise alone. The second pass drops most.
_FALSE_TERMS = 60
_MOST_TERMS = 20_000
_COUNT_DEVIATIONS = 2.0


def shares(plan: Plan) -> dict[Mechanism, float]:
    bound = f"Each patient gives at most {plan.settings['patient_terms']} terms."
    if plan.settings["vocabulary"] == "public":
        finding = Mechanism("vocabulary", f"A noisy count of every word in a public list. {bound}")
    else:
        # The chance that a word shows which only one patient has.
        finding = Mechanism("vocabulary", f"Private set union (Gopi et al., 2020). {bound}", delta=plan.delta / 2)
    counting = Mechanism("terms", f"A noisy histogram of the terms found, by label. {bound[:-1]}, across all labels.")
    return {finding: _FINDING_SHARE, counting: 1 - _FINDING_SHARE}


def learn(plan: Plan, cohort: Cohort, work: Workspace, progress: Progress) -> Part:
    def patients(step: str) -> Iterator[Patient]:
        for done, patient in enumerate(cohort.patients):
            progress(step, done, len(cohort.patients))
            yield patient

    found = work.once("vocabulary", lambda each: _find(patients("Finding terms"), cohort.public_texts, plan, each))
    return work.once("terms", lambda each: _count(patients("Counting terms"), found.facts["words"], plan, each))


def word_sums(patients: Iterable[Patient], plan: Plan, is_allowed: Callable[[str], bool]) -> dict[str, float]:
    sums: defaultdict[str, float] = defaultdict(float)
    for patient in patients:
        counts: Counter[str] = Counter()
        for record in patient:
            counts.update(count_words(record.text))
        scores = {word: _score(word, count, plan) for word, count in counts.items() if is_allowed(word)}
        for word, weight in _bounded(scores, plan).items():
            sums[word] += weight
    return sums


def term_sums(patients: Iterable[Patient], words: Sequence[str], plan: Plan) -> Floats:
    """A row for each label value, or one row where there is no label."""
    places = {word: place for place, word in enumerate(words)}
    sums = np.zeros((len(plan.label_values) or 1, len(words)))
    for patient in patients:
        counts: Counter[tuple[int, int]] = Counter()
        for record in patient:
            own = [(places[word], count) for word, count in count_words(record.text).items() if word in places]
            for row in record.labels if plan.label_field else (0,):
                counts.update({(row, place): count for place, count in own})
        scores = {cell: _score(words[cell[1]], count, plan) for cell, count in counts.items()}
        for cell, weight in _bounded(scores, plan).items():
            sums[cell] += weight
    return sums


def union_threshold(mechanism: Mechanism, most_terms: int) -> float:
    """A patient's own words, at most `most_terms` of weight at most 1, all stay below this but for the chance δ."""
    return 1 - mechanism.noise * float(ndtri(mechanism.delta / most_terms)) if mechanism.noise else 0.0


def _find(patients: Iterable[Patient], public_texts: Sequence[str], plan: Plan, mechanism: Mechanism) -> Part:
    if plan.settings["vocabulary"] == "public":
        words = public_vocabulary(plan.language, public_texts)
        sums = word_sums(patients, plan, set(words).__contains__)
        threshold = -mechanism.noise * float(ndtri(_FALSE_TERMS / len(words)))
    else:
        sums = word_sums(patients, plan, lambda word: True)
        words = sorted(sums)
        threshold = union_threshold(mechanism, plan.settings["patient_terms"])
    counts = noised(np.array([sums.get(word, 0.0) for word in words]), mechanism.noise)
    kept = [place for place in np.argsort(-counts)[:_MOST_TERMS] if counts[place] > threshold]
    return Part(facts={"words": sorted(words[place] for place in kept)})


def _count(patients: Iterable[Patient], words: Sequence[str], plan: Plan, mechanism: Mechanism) -> Part:
    counts = noised(term_sums(patients, words, plan), mechanism.noise)
    return Part({"counts": counts.astype(np.float32)}, {"words": list(words), "noise": mechanism.noise})


def _score(word: str, count: int, plan: Plan) -> float:
    return rarity(word, plan.language) * (1 + math.log(count))


def _bounded(scores: Mapping[Cell, float], plan: Plan) -> dict[Cell, float]:
    best = heapq.nlargest(plan.settings["patient_terms"], ((score, cell) for cell, score in scores.items() if score))
    length = math.hypot(*(score for score, _ in best))
    return {cell: score / length for score, cell in best}
