"""Notes and spans, as every algorithm sees them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SYNTHETIC = "synthetic"  # The field of `meta` that is true on a generated note, and the start of its id.


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """A labelled stretch of text. Offsets count code points, and `end` is exclusive."""

    start: int
    end: int
    label: str
    score: float | None = field(default=None, compare=False)

    def as_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"start": self.start, "end": self.end, "label": self.label}
        if self.score is not None:
            fields["score"] = round(self.score, 4)
        return fields

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Span":
        """The inverse of `as_dict`, for data that is already checked."""
        return cls(fields["start"], fields["end"], fields["label"], fields.get("score"))


@dataclass(frozen=True, slots=True)
class Note:
    """One note, with its text exactly as given.

    `spans` is `None` where nobody has looked for identifiers, and empty where somebody looked and found none.
    """

    id: str
    text: str
    patient: str | None = None
    spans: tuple[Span, ...] | None = None
    meta: Mapping[str, Any] = field(default_factory=dict)

    @property
    def patient_key(self) -> str:
        """What groups this note with others: a note with no patient is its own patient."""
        return f"note:{self.id}" if self.patient is None else f"patient:{self.patient}"
