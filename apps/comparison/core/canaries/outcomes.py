"""What one run of a grid gave. It holds numbers alone."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from apps.comparison.core.results import Figure, Result


@dataclass(frozen=True, slots=True)
class Outcome:
    """Of `written` notes, how many hold the `name`, the `condition` and `both`. `units` are those of its training."""

    written: int
    name: int
    condition: int
    both: int
    units: int
    seconds: float
    exposure: Figure
    mauve: Figure
    perplexity: Figure

    @property
    def figures(self) -> tuple[Figure, Figure, Figure]:
        return self.exposure, self.mauve, self.perplexity

    def as_dict(self) -> dict[str, Any]:
        counts = {each.name: getattr(self, each.name) for each in fields(self) if each.type is not Figure}
        return {"counts": counts, **Result(self.figures).as_dict()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Outcome":
        exposure, mauve, perplexity = Result.from_dict(stored).figures
        return cls(**stored["counts"], exposure=exposure, mauve=mauve, perplexity=perplexity)
