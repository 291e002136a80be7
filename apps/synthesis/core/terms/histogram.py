"""A noisy histogram of terms by label, in rounds whose counts are averaged.

After each round, cells that look empty are closed and words that many labels share are played down, so the next
round spends each patient's bound where it tells most. That uses only noisy counts, which are already paid for.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
from scipy.special import ndtri

from apps.base.core.progress import Progress
from apps.synthesis.core.accounting import Mechanism
from apps.synthesis.core.cohort import Cohort, Patient
from apps.synthesis.core.noise import Floats, noised
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.terms import union
from apps.synthesis.core.terms.bounding import bounded_sum, rows_of, term_offer
from apps.synthesis.core.terms.words import public_vocabulary
from apps.synthesis.core.workspace import Workspace

_UNION_SHARE = 0.3
# A cell stays open if, after each round but the last, its count is this many deviations above nothing.
_CUTS = (0.5, 1.5)
_ROUNDS = len(_CUTS) + 1
# The share of the terms that may be expected to have passed on noise alone.
_FALSE_SHARE = 0.05
_LEAST_THRESHOLD = 2.5
# With no noise, counts are still read on this scale, which drops the words of a single note.
_LEAST_DEVIATION = 0.1


def shares(plan: Plan) -> dict[Mechanism, float]:
    is_public = plan.settings["vocabulary"] == "public"
    description = (
        f"A noisy histogram of terms by label, over a public vocabulary{'' if is_public else ' and those words'}. "
        f"In each round a patient gives at most {plan.settings['patient_terms']} terms, across all labels."
    )
    counting = Mechanism("terms", description, steps=_ROUNDS)
    return {counting: 1.0} if is_public else {union.union_mechanism(plan): _UNION_SHARE, counting: 1 - _UNION_SHARE}


def learn(plan: Plan, cohort: Cohort, work: Workspace, progress: Progress) -> Part:
    def patients(step: str) -> Iterator[Patient]:
        for done, patient in enumerate(cohort.patients):
            progress(step, done, len(cohort.patients))
            yield patient

    words = public_vocabulary(plan.language, cohort.public_texts)
    if plan.settings["vocabulary"] == "private":
        finding = partial(union.find_words, patients("Finding terms"), set(words), plan)
        words += work.once("vocabulary", finding).facts["words"]
    return work.once("terms", lambda each: count_terms(patients("Counting terms"), words, plan, each))


def count_terms(patients: Iterable[Patient], words: Sequence[str], plan: Plan, mechanism: Mechanism) -> Part:
    """For the words that stand out under some label: `strength` in deviations, and the cells that are `terms`."""
    places = {word: place for place, word in enumerate(words)}
    offers = [term_offer(patient, places, plan) for patient in patients]
    shape = rows_of(plan), len(words)
    total, is_open = np.zeros(shape, np.float32), np.ones(shape, bool)
    emphasis: Floats = np.ones(shape, np.float32)
    for done in range(1, _ROUNDS + 1):
        for row, sums in enumerate(bounded_sum(offers, emphasis, plan.settings["patient_terms"])):
            total[row] += noised(sums, mechanism.noise)
        strength = total / max(mechanism.noise * math.sqrt(done), _LEAST_DEVIATION * done)
        cut = _CUTS[done - 1] if done < _ROUNDS else _threshold(strength[is_open], strength.size)
        is_open &= strength > cut
        elsewhere = (strength.sum(axis=0) - strength) / math.sqrt(max(shape[0] - 1, 1))
        emphasis = is_open / (1 + np.maximum(elsewhere - 1.5, 0))
    kept = np.flatnonzero(is_open.any(axis=0))
    facts = {"words": [words[place] for place in kept.tolist()], "threshold": cut}
    return Part({"strength": strength[:, kept], "terms": is_open[:, kept]}, facts, _ROUNDS)


def _threshold(strengths: Floats, cells: int) -> float:
    """By Benjamini and Hochberg's rule. Where little was learnt it is high, so that notes are not filled with noise."""
    ranked = -np.sort(-strengths[strengths > _LEAST_THRESHOLD])
    needed = -ndtri(_FALSE_SHARE * np.arange(1, len(ranked) + 2) / (cells + 1))
    passed = np.flatnonzero(ranked > needed[:-1])
    return max(float(needed[passed[-1] if len(passed) else 0]), _LEAST_THRESHOLD)
