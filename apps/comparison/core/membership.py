"""Membership inference: can someone who holds a patient's notes tell whether the generator learnt from them?

Training patients are the members and held-out ones are not. No score may depend on which side a note came from.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from apps.base.core.progress import Progress
from apps.comparison.core import roc
from apps.comparison.core.figures import Measure, is_above
from apps.comparison.core.inputs import Comparison, require_notes
from apps.comparison.core.likelihoods import gains, why_no_likelihoods
from apps.comparison.core.ngrams import Ints, encode
from apps.comparison.core.options import FEWEST_NOTES
from apps.comparison.core.results import Estimate, Figure, NotComputableError, Result
from apps.comparison.core.sampling import cut
from apps.corpora.core.notes import Note
from apps.stats.intervals import Floats
from apps.synthesis.core.cohort import LabelError

Patients = list[list[Note]]

# Each attack has two figures, so one that is blind is flagged at most once in a hundred.
_LEVEL = 0.005
_PHRASE_LENGTHS = (1, 2, 3, 4)
_MOST_PATIENTS, _MOST_NOTES_EACH = 2000, 10
# A language model reads slowly, and every engine learns most from the opening of a note.
_MOST_SCORED, _MOST_SCORED_EACH, _SCORED_WORDS = 300, 2, 60
_AT_ONCE = 1 << 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BELOW_CHANCE = (
    "That is below chance, so the opposite guess would do better. The generator may have learnt from the held-out "
    "patients, or its notes may have been filtered against the training notes."
)
_CAUTION = (
    "An attack that fails proves nothing of a better one. If the held-out patients were not drawn at random from the "
    "same notes, the attack may be finding that difference instead."
)


def from_text(comparison: Comparison, progress: Progress) -> Result:
    require_notes(comparison.sides.synthetic, "synthetic")
    members, others = _candidates(comparison, _MOST_PATIENTS, _MOST_NOTES_EACH)
    scores = phrase_scores([*members, *others], comparison.sides.synthetic, progress)
    how = f"The attack looks for each patient's own phrases in all {len(comparison.sides.synthetic):,} synthetic notes."
    return _result("membership", "from the synthetic text", scores, len(members), how)


def by_likelihood(comparison: Comparison, progress: Progress) -> Result:
    require_notes(comparison.sides.synthetic, "synthetic")
    generator = comparison.generator
    if generator is None:
        raise NotComputableError("no generator was given with the synthetic notes")
    if reason := why_no_likelihoods(generator.plan):
        raise NotComputableError(reason)
    members, others = _candidates(comparison, _MOST_SCORED, _MOST_SCORED_EACH)
    notes = [cut(note, _SCORED_WORDS) for own in (*members, *others) for note in own]
    try:
        found = gains(generator, notes, comparison.options.reference_model, progress)
    except LabelError:
        raise NotComputableError("some real notes have a label that the generator does not know") from None
    owners = _owners([*members, *others])
    how = (
        f"The attack asks how much likelier training made the first {_SCORED_WORDS} words of a patient's notes. "
        "It needs the generator itself, which the holder of synthetic notes does not have."
    )
    return _result("likelihood", "by likelihood", np.bincount(owners, found) / np.bincount(owners), len(members), how)


def phrase_scores(patients: Patients, synthetic: Sequence[Note], progress: Progress) -> Floats:
    """How much of what each patient alone says turns up in the synthetic notes.

    A phrase that two of the candidates share says nothing of either, which leaves out templates and common words.
    Single words catch a list of terms, and longer phrases a copy. Each length is standardised, and all count alike.
    """
    notes = [note for own in patients for note in own]
    progress("Reading words")
    encoded = encode(note.text for note in (*notes, *synthetic))
    asked, written = np.split(encoded.numbers, [encoded.starts[len(notes)]])
    owners = np.repeat(_owners(patients), np.diff(encoded.starts[: len(notes) + 1]))
    scores = np.zeros(len(patients))
    for done, length in enumerate(_PHRASE_LENGTHS):
        progress("Looking for each patient's phrases", done, len(_PHRASE_LENGTHS))
        phrases, holders = _held_by_one(_phrases(asked, length), owners)
        is_found = np.zeros(len(phrases), dtype=bool)
        for seen in _distinct_phrases(written, length):
            is_found |= seen.take(np.searchsorted(seen, phrases), mode="clip") == phrases
        hits, held = (np.bincount(holders, weights, len(patients)) for weights in (is_found, None))
        if 0 < hits.sum() < held.sum():
            # In deviations from the usual share, so that one lucky hit in a short note does not outrank a copy.
            excess = (hits - held * hits.sum() / held.sum()) / np.sqrt(held + np.median(held) + 1)
            scores += excess / (excess.std() or 1.0)
    return scores


def _phrases(numbers: NDArray[np.int32], length: int) -> NDArray[np.uint64]:
    """A hash of the phrase that starts at each place, or 0 where it runs past the end of its text."""
    hashes, is_whole = np.zeros(len(numbers), dtype=np.uint64), np.ones(len(numbers), dtype=bool)
    padded = np.concatenate([numbers, np.zeros(length, dtype=numbers.dtype)]).astype(np.uint64)
    for step in range(length):
        words = padded[step : step + len(numbers)]
        hashes, is_whole = hashes * _MIXER + words, is_whole & (words > 0)
    return np.where(is_whole, hashes, np.uint64(0))


def _distinct_phrases(numbers: NDArray[np.int32], length: int) -> Iterator[NDArray[np.uint64]]:
    """Sorted, and a piece at a time, which bounds the memory."""
    for start in range(0, len(numbers), _AT_ONCE):
        yield np.sort(_phrases(numbers[start : start + _AT_ONCE + length], length))


def _held_by_one(phrases: NDArray[np.uint64], owners: Ints) -> tuple[NDArray[np.uint64], Ints]:
    """The phrases that only one patient has, each with that patient. `owners` ascend."""
    order = np.flatnonzero(phrases)
    order = order[np.argsort(phrases[order], kind="stable")]
    distinct, firsts, counts = np.unique(phrases[order], return_index=True, return_counts=True)
    first, last = owners[order[firsts]], owners[order[firsts + counts - 1]]
    return distinct[first == last], first[first == last]


def _owners(patients: Patients) -> Ints:
    return np.repeat(np.arange(len(patients)), [len(own) for own in patients])


def _candidates(comparison: Comparison, most: int, most_each: int) -> tuple[Patients, Patients]:
    comparison.sides.require_holdout()
    rng, sides = random.Random(comparison.options.seed), []
    for which, notes in (("training", comparison.sides.real), ("held-out", comparison.sides.holdout)):
        by_patient: dict[str, list[Note]] = {}
        for note in sorted(notes, key=lambda note: (note.text, note.patient_key)):
            by_patient.setdefault(note.text if note.patient is None else note.patient_key, []).append(note)
        if len(by_patient) < FEWEST_NOTES:
            cause = f"there are too few {which} patients: {len(by_patient):,}, and this takes at least {FEWEST_NOTES}"
            raise NotComputableError(cause)
        drawn = islice(rng.sample(list(by_patient.values()), len(by_patient)), most)
        sides.append([rng.sample(own, min(len(own), most_each)) for own in drawn])
    return sides[0], sides[1]


def _result(name: str, means: str, scores: Floats, members: int, how: str) -> Result:
    inside, outside = np.split(scores, [members])
    area = Measure(
        f"{name}_auc",
        f"Membership {means}: AUC",
        "Given one training patient and one held-out, the attack picks the training one with a chance of {}",
        "score",
        "lower",
        "Guessing gives {}",
    )
    found = Measure(
        f"{name}_tpr",
        f"Membership {means}: found at 1% false",
        "The attack finds {} of the training patients while it accuses at most 1% of the others",
        "share",
        "lower",
        "Guessing finds {}",
    )
    if len(outside) < roc.FEWEST_OTHERS:
        second = found.missing(
            f"there are too few held-out patients to measure 1% false: {len(outside):,}, "
            f"and this takes at least {roc.FEWEST_OTHERS}"
        )
    else:
        second = _figure(found, roc.true_positives(inside, outside), roc.FALSE_RATE)
    among = f"It was tried on {members:,} training and {len(outside):,} held-out patients."
    return Result((_figure(area, roc.auc(inside, outside), 0.5), second), notices=(f"{how} {among}", _CAUTION))


def _figure(measure: Measure, tested: roc.Tested, chance: float) -> Figure:
    own, guessing, flagged = tested.estimate, Estimate(chance), tested.p < _LEVEL
    if flagged:
        also = "The attack does better than chance."
    elif is_above(own, guessing):
        also = "That is above chance, though not by enough for a flag."
    elif measure.unit == "score" and is_above(guessing, own):
        also = _BELOW_CHANCE
    else:
        also = "The attack does no better than chance might."
    return measure.figure(own, guessing, also=also, flagged=flagged)
