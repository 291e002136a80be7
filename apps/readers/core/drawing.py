"""Drawing candidates from a gold corpus, and choosing the typical one."""

import random
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import dist
from statistics import median

from apps.base.core.errors import ClinSynthError
from apps.stats.splits import linked_groups

DEFAULT_CANDIDATES, DEFAULT_NOTES, DEFAULT_TRAINING = 20, 100, 500
MOST_CANDIDATES, MOST_NOTES = 200, 1000

# A note's patient, and its text or a digest of that. A stub with no spans has none, lest it tie its patients together.
Item = tuple[Hashable, Hashable | None]


@dataclass(frozen=True, slots=True)
class Draw:
    """Positions of notes. `training` is in random order of patients, so any start of it is a smaller training set."""

    released: list[int]
    training: list[int]


def groups_of(items: Sequence[Item]) -> list[list[int]]:
    """The notes that stay on one side: a patient's, and those with the same text."""
    return linked_groups([("patient", who), *([("text", text)] if text else [])] for who, text in items)


def draw(groups: Sequence[Sequence[int]], notes: int, training: int, seed: str) -> Draw:
    """Whole patients where they fit. The rest of a patient who is cut short is used for nothing."""
    shuffled = random.Random(seed).sample(groups, len(groups))
    released: list[int] = []
    others = []
    for group in shuffled:
        if len(released) + len(group) <= notes:
            released += group
        else:
            others.append(group)
    if len(released) < notes and others:
        smallest = min(others, key=len)
        others.remove(smallest)
        released += smallest[: notes - len(released)]
    return Draw(sorted(released), [at for group in others for at in group][:training])


def draws(
    groups: Sequence[Sequence[int]], *, count: int, notes: int, training: int, seed: int, usable: str = "gold notes"
) -> list[Draw]:
    """Raises a `ClinSynthError` that says what would fit, where the corpus is too small."""
    total = sum(map(len, groups))
    if len(groups) < 2:
        raise ClinSynthError(
            f"A study needs the notes of at least two patients, and these {usable} are of {len(groups)}. "
            "Notes with the same text count as one patient's."
        )
    if total < notes + max(training, 1):
        fewer = max(1, min(notes, total // 2 if training else total - 1))
        need = f"{training:,} others to train on" if training else "another to practise on"
        fits = f"{fewer:,} to release and {total - fewer:,} to train on" if training else f"{fewer:,} to release"
        raise ClinSynthError(
            f"There are {total:,} {usable}: too few for {notes:,} to release and {need}. "
            f"Add gold, or choose smaller sizes, such as {fits}."
        )
    drawn = [draw(groups, notes, training, f"{seed} {number}") for number in range(count)]
    if training and not all(one.training for one in drawn):
        raise ClinSynthError(f"Releasing {notes:,} notes leaves no other patient to train on. Release fewer notes.")
    return drawn


def set_aside(groups: Sequence[Sequence[int]], notes: int) -> list[int]:
    """The smallest patients, to practise on, where no others have gold: one at least, and else up to a quarter."""
    if len(groups) < 2:
        raise ClinSynthError("A study needs gold notes of at least two patients: readers practise on another's.")
    aside: list[int] = []
    for group in sorted(groups, key=len)[: max(1, len(groups) // 4)]:
        if len(aside) < notes:
            aside += group
    return aside


def median_counts(counts: Sequence[Mapping[str, int]]) -> dict[str, float]:
    return {kind: median(one[kind] for one in counts) for kind in counts[0]}


def nearest_to_median(counts: Sequence[Mapping[str, int]]) -> int:
    """The candidate whose leaks by kind are nearest to the medians. A tie goes to the one with more leaks."""
    middle = median_counts(counts)

    def distance(at: int) -> tuple[float, int]:
        own = [counts[at][kind] for kind in middle]
        return round(dist(own, list(middle.values())), 9), -sum(own)

    return min(range(len(counts)), key=distance)
