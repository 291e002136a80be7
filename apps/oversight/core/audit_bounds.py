"""What a random sample of patients, with a cap on the notes read of each, says about a whole release."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from apps.stats.intervals import clopper_pearson_upper, fay_feuer_upper, weighted_clopper_pearson_upper

FIRST_CONFIDENCE = 0.95
# All looks after the first share this much error, so that together the bounds hold 94% of the time.
LATER_LOOKS_ERROR = 0.01

Counts = Mapping[str, Sequence[int]]  # One note's identifiers and leaks, by kind.


@dataclass(frozen=True, slots=True)
class Frame:
    """The patients of a release: for each number of notes, how many patients have it."""

    sizes: Mapping[int, int]

    @classmethod
    def of(cls, notes: Iterable[int]) -> "Frame":
        return cls(Counter(notes))

    @property
    def patients(self) -> int:
        return sum(self.sizes.values())

    def mean(self, values: Mapping[int, float]) -> float:
        return sum(values[notes] * count for notes, count in self.sizes.items()) / self.patients

    def weights(self, cap: int) -> dict[int, float]:
        return {notes: max(1.0, notes / cap) for notes in self.sizes}

    def notes_read(self, cap: int) -> float:
        """Of one patient, on average."""
        return self.mean({notes: min(notes, cap) for notes in self.sizes})

    def weight_limit(self, cap: int, sampled: int, confidence: float) -> tuple[float, float]:
        """The most that one patient may weigh, and the share of patients whose leaks that could hide.

        Without a limit, one patient with a thousand notes would ruin the bound for all. The limit is the one that is
        best for a sample with no leak: it never depends on what was found.
        """
        clean = clopper_pearson_upper(0, sampled, confidence) or 1.0
        heaviest_first = sorted(((max(1.0, notes / cap), count) for notes, count in self.sizes.items()), reverse=True)
        total, above, chance, choices = self.patients, 0, 0.0, []
        for weight, count in [*heaviest_first, (1.0, 0)]:
            choices.append((weight, max(0.0, above - weight * chance) / total))
            above, chance = above + count, chance + count / weight
        return min(choices, key=lambda choice: choice[0] * clean + choice[1])


class Sampled:
    """One patient of a sample, who has `notes` in the release, and the counts in those that were `read`.

    One who `is_lost` left the project before all their drawn notes were read, which may have been no accident.
    """

    def __init__(self, notes: int, read: Sequence[Counts], *, is_lost: bool = False) -> None:
        self.read, self.is_lost = len(read), is_lost
        self.weight = max(1.0, notes / max(len(read), 1))
        self.totals: dict[str, list[int]] = {}
        self.leaks = self.leaking_notes = 0
        for note in read:
            before = self.leaks
            for kind, (spans, leaks) in note.items():
                total = self.totals.setdefault(kind, [0, 0])
                total[0] += spans
                total[1] += leaks
                self.leaks += leaks
            self.leaking_notes += self.leaks > before

    @property
    def score(self) -> float:
        """Its mean over the choice of notes is at least 1 for a patient with any leak, and 0 for one with none.

        A patient's only leaking note is read once in `weight` times, so it stands for that many patients. Where two
        were read, others like them are seldom missed, and the single finds already make up for those who are.
        """
        leaking = self.leaking_notes
        return self.weight if leaking == 1 else float(leaking > 1 or self.is_lost)


@dataclass(frozen=True, slots=True)
class Share:
    """`found` of `of` in the notes that were read; the estimate and the upper bound for the whole release."""

    found: int
    of: int
    value: float | None
    upper: float | None

    def at_least(self, other: "Share") -> "Share":
        return other if (other.upper or 0) > (self.upper or 0) else self

    def widened(self, factor: float) -> "Share":
        return replace(self, upper=self.upper and min(1.0, self.upper * factor))

    def with_unread(self, share: float) -> "Share":
        return self if self.upper is None else replace(self, upper=self.upper + (1 - self.upper) * share)


@dataclass(frozen=True, slots=True)
class Figures:
    patients: Share  # Those with any leak.
    leaks: Share
    by_kind: Mapping[str, Share] = field(default_factory=dict)
    notes: int = 0
    capped: int = 0  # Patients with notes that were not read.
    confidence: float = FIRST_CONFIDENCE
    lost: int = 0  # Patients who count as having a leak because they could not be read.
    is_census: bool = False

    def at_least(self, other: "Figures") -> "Figures":
        """Each figure from whichever has the higher bound."""
        kinds = {**other.by_kind, **self.by_kind}
        return replace(
            self,
            is_census=self.is_census and self.patients.at_least(other.patients) is self.patients,
            patients=self.patients.at_least(other.patients),
            leaks=self.leaks.at_least(other.leaks),
            by_kind={kind: share.at_least(other.by_kind.get(kind, share)) for kind, share in kinds.items()},
        )

    def widened(self, factor: float) -> "Figures":
        """For a release that has shrunk by this factor, in case all of its leaks are in what is left."""
        by_kind = {kind: share.widened(factor) for kind, share in self.by_kind.items()}
        return replace(self, patients=self.patients.widened(factor), leaks=self.leaks.widened(factor), by_kind=by_kind)

    def with_unread(self, share: float) -> "Figures":
        """For a release of which this share was kept from the annotators, in case all of its identifiers leak."""
        by_kind = {kind: one.with_unread(share) for kind, one in self.by_kind.items()}
        return replace(self, leaks=self.leaks.with_unread(share), by_kind=by_kind)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Figures":
        shares: dict[str, Any] = {name: Share(**data[name]) for name in ("patients", "leaks")}
        return cls(**{**data, **shares, "by_kind": {kind: Share(**one) for kind, one in data["by_kind"].items()}})


def confidence_at(look: int) -> float:
    """Whoever adds samples until the bound passes gives chance several tries, so later looks are held to more."""
    return FIRST_CONFIDENCE if look == 1 else 1 - LATER_LOOKS_ERROR / (look * (look - 1))


def figures_of(sample: Sequence[Sampled], frame: Frame, cap: int, confidence: float = FIRST_CONFIDENCE) -> Figures:
    capped = sum(one.weight > 1 for one in sample)
    lost = sum(one.is_lost and not one.leaking_notes for one in sample)
    is_census = len(sample) == frame.patients and not capped and not lost
    kinds: dict[str, list[tuple[float, int, int]]] = {}
    overall = []
    for one in sample:
        weight, totals = one.weight, one.totals
        overall.append((weight, sum(spans for spans, _ in totals.values()), one.leaks))
        for kind, (spans, leaks) in totals.items():
            kinds.setdefault(kind, []).append((weight, spans, leaks))
    identifiers = sum(weight * spans for weight, spans, _ in overall) / max(len(sample), 1)
    return Figures(
        patients=_patients_with_leak(sample, frame, cap, confidence),
        leaks=_leak_rate(overall, confidence, is_census),
        by_kind={kind: _leak_rate(kinds[kind], confidence, is_census, identifiers) for kind in sorted(kinds)},
        notes=sum(one.read for one in sample),
        capped=capped,
        lost=lost,
        confidence=confidence,
        is_census=is_census,
    )


def patients_upper(scores: Sequence[float], sampled: int, frame: Frame, cap: int, confidence: float) -> float:
    """Clopper-Pearson's bound where the cap bites nobody."""
    limit, hidden = frame.weight_limit(cap, sampled, confidence)
    upper = weighted_clopper_pearson_upper([min(score, limit) for score in scores], sampled, limit, confidence)
    return 1.0 if upper is None else min(1.0, upper + hidden)


def _patients_with_leak(sample: Sequence[Sampled], frame: Frame, cap: int, confidence: float) -> Share:
    if not sample:
        return Share(0, 0, None, None)
    scores = [score for one in sample if (score := one.score)]
    upper = patients_upper(scores, len(sample), frame, cap, confidence)
    if len(sample) <= frame.patients:
        # No more can leak than those who are not known to be clean, which decides in a small release.
        cleared = sum(one.weight == 1 and not one.score for one in sample)
        upper = min(upper, (frame.patients - cleared) / frame.patients)
    return Share(
        sum(one.leaking_notes > 0 for one in sample), len(sample), min(sum(scores) / len(sample), upper), upper
    )


def _leak_rate(
    patients: Sequence[tuple[float, int, int]], confidence: float, is_census: bool, bunch: float = 0
) -> Share:
    """From each patient's weight, identifiers and leaks: Fay and Feuer's bound, with one added patient.

    That patient leaks the larger of the most leaks seen and the mean identifiers of a patient who has any, or more in
    two cases where those were seen to fall short. Where records differ in length, the few long ones hold most leaks and
    are seldom drawn: so also a record as long as the average identifier's, leaking as badly as those that leak. And one
    kind can come in a bunch, such as a table of dates: so also the most of it in one patient, up to `bunch`.
    """
    sizes = [weight * spans for weight, spans, _ in patients if spans]
    if not sizes:
        return Share(0, 0, None, None)
    leaked = [weight * leaks for weight, _, leaks in patients if leaks]
    total, lost = sum(sizes), sum(leaked)
    badly = lost / sum(weight * spans for weight, spans, leaks in patients if leaks) if leaked else 0
    added = max(total / len(sizes), *leaked, badly * sum(size**2 for size in sizes) / total, min(max(sizes), bunch))
    upper = lost / total if is_census else min(1.0, fay_feuer_upper(leaked, added, confidence) / total)
    return Share(sum(leaks for _, _, leaks in patients), sum(spans for _, spans, _ in patients), lost / total, upper)
