"""The result of comparing predicted spans with gold. A rate with nothing to count is `None`, never 0 or 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from apps.stats.intervals import clopper_pearson_upper

SCORES_VERSION = 1


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(slots=True)
class Matches:
    """How many items gold has, how many were predicted, and how many are in both."""

    correct: int = 0
    predicted: int = 0
    gold: int = 0

    def add(self, gold: set[Any], predicted: set[Any]) -> None:
        self.correct += len(gold & predicted)
        self.predicted += len(predicted)
        self.gold += len(gold)

    @property
    def precision(self) -> float | None:
        return ratio(self.correct, self.predicted)

    @property
    def recall(self) -> float | None:
        return ratio(self.correct, self.gold)

    @property
    def f1(self) -> float | None:
        return ratio(2 * self.correct, self.predicted + self.gold)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("precision", "recall", "f1", "correct", "predicted", "gold")}


@dataclass(slots=True)
class LabelScores(Matches):
    """Strict matches of one label, and how many of its gold spans leak."""

    leaks: int = 0

    @property
    def leak_rate(self) -> float | None:
        return ratio(self.leaks, self.gold)

    def as_dict(self) -> dict[str, Any]:
        return Matches.as_dict(self) | {"leaks": self.leaks, "leak_rate": self.leak_rate}


@dataclass(frozen=True, slots=True)
class Share:
    """How many notes, or patients, have a leak."""

    count: int
    total: int

    @property
    def share(self) -> float | None:
        return ratio(self.count, self.total)

    @property
    def upper_bound(self) -> float | None:
        return clopper_pearson_upper(self.count, self.total)

    def as_dict(self) -> dict[str, Any]:
        return {"count": self.count, "share": self.share, "upper_bound": self.upper_bound}


@dataclass(frozen=True, slots=True)
class Scores:
    strict: Matches
    span: Matches
    token: Matches
    strict_f1_interval: tuple[float, float] | None
    labels: Mapping[str, LabelScores]
    words_outside_gold: int
    notes_with_leak: Share
    patients_with_leak: Share
    notes_without_patient: int
    notes_without_prediction: int
    notes_without_gold: int

    @property
    def leaks(self) -> int:
        return sum(label.leaks for label in self.labels.values())

    @property
    def leak_rate(self) -> float | None:
        return ratio(self.leaks, self.strict.gold)

    @property
    def over_scrubbed_words(self) -> int:
        return self.token.predicted - self.token.correct

    @property
    def over_scrub_rate(self) -> float | None:
        return ratio(self.over_scrubbed_words, self.words_outside_gold)

    def as_dict(self) -> dict[str, Any]:
        interval = list(self.strict_f1_interval) if self.strict_f1_interval else None
        return {
            "version": SCORES_VERSION,
            "strict": self.strict.as_dict() | {"f1_interval": interval},
            "span": self.span.as_dict(),
            "token": self.token.as_dict(),
            "leak_rate": self.leak_rate,
            "over_scrub_rate": self.over_scrub_rate,
            "gold_spans": self.strict.gold,
            "leaks": self.leaks,
            "over_scrubbed_words": self.over_scrubbed_words,
            "words_outside_gold": self.words_outside_gold,
            "notes": self.notes_with_leak.total,
            "patients": self.patients_with_leak.total,
            "notes_with_leak": self.notes_with_leak.as_dict(),
            "patients_with_leak": self.patients_with_leak.as_dict(),
            "notes_without_patient": self.notes_without_patient,
            "notes_without_prediction": self.notes_without_prediction,
            "notes_without_gold": self.notes_without_gold,
            "labels": {label: scores.as_dict() for label, scores in self.labels.items()},
        }
