"""Agreement corrected for chance, on nominal values.

Both take how many units got each tuple of values, one value for each person who rated the unit. Where everyone always
gave the same value, chance explains all of it, and the coefficient is `None`.
"""

from collections import Counter
from collections.abc import Mapping

Ratings = Mapping[tuple[str, ...], int]


def cohen_kappa(ratings: Ratings) -> float | None:
    """Cohen (1960), for two people."""
    first: Counter[str] = Counter()
    second: Counter[str] = Counter()
    for (one, other), count in ratings.items():
        first[one] += count
        second[other] += count
    units = first.total()
    agreed = sum(count for (one, other), count in ratings.items() if one == other)
    by_chance = sum(first[value] * second[value] for value in first)
    return None if by_chance == units**2 else (agreed * units - by_chance) / (units**2 - by_chance)


def krippendorff_alpha(ratings: Ratings) -> float | None:
    """Krippendorff (2011), for any number of people, who need not all rate the same units."""
    totals: Counter[str] = Counter()
    observed = 0.0
    for values, count in ratings.items():
        if len(values) > 1:
            own = Counter(values)
            totals.update({value: times * count for value, times in own.items()})
            observed += count * _unlike_pairs(own) / (len(values) - 1)
    expected = _unlike_pairs(totals)
    return 1 - (totals.total() - 1) * observed / expected if expected else None


def _unlike_pairs(values: Counter[str]) -> int:
    return values.total() ** 2 - sum(times**2 for times in values.values())
