"""What a linkage attack is given, and how its patients are split."""

import random
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from apps.attacks.core.linkage.choices import SHARES
from apps.attacks.core.linkage.learners import QUICK_LEARNER
from apps.attacks.core.linkage.population import Integers
from apps.base.core.errors import ClinSynthError
from apps.ml.classifiers.protocol import Learner
from apps.stats.splits import grouped_folds, linked_groups

MOST_ATTRIBUTES, MOST_CLASSES = 8, 1000
FEWEST_PATIENTS = 10
# With fewer patients than this, a tenth of them is too few to test on.
CROSS_VALIDATE_BELOW = 5000
_FOLDS = 5


@dataclass(frozen=True, slots=True)
class Case:
    """A released note, with the truth about it. `patient` is their id in the population.

    `disclosed` is the metadata that leaves with the note, which an attacker need not infer.
    """

    patient: str
    text: str
    values: Mapping[str, Any]
    original: str | None = None
    diagnoses: Any = None
    disclosed: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Design:
    """`shares` are the parts of the training patients that the attacker learns from, in turn."""

    attributes: tuple[str, ...]
    learner: Learner = QUICK_LEARNER
    uses_torch: bool = False
    shares: tuple[float, ...] = SHARES
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= len(self.attributes) <= MOST_ATTRIBUTES or len(set(self.attributes)) < len(self.attributes):
            raise ClinSynthError(f"choose from 1 to {MOST_ATTRIBUTES} attributes, each once")
        if not all(0 < share <= 1 for share in self.shares):
            raise ClinSynthError("a training size is a share above 0 and at most 1, such as 0.25")

    @property
    def sizes(self) -> list[float]:
        """From the smallest to all of the training patients, which is always among them."""
        return sorted({*self.shares, 1.0})


@dataclass(frozen=True, slots=True, eq=False)
class Split:
    """80/10/10 by patient. `learnt` has each fold's training notes, as patients in the order in which they are added.

    `sides` cuts the held-out notes in two. Side 0 chooses k for side 1; when cross-validating, also the reverse.
    """

    learnt: list[list[list[int]]]
    held_out: list[list[int]]
    sides: Integers

    @property
    def is_cross_validated(self) -> bool:
        return len(self.held_out) > 1

    @property
    def tested_sides(self) -> tuple[int, ...]:
        return (0, 1) if self.is_cross_validated else (1,)

    def training(self, fold: int, share: float) -> list[int]:
        groups = self.learnt[fold]
        return sorted(at for group in groups[: max(round(share * len(groups)), 1)] for at in group)


def split(cases: Sequence[Case], seed: int = 0, cross_validate_below: int = CROSS_VALIDATE_BELOW) -> Split:
    links = _links(cases)
    groups = linked_groups(links)
    if len(groups) < FEWEST_PATIENTS:
        raise ClinSynthError(
            f"inference needs notes of {FEWEST_PATIENTS} patients or more, and there are {len(groups)}; patients who "
            "share a text count as one"
        )
    random.Random(seed).shuffle(groups)
    folds = grouped_folds(links, _FOLDS, seed=seed)[: _FOLDS if len(groups) < cross_validate_below else 1]
    sides, learnt = np.full(len(cases), -1), []
    for fold in map(set, folds):
        learnt.append([group for group in groups if group[0] not in fold])
        for number, group in enumerate(group for group in groups if group[0] in fold):
            sides[group] = (number + len(learnt)) % 2
    return Split(learnt, folds, sides)


def _links(cases: Sequence[Case]) -> list[list[Hashable]]:
    """Identical texts stay on one side, but a stub that many patients share would tie them all together."""
    holders: dict[str, set[str]] = {}
    for case in cases:
        holders.setdefault(case.original or case.text, set()).add(case.patient)
    return [
        [("patient", case.patient), *([text] if len(holders[text]) < FEWEST_PATIENTS else [])]
        for case in cases
        for text in [case.original or case.text]
    ]
