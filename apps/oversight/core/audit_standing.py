"""How far a release's audit samples can be relied on."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from apps.oversight.core.audit_bounds import Figures


class State(StrEnum):
    """Only `MEASURED` may pass a threshold."""

    MEASURED = "measured"
    RUNNING = "running"
    SPENT = "spent"
    STALE = "stale"
    BIASED = "biased"
    OTHER_DATA = "other-data"

    @property
    def caption(self) -> str:
        return {State.RUNNING: "Being annotated", State.OTHER_DATA: "Of another release"}.get(self, self.capitalize())


@dataclass(frozen=True, slots=True)
class Bounds:
    """All the samples that bear on one release, pooled."""

    state: State
    figures: Figures | None  # None until a sample is finished.
    sentence: str
    cautions: tuple[str, ...]
    samples: tuple[str, ...]  # Their ids.
    known_leaks: int  # Found by any sample, and still in this release.
    link: str

    @property
    def is_measured(self) -> bool:
        return self.state == State.MEASURED

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Bounds":
        figures = data["figures"] and Figures.from_dict(data["figures"])
        sequences = {name: tuple(data[name]) for name in ("cautions", "samples")}
        return cls(**{**data, **sequences, "state": State(data["state"]), "figures": figures})
