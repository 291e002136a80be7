"""What every text classifier can do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from apps.base.core.errors import InputError


@dataclass(frozen=True, slots=True)
class TellingWord:
    word: str
    weight: float  # Comparable within one classifier only.
    texts: int  # How many of the training texts hold it.


class Classifier(Protocol):
    @property
    def classes(self) -> tuple[str, ...]:
        """The labels seen in training, sorted."""

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """A row for each text and a column for each of `classes`. Each row adds up to 1."""

    def telling_words(self, count: int = 10) -> dict[str, list[TellingWord]]:
        """For each class, the words that speak most for it, strongest first."""


class Learner(Protocol):
    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> Classifier:
        """The same texts and labels give the same classifier. One class, or no words, is no error."""


def predict(classifier: Classifier, texts: Sequence[str]) -> list[str]:
    return [classifier.classes[column] for column in classifier.probabilities(texts).argmax(axis=1)]


def classes_of(texts: Sequence[str], labels: Sequence[str]) -> tuple[str, ...]:
    if len(texts) != len(labels):
        raise ValueError(f"{len(texts)} texts were given with {len(labels)} labels")
    if not texts:
        raise InputError("a classifier needs at least one labelled text to learn from")
    return tuple(sorted(set(labels)))


@dataclass(frozen=True, slots=True)
class Indifferent:
    """What is learnt from one class, or from texts with no words: every class is as likely as the next."""

    classes: tuple[str, ...]

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return np.full((len(texts), len(self.classes)), 1 / len(self.classes))

    def telling_words(self, count: int = 10) -> dict[str, list[TellingWord]]:
        return {name: [] for name in self.classes}
