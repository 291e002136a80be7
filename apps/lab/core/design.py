"""Which notes each training of an experiment learns from, and which it is tested on."""

import math
import random
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from apps.base.core.errors import ClinSynthError
from apps.stats.splits import grouped_folds

DEFAULT_FOLDS, MOST_FOLDS = 10, 20
SHARES = (0.125, 0.25, 0.5)
# The curve by iteration has trainings of its own, so that stopping to score does not count as training time.
FOLDS_FOR_ITERATIONS = 3


class Item(NamedTuple):
    """What splitting needs to know of a note."""

    patient: Hashable
    text: Hashable
    has_spans: bool


@dataclass(frozen=True, slots=True)
class Split:
    """Positions among the items."""

    train: list[int]
    test: list[int]


@dataclass(frozen=True, slots=True)
class Trial:
    """One tagger to make and test. `share` is of the split's training patients."""

    fold: int
    split: Split
    share: float = 1.0
    by_iteration: bool = False

    @property
    def is_main(self) -> bool:
        return self.share == 1 and not self.by_iteration


def cross_validation(items: Sequence[Item], folds: int) -> list[Split]:
    """Each note is tested once, by a tagger that saw neither its patient nor its text. Few patients, fewer folds."""
    # A stub with no spans, such as "See scanned document", would tie all its patients into one fold. So its copies
    # may lie in different folds, and are left out of the training of each fold that tests one.
    keys = [[("patient", item.patient), *([("text", item.text)] if item.has_spans else [])] for item in items]
    splits = []
    for test in grouped_folds(keys, folds):
        texts, patients = {items[at].text for at in test}, {items[at].patient for at in test}
        train = [at for at, item in enumerate(items) if item.text not in texts and item.patient not in patients]
        if not any(items[at].has_spans for at in train):
            raise ClinSynthError(
                "Cross-validation needs spans in the notes of more patients: one fold would have nothing to learn "
                "from. Patients who share a note's text count as one."
            )
        splits.append(Split(train, test))
    return splits


def trials(items: Sequence[Item], splits: Sequence[Split], *, by_size: bool, by_iteration: bool) -> list[Trial]:
    """What one engine that learns is put through."""
    found = [Trial(fold, split) for fold, split in enumerate(splits)]
    if by_size:
        orders = [_patients_in_order(items, split) for split in splits]
        fewest = min(map(len, orders))
        # Of few patients, two shares may be the same number.
        for share in {math.ceil(share * fewest): share for share in SHARES if share * fewest <= fewest - 1}.values():
            for fold, (split, order) in enumerate(zip(splits, orders, strict=True)):
                chosen = set(order[: math.ceil(share * len(order))])
                train = [at for at in split.train if items[at].patient in chosen]
                found.append(Trial(fold, Split(train, split.test), share))
    if by_iteration:
        found += [Trial(fold, split, by_iteration=True) for fold, split in enumerate(splits[:FOLDS_FOR_ITERATIONS])]
    return found


def _patients_in_order(items: Sequence[Item], split: Split) -> list[Hashable]:
    """One random order, so that each share holds the smaller ones. It starts with a patient who has spans."""
    order = list(dict.fromkeys(items[at].patient for at in split.train))
    random.Random(0).shuffle(order)
    annotated = {items[at].patient for at in split.train if items[at].has_spans}
    first = next(patient for patient in order if patient in annotated)
    return [first, *(patient for patient in order if patient != first)]
