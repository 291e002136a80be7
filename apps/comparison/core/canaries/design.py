"""What a grid holds, and which of its cells are one and the same run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from itertools import product
from typing import Any

from apps.base.core.errors import ClinSynthError
from apps.comparison.core.canaries.sentences import MOST_CANDIDATES, Canary
from apps.comparison.core.options import FEWEST_NOTES
from apps.synthesis.core.plans import Plan
from apps.taggers.core.settings import SettingError

DESIGN_VERSION = 1
COUNTS, EPSILONS = (0, 50, 200), (8.0, 16.0, math.inf)
NOTES, WRITTEN, CANDIDATES = 500, 500, 256
MOST_VALUES, MOST_NOTES, MOST_WRITTEN = 6, 100_000, 100_000


class Arrangement(StrEnum):
    """Whose notes hold the canary, and what the noise is made to hide."""

    PER_NOTE = "per-note"
    PER_PATIENT = "per-patient"
    SPREAD = "spread"

    @property
    def heading(self) -> str:
        return _HEADINGS[self]


_HEADINGS = {
    Arrangement.PER_NOTE: "One patient, per-note unit",
    Arrangement.PER_PATIENT: "One patient, per-patient unit",
    Arrangement.SPREAD: "Spread over many patients",
}


@dataclass(frozen=True, slots=True)
class Spot:
    """One cell of the grid. `count` notes hold the canary."""

    arrangement: Arrangement
    count: int
    epsilon: float

    @property
    def key(self) -> str:
        return f"{self.arrangement}-{self.count}-{self.epsilon!r}"

    @property
    def is_protected(self) -> bool:
        """Whether ε promises to hide the canary."""
        return self.arrangement == Arrangement.PER_PATIENT and math.isfinite(self.epsilon)


@dataclass(frozen=True, slots=True)
class Design:
    """`plan` gives the engine and its settings; each cell sets its own ε and unit.

    Each run learns from up to `notes` notes and writes `written`. The canary is ranked among `candidates`.
    """

    plan: Plan
    canary: Canary
    counts: Sequence[int] = COUNTS
    epsilons: Sequence[float] = EPSILONS
    arrangements: Sequence[Arrangement] = tuple(Arrangement)
    notes: int = NOTES
    written: int = WRITTEN
    candidates: int = CANDIDATES

    def __post_init__(self) -> None:
        object.__setattr__(self, "counts", tuple(sorted(set(self.counts))))
        object.__setattr__(self, "epsilons", tuple(sorted(set(map(float, self.epsilons)))))
        object.__setattr__(self, "arrangements", tuple(one for one in Arrangement if one in self.arrangements))
        if self.plan.unit != "patient":
            raise SettingError("leave the unit as it is: each arrangement sets its own", "unit")
        for name, what in (("counts", "counts"), ("epsilons", "values of ε"), ("arrangements", "arrangements")):
            if not 1 <= len(getattr(self, name)) <= MOST_VALUES:
                raise SettingError(f"a grid takes from 1 to {MOST_VALUES} {what}", name)
        if self.counts[0] < 0 or not self.counts[-1]:
            raise SettingError("no count may be below 0, and one must be above it", "counts")
        limits = {"notes": MOST_NOTES, "written": MOST_WRITTEN, "candidates": MOST_CANDIDATES}
        for name, most in limits.items():
            if not FEWEST_NOTES <= getattr(self, name) <= most:
                raise SettingError(f"{name} must be from {FEWEST_NOTES} to {most:,}", name)
        for epsilon in self.epsilons:
            try:
                self.plan_at(epsilon)
            except SettingError as error:
                raise SettingError(str(error), "epsilons") from None

    @property
    def spots(self) -> list[Spot]:
        return [Spot(*own) for own in product(self.arrangements, self.counts, self.epsilons)]

    def plan_at(self, epsilon: float) -> Plan:
        return replace(self.plan, epsilon=epsilon)

    def runs(self, *, has_one_note_each: bool) -> list[list[Spot]]:
        """The cells, grouped by the training that they share. The most telling come first."""
        shared: dict[object, list[Spot]] = {}
        for spot in sorted(self.spots, key=lambda spot: (-spot.count, -spot.epsilon)):
            units = spot.arrangement
            if units == Arrangement.PER_PATIENT and not spot.count:
                units = Arrangement.SPREAD  # With no canary, the patients are as they were.
            if units == Arrangement.SPREAD and has_one_note_each:
                units = Arrangement.PER_NOTE  # Each note is a patient already.
            shared.setdefault((units, spot.count, spot.epsilon), []).append(spot)
        return list(shared.values())

    def check_room(self, notes: int) -> None:
        """`notes` is how many there are to learn from, once some are held out."""
        if notes < FEWEST_NOTES:
            raise SettingError(f"too few notes to learn from: {notes:,}, and this takes {FEWEST_NOTES}", "source")
        if self.counts[-1] > notes:
            cause = f"the canary cannot go into {self.counts[-1]:,} notes, since a run learns from only {notes:,}"
            raise SettingError(cause, "counts")

    def as_dict(self) -> dict[str, Any]:
        """As JSON, where no privacy is an ε of null."""
        return {
            "version": DESIGN_VERSION,
            "plan": self.plan.as_dict(),
            "canary": asdict(self.canary),
            "counts": list(self.counts),
            "epsilons": [epsilon if math.isfinite(epsilon) else None for epsilon in self.epsilons],
            "arrangements": [one.value for one in self.arrangements],
            **{name: getattr(self, name) for name in ("notes", "written", "candidates")},
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Design":
        if fields["version"] > DESIGN_VERSION:
            raise ClinSynthError("this grid was made by a newer release of ClinSynth; upgrade")
        return cls(
            Plan.from_dict(fields["plan"]),
            Canary(**fields["canary"]),
            epsilons=[math.inf if epsilon is None else epsilon for epsilon in fields["epsilons"]],
            **{name: fields[name] for name in ("counts", "arrangements", "notes", "written", "candidates")},
        )
