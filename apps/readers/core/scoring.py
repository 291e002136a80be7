"""Scoring marks against the answer key, as Carrell et al. (2020) did."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from apps.readers.core.keys import Instance
from apps.readers.core.marks import Mark, overlap
from apps.readers.core.significance import Table, chi_square, permutation_p

Place = tuple[int, int]  # A note's number, and an instance's position in that note's key.


@dataclass(frozen=True)
class Score:
    """One kind in one corpus. What has no meaning is None: with no leaks there was nothing to find."""

    counts: Table
    entities: Table

    @property
    def instances(self) -> int:
        return self.counts.size

    @property
    def leaks(self) -> int:
        return self.counts.leaked

    @property
    def marks(self) -> int:
        return self.counts.marked

    @property
    def found(self) -> int:
        return self.counts.found

    @property
    def recall(self) -> float | None:
        return self.found / self.leaks if self.leaks else None

    @property
    def precision(self) -> float | None:
        return self.found / self.marks if self.marks and self.leaks else None

    @property
    def f1(self) -> float | None:
        return 2 * self.found / (self.marks + self.leaks) if self.marks and self.leaks else None

    @property
    def chance(self) -> float | None:
        return self.leaks / self.instances if self.leaks else None

    @property
    def published_test(self) -> tuple[float, float] | None:
        """Chi-square and its p, which the published study worked out only where recall exceeded chance."""
        return chi_square(self.counts) if self.found * self.instances > self.leaks**2 else None

    @cached_property
    def p(self) -> float | None:
        return permutation_p(self.entities, self.counts) if self.marks and self.leaks else None

    def is_significant(self, level: float) -> bool:
        return self.p is not None and self.p < level


@dataclass(frozen=True, slots=True)
class Placed:
    """A reader's marks on one corpus. `strays` lie on no instance of an attacked kind, and are by the marks' labels."""

    on: dict[Place, Mark] = field(default_factory=dict)
    strays: Counter[str] = field(default_factory=Counter)


def instance_under(mark: Mark, instances: Sequence[Instance]) -> int | None:
    """The one that it overlaps most. A tie goes to its own kind, then to the first, and never by what leaked."""
    touched = [(size, one.kind == mark.label, -at) for at, one in enumerate(instances) if (size := overlap(mark, one))]
    return -max(touched)[2] if touched else None


class Key:
    """A corpus's instances of the attacked kinds, by the numbers of their notes."""

    def __init__(self, notes: Mapping[int, Sequence[Instance]], kinds: Collection[str]) -> None:
        self.kinds = list(kinds)
        self.notes = {number: [one for one in own if one.kind in kinds] for number, own in notes.items()}
        self.instances = {(number, at): one for number, own in self.notes.items() for at, one in enumerate(own)}
        self._all, self._leaked = self._counts(self.instances)

    def place(self, marks: Mapping[int, Iterable[Mark]]) -> Placed:
        """A mark counts for its instance's kind, whatever the reader called it: the leak is found either way."""
        placed = Placed()
        for number, own in marks.items():
            for mark in own:
                at = instance_under(mark, self.notes.get(number, ()))
                if at is None:
                    placed.strays[mark.label] += 1
                else:
                    placed.on.setdefault((number, at), mark)
        return placed

    def score(self, marked: Iterable[Place]) -> dict[str, Score]:
        chosen, found = self._counts(marked)
        parts = (self._all, self._leaked, chosen, found)
        return {
            kind: Score(Table(*(part[0][kind] for part in parts)), Table(*(part[1][kind] for part in parts)))
            for kind in self.kinds
        }

    def _counts(self, places: Iterable[Place]) -> list[tuple[Counter[str], Counter[str]]]:
        """Instances and entities by kind: of all these places, and then of the leaks among them."""
        every = [self.instances[place] for place in set(places)]
        return [
            (Counter(one.kind for one in some), Counter(kind for kind, _ in {(one.kind, one.entity) for one in some}))
            for some in (every, [one for one in every if one.leaked])
        ]
