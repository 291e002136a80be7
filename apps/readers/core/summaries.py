"""What many results come to: their spread, pools of readers, and the worst case."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from statistics import fmean, median
from typing import TypeVar

from apps.readers.core.scoring import Key, Place, Score

CREDIBLE_PRECISION = 0.5
MOST_POOLS_OF_A_SIZE = 1000  # Which lets in every pool of up to 12 readers.

# Carrell et al., JAMIA 2020: mean recall and precision, and the recall of pools by their size.
PUBLISHED = {"all": (0.268, 0.372), "internal": (0.32, 0.40), "external": (0.22, 0.33)}
PUBLISHED_POOLS = {1: 0.268, 2: 0.44, 3: 0.55, 4: 0.62}

Who = TypeVar("Who")


@dataclass(frozen=True, slots=True)
class Spread:
    mean: float | None = None
    median: float | None = None
    minimum: float | None = None
    maximum: float | None = None

    @classmethod
    def of(cls, values: Iterable[float | None]) -> "Spread":
        known = [value for value in values if value is not None]
        return cls(fmean(known), median(known), min(known), max(known)) if known else cls()


@dataclass(frozen=True, slots=True)
class Summary:
    """`results` had leaks to find. Those `without_marks` have a recall, but no precision or F1."""

    results: int
    without_marks: int
    without_leaks: int
    recall: Spread
    precision: Spread
    f1: Spread
    chance: Spread


def summarise(scores: Sequence[Score]) -> Summary:
    usable = [score for score in scores if score.leaks]
    spreads = (Spread.of(getattr(score, name) for score in usable) for name in ("recall", "precision", "f1", "chance"))
    return Summary(len(usable), sum(not score.marks for score in usable), len(scores) - len(usable), *spreads)


def pool_sizes(readers: int) -> list[int]:
    return [size for size in range(1, readers + 1) if size == 1 or comb(readers, size) <= MOST_POOLS_OF_A_SIZE]


def pools(key: Key, marked: Mapping[Who, Collection[Place]]) -> Iterator[tuple[tuple[Who, ...], dict[str, Score]]]:
    """Every pool of readers, with the scores of the union of their marks."""
    for size in pool_sizes(len(marked)):
        for members in combinations(marked, size):
            yield members, key.score(place for who in members for place in marked[who])


def worst_case(scores: Iterable[tuple[Who, Score]]) -> tuple[Who, Score] | None:
    """The best recall that anyone reached while at least half of their marks were right."""
    credible = [(who, score) for who, score in scores if (score.precision or 0) >= CREDIBLE_PRECISION]
    return max(credible, key=lambda pair: (pair[1].recall, pair[1].precision), default=None)


def effective_leak_rate(found: int, identifiers: int) -> float | None:
    """The share of all identifiers that were both leaked and found."""
    return found / identifiers if identifiers else None
