"""Inferring one attribute from text, for patients that the classifier never saw."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from apps.attacks.core.linkage.design import MOST_CLASSES, Case, Split
from apps.attacks.core.linkage.population import Integers, class_of
from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress
from apps.ml.classifiers.protocol import Learner, TellingWord

MISSING = -1
_WORDS = 10


class Source(StrEnum):
    """What the classifier reads. The values are stored."""

    DIAGNOSES = "diagnoses"
    RELEASE = "release"
    ORIGINALS = "originals"

    @property
    def caption(self) -> str:
        return {"diagnoses": "Diagnoses alone", "release": "The release", "originals": "The originals"}[self]


@dataclass(frozen=True, slots=True, eq=False)
class Attribute:
    """`truth` gives each note's class by its place in `classes`. `spellings` are the classes as first written."""

    name: str
    classes: list[str]
    spellings: list[str]
    truth: Integers

    @classmethod
    def of(cls, name: str, cases: Sequence[Case]) -> "Attribute":
        values = [class_of(case.values.get(name)) for case in cases]
        written = {
            value: str(case.values[name]) for value, case in zip(values[::-1], cases[::-1], strict=True) if value
        }
        classes = sorted(written, key=lambda value: (not value.isdecimal(), len(value) * value.isdecimal(), value))
        if len(classes) < 2:
            has = "one value for all" if classes else "no value for any"
            raise ClinSynthError(f"the attribute {name} has {has} of these notes, so there is nothing to infer")
        if len(classes) > MOST_CLASSES:
            raise ClinSynthError(
                f"the attribute {name} has {len(classes):,} values, and at most {MOST_CLASSES:,} can be learnt; "
                "group them, as dates into years"
            )
        places = {value: at for at, value in enumerate(classes)}
        truth = np.array([places[value] if value else MISSING for value in values])
        return cls(name, classes, [written[value].strip() for value in classes], truth)

    def frequencies(self, notes: Sequence[int]) -> Integers:
        known = self.truth[notes]
        return np.bincount(known[known != MISSING], minlength=len(self.classes))


@dataclass(frozen=True, slots=True)
class Clue:
    """A word that speaks for a class, and how many of that class's patients have it."""

    word: str
    weight: float
    patients: int


@dataclass(frozen=True, slots=True, eq=False)
class Inferred:
    """`chances` has a row for each note, which is all zeros unless it was held out. `words` are by class."""

    chances: NDArray[np.float32]
    words: dict[int, list[Clue]]


def text_of(case: Case, source: Source) -> str:
    if source != Source.DIAGNOSES:
        return case.text if source == Source.RELEASE else case.original or ""
    words = []
    for item in re.split(r"[;,|]", class_of(case.diagnoses) or ""):
        # A code is one word, and its category another: few patients share all of S22.49XA.
        words += [f"{code} {code.partition('_')[0]}" for code in item.replace(".", "_").split()]
    return " ".join(words)


def infer(
    cases: Sequence[Case],
    attribute: Attribute,
    split: Split,
    learner: Learner,
    source: Source,
    share: float,
    progress: Progress,
) -> Inferred:
    texts = [text_of(case, source) for case in cases]
    chances = np.zeros((len(cases), len(attribute.classes)), np.float32)
    words: list[dict[str, list[TellingWord]]] = []
    for fold, held_out in enumerate(split.held_out):
        progress("Training", fold, len(split.held_out))
        known = [at for at in split.training(fold, share) if attribute.truth[at] != MISSING]
        if not known:
            continue
        classifier = learner.fit([texts[at] for at in known], [str(attribute.truth[at]) for at in known])
        columns = [int(name) for name in classifier.classes]
        chances[np.ix_(held_out, columns)] = classifier.probabilities([texts[at] for at in held_out])
        if source == Source.RELEASE and share == 1:
            words.append(classifier.telling_words(10 * _WORDS))
    if source == Source.RELEASE:
        _read_disclosed(cases, attribute, chances)
    return Inferred(chances, _agreed(words, cases, attribute))


def _read_disclosed(cases: Sequence[Case], attribute: Attribute, chances: NDArray[np.float32]) -> None:
    places = {value: at for at, value in enumerate(attribute.classes)}
    for row, case in zip(chances, cases, strict=True):
        if (at := places.get(class_of(case.disclosed.get(attribute.name)) or "")) is not None:
            row /= 4
            row[at] += 0.75


def _agreed(
    folds: Sequence[dict[str, list[TellingWord]]], cases: Sequence[Case], attribute: Attribute
) -> dict[int, list[Clue]]:
    """By mean weight over the folds. One patient's own word, such as their surrogate name, tells nothing of a class."""
    weights: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for fold in folds:
        for name, words in fold.items():
            weights[int(name)].update({word.word: word.weight / len(folds) for word in words})
    holders: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    for case, name in zip(cases, attribute.truth.tolist(), strict=True):
        for word in weights[name].keys() & re.findall(r"\w+", case.text.lower()) if name in weights else ():
            holders[name, word].add(case.patient)
    clues = {
        name: [Clue(word, float(weight), len(holders[name, word])) for word, weight in own.most_common()]
        for name, own in weights.items()
    }
    return {name: [clue for clue in own if clue.patients > 1][:_WORDS] for name, own in clues.items()}
