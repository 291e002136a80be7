"""Spans while they are being worked on, and the changes that are made to them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from apps.base.core.errors import ClinSynthError
from apps.corpora.core.notes import Span

MAX_SPANS = 20_000


@dataclass(frozen=True, slots=True, order=True)
class Mark:
    """A span in a draft. An unconfirmed one was only proposed, and counts for nothing until somebody acts on it."""

    start: int
    end: int
    label: str
    unconfirmed: bool = False
    source: str = field(default="", compare=False)  # What proposed it, if no annotator did.
    by: str = field(default="", compare=False)  # The adjudicator who put it there.

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.label)

    @classmethod
    def of(cls, span: Span, *, unconfirmed: bool = False, source: str = "", by: str = "") -> "Mark":
        return cls(span.start, span.end, span.label, unconfirmed, source, by)

    def as_dict(self) -> dict[str, Any]:
        further = {"unconfirmed": self.unconfirmed, "source": self.source, "by": self.by}
        return self.span.as_dict() | {name: value for name, value in further.items() if value}


def load(stored: Iterable[Mapping[str, Any]]) -> list[Mark]:
    return [Mark(**fields) for fields in stored]


def dump(marks: Iterable[Mark]) -> list[dict[str, Any]]:
    return [mark.as_dict() for mark in sorted(marks)]


def confirmed(marks: Iterable[Mark]) -> list[Span]:
    return [mark.span for mark in marks if not mark.unconfirmed]


def overlap(one: Span | Mark, other: Span | Mark) -> bool:
    return one.start < other.end and other.start < one.end


def check_range(text: str, start: int, end: int) -> None:
    if start >= end:
        raise ClinSynthError(f"The span {start}–{end} does not end after it starts.")
    if start < 0 or end > len(text):
        raise ClinSynthError(f"The span {start}–{end} lies outside the text, which has {len(text):,} characters.")


def apply_change(
    marks: Sequence[Mark], *, add: Sequence[Mark], remove: Sequence[Mark], text: str, labels: Collection[str]
) -> list[Mark]:
    """Remove, then add. The same span twice is kept once, and confirming a proposal takes its place."""
    result = set(marks)
    for mark in remove:
        if mark not in marks:
            raise ClinSynthError(f"There is no such span at {mark.start}–{mark.end} to remove.")
        result.discard(mark)
    for mark in add:
        check_range(text, mark.start, mark.end)
        if text[mark.start : mark.end].isspace():
            raise ClinSynthError(f"The span {mark.start}–{mark.end} holds only white space.")
        if mark.label not in labels:
            raise ClinSynthError(f"The span {mark.start}–{mark.end} has an unknown label. Use: {', '.join(labels)}.")
        if Mark.of(mark.span) not in result:
            result.discard(Mark.of(mark.span, unconfirmed=True))
            result.add(mark)
    if len(result) > MAX_SPANS:
        raise ClinSynthError(f"A note can hold {MAX_SPANS:,} spans at most.")
    return sorted(result)


def check_finished(marks: Sequence[Mark], *, no_identifiers: bool, labels: Collection[str]) -> None:
    """Nothing becomes gold, or stays out of it, by default."""
    if undecided := sum(mark.unconfirmed for mark in marks):
        raise ClinSynthError(f"Confirm or remove every unconfirmed span before you finish: {undecided:,} left.")
    if gone := sorted({mark.label for mark in marks} - set(labels)):
        raise ClinSynthError(f"The scheme no longer has the label {gone[0]}. Give its spans another label.")
    if not marks and not no_identifiers:
        raise ClinSynthError("This note has no spans. To finish it, say that it has no identifiers.")
    if marks and no_identifiers:
        raise ClinSynthError("This note has spans, so it cannot be finished as having no identifiers.")
