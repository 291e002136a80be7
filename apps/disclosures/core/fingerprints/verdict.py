"""Says whose copy an excerpt came from, and how surely.

The rival to "it came from this copy" is that it came from another, or from none, and that whoever wrote or altered it
hit on this copy's surrogates by luck. Beforehand, no copy is as likely as all copies together. Every chance errs high,
so a confidence errs low.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import prod
from typing import NamedTuple

from apps.disclosures.core.fingerprints.matching import Sighting

SURE = 0.99
MOST_CONFIDENCE = 0.9999
# That another note has one given surrogate or shifted date in the same place.
_PIN_CHANCE = 0.1


class Outcome(StrEnum):
    """The values are stored."""

    COPY = "copy"
    MIXTURE = "mixture"
    UNSURE = "unsure"
    NONE = "none"


class Seen(NamedTuple):
    """A sighting, with the ids of what it was found in."""

    recipient: str
    copy: str
    patient: str
    note: str
    sighting: Sighting


@dataclass(frozen=True, slots=True)
class Source:
    """`copies` are those of the recipient's that fit best: versions and formats of a note have the same marks."""

    recipient: str
    confidence: float
    marks: int
    copies: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Verdict:
    """`sources` are named surely. Short of that, `fitting` recipients are level at a confidence of `lead`."""

    outcome: Outcome
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()
    fitting: int = 0
    lead: float = 0.0


def judge(found: Iterable[Seen], *, recipients: int, notes: int) -> Verdict:
    """`recipients` hold marked copies, in which up to `notes` different notes were searched."""
    seen = _longest(list(found))
    evidence = _Evidence(seen, recipients, notes)
    codes: dict[str, set[str]] = defaultdict(set)
    for one in seen:
        codes[one.recipient].add(one.sighting.code)
    placed = {one.sighting.code for one in seen if evidence.tries(one.sighting.pins) == 1}
    is_mixed = bool(placed) and not any(placed <= own for own in codes.values())

    sources: list[Source] = []
    left, level = dict(codes), []
    while left:
        best = min(left, key=lambda recipient: (evidence.luck(left[recipient]), recipient))
        confidence = evidence.confidence(best, left)
        if confidence < SURE:
            level = [confidence for own in left.values() if own == left[best] and evidence.luck(own) < 1]
            break
        own = [one for one in seen if one.recipient == best]
        sources.append(Source(best, confidence, len(codes[best]), _best_fitting(own)))
        # What one copy explains is no evidence against another.
        left = {recipient: rest - codes[best] for recipient, rest in left.items() if rest - codes[best]}

    named = {source.recipient for source in sources}
    located = [one for one in seen if one.recipient in named or one.sighting.code in placed]
    found_notes = tuple(dict.fromkeys(one.note for one in sorted(located, key=lambda one: one.sighting.place)))
    if is_mixed or len(sources) > 1:
        return Verdict(Outcome.MIXTURE, tuple(sources), found_notes)
    if sources:
        return Verdict(Outcome.COPY, tuple(sources), found_notes)
    return Verdict(Outcome.UNSURE, (), found_notes, len(level), level[0]) if level else Verdict(Outcome.NONE)


class _Evidence:
    def __init__(self, seen: Sequence[Seen], recipients: int, notes: int) -> None:
        self._recipients, self._notes = recipients, notes
        self._marks = {one.sighting.code: (one.patient, one.sighting.chance) for one in seen}
        self._pins: dict[str, set[str]] = defaultdict(set)
        for one in seen:
            self._pins[one.sighting.code] |= one.sighting.pins

    def tries(self, pins: Collection[str]) -> float:
        """Unless other surrogates show which note this is, a mark has had as many tries as there are notes."""
        return max(self._notes * _PIN_CHANCE ** len(pins), 1.0)

    def luck(self, codes: set[str]) -> float:
        """The chance of all these marks in text that does not come from a copy with them."""
        chances: dict[str, float] = defaultdict(lambda: 1.0)
        pins: dict[str, set[str]] = defaultdict(set)
        for code in sorted(codes):
            patient, chance = self._marks[code]
            chances[patient] *= chance
            pins[patient] |= self._pins[code]
        return prod(min(chance * self.tries(pins[patient]), 1.0) for patient, chance in chances.items())

    def confidence(self, recipient: str, codes: Mapping[str, set[str]]) -> float:
        own = codes[recipient]
        rivals = [self.luck(own - other) for name, other in codes.items() if name != recipient]
        unseen = max(self._recipients - 1 - len(rivals), 0)
        return min(1 / (1 + sum(rivals) + (unseen + self._recipients) * self.luck(own)), MOST_CONFIDENCE)


def _longest(seen: Sequence[Seen]) -> list[Seen]:
    """At the end of a note nothing follows a mark, so one copy's "Martín" is seen in another's "Martínez"."""
    ends: dict[int, int] = {}
    starts: dict[int, int] = {}
    for start, end in (one.sighting.place for one in seen):
        ends[start], starts[end] = max(ends.get(start, end), end), min(starts.get(end, start), start)
    return [one for one in seen if one.sighting.place == (starts[one.sighting.place[1]], ends[one.sighting.place[0]])]


def _best_fitting(seen: Sequence[Seen]) -> tuple[str, ...]:
    """For each mark, the copies with which the excerpt agrees furthest around it."""
    reach: dict[tuple[int, int], int] = defaultdict(int)
    for one in seen:
        reach[one.sighting.place] = max(reach[one.sighting.place], one.sighting.reach)
    return tuple(sorted({one.copy for one in seen if one.sighting.reach == reach[one.sighting.place]}))
