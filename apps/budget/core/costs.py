"""Privacy costs, which add up by basic composition: ε to ε, and δ to δ."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from apps.base.core.errors import ClinSynthError

DEFAULT_DELTA = 1e-6
MOST_EPSILON = 1000.0
LEAST_DELTA, MOST_DELTA = 1e-15, 0.01

# Sums of floats are not exact, and 0.1 + 0.2 has to fit in 0.3.
_DIGITS = 12
_SHOWN_DIGITS = 4


@dataclass(frozen=True, slots=True)
class Cost:
    epsilon: float = 0.0
    delta: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(_sum(self.epsilon, other.epsilon), _sum(self.delta, other.delta))

    def __sub__(self, other: "Cost") -> "Cost":
        """What is left, which is never less than nothing."""
        return Cost(max(_sum(self.epsilon, -other.epsilon), 0.0), max(_sum(self.delta, -other.delta), 0.0))

    def fits(self, limit: "Cost") -> bool:
        return _exact(self.epsilon) <= _exact(limit.epsilon) and _exact(self.delta) <= _exact(limit.delta)

    def checked(self) -> "Cost":
        """Refuses what is no guarantee at all. Not-a-number fails each comparison, and so is refused too."""
        if not 0 < self.epsilon <= MOST_EPSILON:
            raise ClinSynthError(f"ε must be above 0, and at most {MOST_EPSILON:g}.")
        if not LEAST_DELTA <= self.delta <= MOST_DELTA:
            raise ClinSynthError(f"δ must be from {LEAST_DELTA:g} to {MOST_DELTA:g}.")
        return self


def share_of_delta(epsilon: float, left: Cost | None) -> float:
    """A run's δ where it names none: as large a part of the δ left as it takes of the ε, so both run out together."""
    if left is None or left.epsilon <= 0 or left.delta < LEAST_DELTA:
        return DEFAULT_DELTA
    share = left.delta * min(epsilon / left.epsilon, 1)
    return max(float(_rounded(share, _SHOWN_DIGITS, ROUND_FLOOR)), LEAST_DELTA)


def as_spent(value: float) -> str:
    """For reading. Rounded up, so that no cost looks smaller than it is."""
    return f"{float(_rounded(value, _SHOWN_DIGITS, ROUND_CEILING)):g}"


def as_left(value: float) -> str:
    """For reading. Rounded down, so that a run may ask for all that is shown."""
    return f"{float(_rounded(value, _SHOWN_DIGITS, ROUND_FLOOR)):g}"


def _exact(value: float) -> Decimal:
    return Context(prec=_DIGITS).create_decimal(repr(float(value)))


def _sum(first: float, second: float) -> float:
    return float(_exact(first) + _exact(second))


def _rounded(value: float, digits: int, rounding: str) -> Decimal:
    return Context(prec=digits, rounding=rounding).plus(_exact(value))
