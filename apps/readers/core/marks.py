"""A reader's marks on one note. Nothing here knows the answer key, so no refusal can hint at it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from apps.base.core.errors import ClinSynthError

CONFIDENCES = {"guess": "A guess", "likely": "Likely", "sure": "Sure"}
USUAL_CONFIDENCE = "likely"
LONGEST_REASON = 500
MOST_MARKS = 2000  # On one note.


@dataclass(frozen=True, slots=True, order=True)
class Mark:
    """Text that a reader believes is real. `label` is a kind. In a change, a `reason` of None keeps the old one."""

    start: int
    end: int
    label: str
    confidence: str = field(default=USUAL_CONFIDENCE, compare=False)
    reason: str | None = field(default=None, compare=False)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def load(data: Iterable[Mapping[str, Any]]) -> list[Mark]:
    return [Mark(**one) for one in data]


def apply_change(
    marks: Iterable[Mark], *, add: Sequence[Mark], remove: Sequence[Mark], text: str, kinds: Collection[str]
) -> list[Mark]:
    """Remove, then add. Adding a mark that is there already changes its confidence and its reason."""
    held = {mark: mark for mark in marks}
    gone = [held.pop(mark) for mark in remove if mark in held]
    for mark in add:
        if not 0 <= mark.start < mark.end <= len(text):
            raise ClinSynthError(f"A mark from {mark.start} to {mark.end} is empty, or lies outside the note.")
        if mark.label not in kinds:
            raise ClinSynthError(f"A mark's label must be one of {', '.join(kinds)}.")
        earlier = held.pop(mark, None) or next((one for one in gone if overlap(one, mark)), None)
        kept = earlier.reason if earlier else ""
        held[mark] = replace(mark, reason=kept if mark.reason is None else mark.reason)
    if len(held) > MOST_MARKS:
        raise ClinSynthError(f"A note takes at most {MOST_MARKS:,} marks.")
    return sorted(held.values())


def overlap(one: Any, other: Any) -> int:
    """How many characters two things with a `start` and an `end` share."""
    return int(max(0, min(one.end, other.end) - max(one.start, other.start)))
