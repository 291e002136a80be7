"""The leak budget: how leaks trade against over-scrubbing, and the threshold that a budget calls for."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from apps.base.core.errors import ClinSynthError
from apps.corpora.core.kinds import Kind
from apps.corpora.core.schemes import Scheme

# Below this many patients, the spread of leaks between patients cannot be estimated.
FEWEST_PATIENTS = 10


class BudgetError(ClinSynthError):
    """A leak budget that the tagger cannot be shown to keep."""


@dataclass(frozen=True, slots=True)
class CurvePoint:
    """Out-of-fold results at one threshold. A threshold of 1 adds nothing to the tagger's best reading."""

    threshold: float
    leaks: int
    leak_rate: float
    upper_bound: float
    over_scrub_rate: float | None
    patients_with_leak: int


class Miss(NamedTuple):
    """A gold span that leaked at some of the curve's points, or that other labels (`under`) covered there."""

    cluster: int
    patient: int
    label: str
    under: tuple[str, ...]
    places: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Tally:
    """The counts behind a curve, from which that of any labels can be worked out. `gold` has each cluster's spans."""

    kinds: Mapping[str, Kind]
    gold: tuple[Mapping[str, int], ...]
    misses: tuple[Miss, ...]

    def curve(
        self, dial: Sequence[tuple[float, float | None]], labels: set[str], patients: int, folds: int
    ) -> "LeakCurve":
        """`dial` has each threshold with its over-scrub rate. A span hidden under a label that is kept has leaked."""
        from apps.stats.intervals import korn_graubard_upper

        gold = [sum(count for label, count in counts.items() if label in labels) for counts in self.gold]
        if not sum(gold):
            raise BudgetError("the gold held none of the kinds that are replaced, so their leaks were never measured")
        leaks = [m for m in self.misses if m.label in labels and not (m.under and labels.issuperset(m.under))]
        points = []
        for place, (threshold, over_scrub_rate) in enumerate(dial):
            own, counts = [miss for miss in leaks if place in miss.places], [0] * len(gold)
            for miss in own:
                counts[miss.cluster] += 1
            bound, leaking = korn_graubard_upper(counts, gold) or 1.0, len({miss.patient for miss in own})
            points.append(CurvePoint(threshold, len(own), len(own) / sum(gold), bound, over_scrub_rate, leaking))
        return LeakCurve(tuple(points), sum(gold), patients, folds, self)

    def as_dict(self) -> dict[str, Any]:
        misses = [[*miss[:3], list(miss.under), list(miss.places)] for miss in self.misses]
        return {
            "kinds": {label: kind.value for label, kind in self.kinds.items()},
            "gold": list(self.gold),
            "misses": misses,
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Tally":
        misses = (Miss(row[0], row[1], row[2], tuple(row[3]), tuple(row[4])) for row in fields["misses"])
        return cls({label: Kind(kind) for label, kind in fields["kinds"].items()}, tuple(fields["gold"]), tuple(misses))


class Cover(NamedTuple):
    """A defended model's rule for hiding its leaks among words tagged in vain, of which the gold had `words`.

    With a budget of `up_to_budget` or less, it scrubs on until there are `words_a_leak` of them for each leak, but
    never past `most_over_scrub`. Under a looser budget there are too many leaks to hide.
    """

    words: int
    words_a_leak: int = 40
    most_over_scrub: float = 0.009
    up_to_budget: float = 0.01

    def lowered(self, points: Sequence[CurvePoint], budget: float) -> CurvePoint:
        """The first of `points`, or a later one that keeps the budget too."""
        chosen = points[0]
        for point in points[1:] if budget <= self.up_to_budget else ():
            is_hidden = (chosen.over_scrub_rate or 0) * self.words >= self.words_a_leak * chosen.leaks
            if is_hidden or (point.over_scrub_rate or 0) > self.most_over_scrub:
                break
            chosen = point if point.upper_bound <= budget else chosen
        return chosen


@dataclass(frozen=True, slots=True)
class LeakCurve:
    """`points` run from the highest threshold to the lowest."""

    points: tuple[CurvePoint, ...]
    gold_spans: int
    patients: int
    folds: int
    tally: Tally | None = field(default=None, repr=False)
    cover: Cover | None = None
    # A release asks for the curve of its kinds once for each patient.
    _of_labels: dict[frozenset[str], "LeakCurve"] = field(default_factory=dict, init=False, repr=False, compare=False)

    def for_kinds(self, kinds: Collection[Kind] | None, scheme: Scheme | None = None) -> "LeakCurve":
        """The curve of leaks among some kinds only. `scheme` gives the labels' kinds, if they have been changed."""
        if kinds is None or self.tally is None:
            return self
        own = self.tally.kinds
        labels = frozenset(label for label in own if (scheme.kind_of(label) if scheme else own[label]) in kinds)
        if labels not in self._of_labels:
            dial = [(point.threshold, point.over_scrub_rate) for point in self.points]
            curve = self.tally.curve(dial, set(labels), self.patients, self.folds)
            self._of_labels[labels] = replace(curve, cover=self.cover)
        return self._of_labels[labels]

    @property
    def lowest_budget(self) -> float:
        """The smallest budget that some threshold keeps, rounded up to a figure that a person can type."""
        return math.ceil(min(point.upper_bound for point in self.points) * 10_000) / 10_000

    def point_for(self, max_leak_rate: float) -> CurvePoint:
        """The point that scrubs least among those whose upper bound is within the budget, or else its `cover`."""
        if not 0 < max_leak_rate <= 1:
            raise BudgetError("a leak budget is a share above 0 and at most 1: 0.01 means 1%")
        for at, point in enumerate(self.points):
            if point.upper_bound <= max_leak_rate:
                return self.cover.lowered(self.points[at:], max_leak_rate) if self.cover else point
        budget = f"a leak budget of {max_leak_rate * 100:g}%"
        lowest = f"the lowest that this tagger can keep is {self.lowest_budget:g} ({self.lowest_budget:.2%})"
        fewest = min(point.leaks for point in self.points)
        if fewest / self.gold_spans >= max_leak_rate:
            raise BudgetError(
                f"no threshold reaches {budget}: at best {fewest:,} of {self.gold_spans:,} gold spans leaked out of "
                f"fold; {lowest}. Train on more gold"
            )
        raise BudgetError(
            f"gold is too scarce to show {budget}: it has {self.gold_spans:,} spans, and about "
            f"{self._spans_needed(max_leak_rate):,} would do; {lowest}"
        )

    def _spans_needed(self, max_leak_rate: float) -> int:
        """How much gold would bring the bound within the budget if leaks kept their rate and their clustering."""
        best = min(self.points, key=lambda point: (point.leaks, point.upper_bound))
        shrink = (best.upper_bound - best.leak_rate) / (max_leak_rate - best.leak_rate)
        # The margin falls with the sample's size where nothing leaks, and otherwise with its root.
        needed = self.gold_spans * (shrink**2 if best.leaks else shrink)
        return math.ceil(needed / 100) * 100

    def as_dict(self) -> dict[str, Any]:
        return {
            "points": [asdict(point) for point in self.points],
            **{name: getattr(self, name) for name in ("gold_spans", "patients", "folds")},
            "tally": self.tally.as_dict() if self.tally else None,
            **({"cover": self.cover._asdict()} if self.cover else {}),
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "LeakCurve":
        points = tuple(CurvePoint(**point) for point in fields["points"])
        tally = Tally.from_dict(fields["tally"]) if fields.get("tally") else None
        cover = Cover(**fields["cover"]) if fields.get("cover") else None
        return cls(points, fields["gold_spans"], fields["patients"], fields["folds"], tally, cover)
