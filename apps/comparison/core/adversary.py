"""The adversarial classifiers AC1 to AC4. Every note is judged by a classifier that never saw its patient."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from apps.base.core.progress import Progress
from apps.comparison.core.estimates import Mask, share
from apps.comparison.core.figures import Measure, is_above
from apps.comparison.core.inputs import Comparison
from apps.comparison.core.ngrams import Ints, Sparse, weighted_phrases
from apps.comparison.core.results import Estimate, Figure, NotComputableError, Result
from apps.comparison.core.sampling import Sample
from apps.stats.intervals import Floats
from apps.stats.splits import grouped_folds, linked_groups

FOLDS = 5
FEWEST_PATIENTS = 4

_CONTROL = "Under random labels, {} of the %s notes are sorted correctly; far from 50%% would mean a faulty test"
AC1 = Measure(
    "ac1", "AC1: real or synthetic", "A classifier tells {} of the notes apart, where 50% is ideal", better="lower"
)
AC2 = Measure("ac2", "AC2: control, real notes", _CONTROL % "real", "share", "nearer", "Held-out notes give {}")
AC3 = Measure("ac3", "AC3: control, synthetic notes", _CONTROL % "synthetic", better="nearer")
AC4 = Measure(
    "ac4",
    "AC4: pairs",
    "{} of pairs of notes are rightly sorted into real, mixed and synthetic, where a third is ideal",
    better="lower",
)
SUCCESS = Measure(
    "adversarial_success", "Adversarial success", "{} of the synthetic notes pass for real, where 50% is ideal"
)


@dataclass(frozen=True, slots=True)
class _Verdicts:
    """`scores` are over 0 where a note is taken for one of the second side."""

    scores: Floats
    is_second: Mask
    patients: Ints
    folds: Ints

    def accuracy(self) -> Estimate:
        return _cross_validated((self.scores > 0) == self.is_second, self.patients)

    def passed(self) -> Estimate:
        return _cross_validated(self.scores[self.is_second] <= 0, self.patients[self.is_second])


def measure(comparison: Comparison, progress: Progress) -> Result:
    matched, seed = comparison.matched, comparison.options.seed
    # A generator that writes a few texts over and over is to be caught by them, so its repeats may be split.
    own = np.unique([note.patient_key for note in matched.synthetic.notes], return_inverse=True)[1]
    matched = replace(matched, synthetic=replace(matched.synthetic, patients=own))
    for name, side in zip(matched.names, matched.samples, strict=True):
        if (patients := side.patients.max() + 1) < FEWEST_PATIENTS:
            raise NotComputableError(
                f"the {name.lower()} notes have too few patients with texts of their own to split: {patients}, "
                f"and this takes at least {FEWEST_PATIENTS}"
            )
    size, contests, controls = len(matched.real.notes), list[_Verdicts](), list[Estimate]()
    for done, other in enumerate(matched.samples[1:]):
        progress("Telling real from synthetic", done, len(matched.samples) - 1)
        features = _features([*matched.real.texts, *other.texts])
        contests.append(_judge(features, np.arange(2 * size) >= size, _linked(matched.real, other), seed))
        if not controls:
            controls.append(_control(features[:size], matched.real, seed))
        controls.append(_control(features[size:], other, seed))
    accuracies = [contest.accuracy() for contest in contests]
    is_too_low = is_above(Estimate(0.5), accuracies[0])
    figures = (
        AC1.figure(*accuracies, also="Well under 50% points to near copies of real notes." if is_too_low else ""),
        AC2.figure(controls[0], *controls[2:]),
        AC3.figure(*controls[1:]),
        _pairs_figure(contests, seed),
        SUCCESS.figure(*(contest.passed() for contest in contests)),
    )
    return Result(figures, notices=(matched.notice,))


def _cross_validated(hits: Mask, patients: Ints) -> Estimate:
    """Two notes that are alike each decide the other's verdict, which about doubles the variance near chance."""
    own = share(hits, patients)
    if not own.interval:
        return own
    low, high = (own.value + np.sqrt(2) * (np.array(own.interval) - own.value)).clip(0, 1).tolist()
    return Estimate(own.value, (low, high))


def _features(texts: Sequence[str]) -> Sparse:
    from scipy.sparse import csr_matrix, hstack

    blocks = weighted_phrases(texts)
    return hstack(blocks, format="csr") / np.sqrt(len(blocks)) if blocks else csr_matrix((len(texts), 1))


def _linked(real: Sample, other: Sample) -> Ints:
    """A copy stays with its original. In another fold it would always be judged wrongly, and so look perfect."""
    originals = {*real.whole_texts, *real.texts}
    keys: list[list[Hashable]] = [
        [(side, patient), *originals.intersection((whole, note.text))]
        for side, own in enumerate((real, other))
        for patient, whole, note in zip(own.patients.tolist(), own.whole_texts, own.notes, strict=True)
    ]
    return _numbered(linked_groups(keys))


def _numbered(groups: list[list[int]]) -> Ints:
    numbers = np.zeros(sum(map(len, groups)), dtype=np.int64)
    for number, group in enumerate(groups):
        numbers[group] = number
    return numbers


def _control(features: Sparse, side: Sample, seed: int) -> Estimate:
    halves = _numbered(grouped_folds(side.patients[:, None].tolist(), 2, seed=seed + 1))
    return _judge(features, halves == 1, side.patients, seed).accuracy()


def _judge(features: Sparse, is_second: Mask, patients: Ints, seed: int) -> _Verdicts:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    folds, scores = _folds(is_second, patients, seed), np.zeros(len(patients))
    regression = LogisticRegression(C=30, class_weight="balanced", solver="liblinear", dual=True, random_state=0)
    for fold in np.unique(folds):
        tested = folds == fold
        if len(np.unique(is_second[~tested])) < 2:
            raise NotComputableError("too few patients have texts of their own for the notes to be split by patient")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            scores[tested] = regression.fit(features[~tested], is_second[~tested]).decision_function(features[tested])
    return _Verdicts(scores, is_second, patients, folds)


def _folds(is_second: Mask, patients: Ints, seed: int) -> Ints:
    """Each side is dealt on its own: a fold with more of one side would be judged by a model that knows less of it."""
    folds, dealt = np.zeros(len(patients), dtype=np.int64), np.isin(patients, patients[is_second])
    for own in (dealt, ~dealt):
        folds[own] = _numbered(grouped_folds(patients[own, None].tolist(), FOLDS, seed=seed))
    return folds


def _pairs_figure(contests: list[_Verdicts], seed: int) -> Figure:
    own, *ceiling = [_sort_pairs(contest, seed) for contest in contests]
    return AC4.figure(own, *ceiling) if own else AC4.missing("too few notes can be paired within a fold")


def _sort_pairs(verdicts: _Verdicts, seed: int) -> Estimate | None:
    """A second classifier reads a pair's two scores. A note is in one pair, with a note of its own fold."""
    from sklearn.linear_model import LogisticRegression

    generator, blocks = np.random.default_rng(seed), []
    for fold in np.unique(verdicts.folds):
        sides = [np.flatnonzero((verdicts.folds == fold) & (verdicts.is_second == side)) for side in (False, True)]
        third = min(map(len, sides)) // 3
        real, other = (generator.permutation(side)[: 3 * third].reshape(3, third) for side in sides)
        blocks += [np.column_stack(pair) for pair in ((real[0], real[1]), (real[2], other[2]), (other[0], other[1]))]
    pairs = np.concatenate(blocks)
    scores, kinds = np.sort(verdicts.scores[pairs], axis=1), verdicts.is_second[pairs].sum(axis=1)
    folds, right = verdicts.folds[pairs[:, 0]], np.zeros(len(pairs), dtype=bool)
    if len(np.unique(folds)) < 2:
        return None
    for fold in np.unique(folds):
        tested = folds == fold
        sorter = LogisticRegression(C=30, max_iter=1000).fit(scores[~tested], kinds[~tested])
        right[tested] = sorter.predict(scores[tested]) == kinds[tested]
    return _cross_validated(right, verdicts.patients[pairs[:, 0]])
