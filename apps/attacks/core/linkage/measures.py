"""How well an attribute was inferred, beside the uniform and the majority guess."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from apps.attacks.core.linkage.design import Split
from apps.attacks.core.linkage.inference import MISSING, Attribute
from apps.attacks.core.linkage.population import Integers
from apps.attacks.core.rates import Rate, clustered_rate

_Z = 1.959964


@dataclass(frozen=True, slots=True)
class Skill:
    """On the test notes that have a value. Both guesses have an AUC of 0.5."""

    notes: int
    accuracy: Rate
    auc: Rate
    uniform_accuracy: float
    majority_accuracy: float | None


def skill(attribute: Attribute, chances: NDArray[np.float32], split: Split, patients: Integers) -> Skill:
    """`patients` numbers each note's patient."""
    truth = attribute.truth
    scored = np.isin(split.sides, split.tested_sides) & (truth != MISSING)
    folds = [np.array(fold)[scored[fold]] for fold in split.held_out]
    right = (chances.argmax(axis=1) == truth) & chances.any(axis=1)
    by_patient = (np.bincount(patients[own], minlength=patients.max() + 1) for own in (scored & right, scored))
    by_majority = sum(
        int((truth[notes] == attribute.frequencies(split.training(fold, 1)).argmax()).sum())
        for fold, notes in enumerate(folds)
    )
    count = int(scored.sum())
    return Skill(
        count,
        clustered_rate(*(own.tolist() for own in by_patient)),
        weighted_auc(truth, chances, folds, patients),
        1 / len(attribute.classes),
        by_majority / count if count else None,
    )


def weighted_auc(truth: Integers, chances: NDArray[np.float32], folds: Iterable[Integers], patients: Integers) -> Rate:
    """Each class against the rest, weighted by its notes, with DeLong's interval for notes that cluster in patients.

    Notes are compared within a fold only, since two classifiers' chances are not on one scale.
    """
    from scipy.stats import rankdata

    placements, influence = np.full(len(truth), np.nan), np.zeros(len(truth))
    for notes in folds:
        for column in np.unique(truth[notes]):
            is_own = truth[notes] == column
            own, others = notes[is_own], notes[~is_own]
            if not len(others):
                continue
            ranks = rankdata(chances[notes, column])
            placements[own] = (ranks[is_own] - rankdata(chances[own, column])) / len(others)
            below = 1 - (ranks[~is_own] - rankdata(chances[others, column])) / len(own)
            influence[others] += (below - below.mean()) * len(own) / len(others)
    if not (weight := int((~np.isnan(placements)).sum())):
        return Rate(None)
    auc = float(np.nanmean(placements))
    # Around the whole AUC: around its own, a class with one patient in a fold would seem to be known exactly.
    influence += np.nan_to_num(placements - auc)
    margin = _Z * float(np.sqrt((np.bincount(patients, influence) ** 2).sum())) / weight
    return Rate(auc, max(auc - margin, 0.0), min(auc + margin, 1.0))
