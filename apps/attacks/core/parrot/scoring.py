"""How well an attacker told leaks from surrogates."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from apps.attacks.core.rates import Rate, clustered_rate
from apps.corpora.core.kinds import Kind

# An attacker matters who exposes this share of the leaks, with more than this share of the accusations right.
FINDS_MANY, TOO_PRECISE = 0.2, 0.15


class Call(NamedTuple):
    """An attacker's decision on one instance."""

    patient: str
    kind: Kind
    is_leak: bool
    is_accused: bool


@dataclass(frozen=True, slots=True)
class Score:
    """`chance` is the precision of accusing at random."""

    instances: int
    leaks: int
    leaks_exposed: int
    surrogates_accused: int
    recall: Rate
    precision: Rate
    chance: Rate

    @property
    def finds_many(self) -> bool:
        return (self.recall.value or 0) >= FINDS_MANY

    @property
    def strength(self) -> tuple[bool, float, float]:
        """Among those who find a fifth of the leaks, the most precise is strongest. Among the rest, the best by F1."""
        f1 = 2 * self.leaks_exposed / max(self.leaks + self.leaks_exposed + self.surrogates_accused, 1)
        return self.finds_many, (self.precision.value or 0) if self.finds_many else f1, f1


@dataclass(frozen=True, slots=True)
class Cut:
    """The outcome of accusing only the instances that are most suspected."""

    leaks_exposed: int
    surrogates_accused: int
    recall: float
    precision: float


def score(calls: Iterable[Call]) -> Score:
    counts: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for call in calls:
        for column, holds in enumerate((True, call.is_leak, call.is_accused, call.is_leak and call.is_accused)):
            counts[call.patient][column] += holds
    instances, leaks, accused, exposed = ([row[column] for row in counts.values()] for column in range(4))
    return Score(
        sum(instances),
        sum(leaks),
        sum(exposed),
        sum(accused) - sum(exposed),
        clustered_rate(exposed, leaks),
        clustered_rate(exposed, accused),
        clustered_rate(leaks, instances),
    )


def score_by_kind(calls: Sequence[Call]) -> dict[str, Score]:
    kinds = {call.kind for call in calls}
    return {kind.value: score(call for call in calls if call.kind == kind) for kind in Kind if kind in kinds}


def cuts(suspects: Iterable[tuple[float, bool]], leaks: int) -> list[Cut]:
    """From each accused instance's suspicion and whether it leaked: a cut wherever one more leak is exposed.

    Instances that are suspected alike are accused together.
    """
    found, exposed, accused = [], 0, 0
    for _, tied in groupby(sorted(suspects, reverse=True), key=lambda suspect: suspect[0]):
        truths = [is_leak for _, is_leak in tied]
        exposed, accused = exposed + sum(truths), accused + len(truths)
        if any(truths):
            found.append(Cut(exposed, accused - exposed, exposed / leaks, exposed / accused))
    return found


def best_cut(curve: Iterable[Cut]) -> Cut | None:
    """The most precise that still finds a fifth of the leaks. It is chosen with the answers in hand."""
    return max((cut for cut in curve if cut.recall >= FINDS_MANY), key=lambda cut: cut.precision, default=None)
