"""Whether a reader did better than guessing."""

from dataclasses import dataclass
from math import comb, erfc, sqrt

ALPHA = 0.05


@dataclass(frozen=True, slots=True)
class Table:
    """The 2×2 table of marked against leaked, by its margins."""

    size: int
    leaked: int
    marked: int
    found: int


def corrected_level(results: int) -> float:
    return ALPHA / max(results, 1)


def chi_square(table: Table) -> tuple[float, float] | None:
    """Pearson's statistic, with no continuity correction, and its p. None where a margin is empty."""
    margins = table.leaked * (table.size - table.leaked) * table.marked * (table.size - table.marked)
    if not margins:
        return None
    statistic = table.size * (table.found * table.size - table.leaked * table.marked) ** 2 / margins
    return statistic, erfc(sqrt(statistic / 2))


def shuffled_p(table: Table) -> float:
    """The share of all ways to place the marks that find at least as many leaks: counted exactly, not sampled."""
    size, leaked, marked = table.size, table.leaked, table.marked
    as_good = range(table.found, min(leaked, marked) + 1)
    return sum(comb(leaked, found) * comb(size - leaked, marked - found) for found in as_good) / comb(size, marked)


def permutation_p(entities: Table, instances: Table) -> float:
    """The test over whole entities, which is the one that decides.

    People mark every mention of a name together, so a lucky guess at one name is one piece of luck and not ten. But
    someone who marks single mentions at random is likelier to touch a name that recurs, which shuffling entities does
    not allow for. The larger of the two p values is valid for both ways of guessing.
    """
    return max(shuffled_p(entities), shuffled_p(instances))
