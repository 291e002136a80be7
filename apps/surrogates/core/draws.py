"""Random choices that a seed fixes for ever. The `random` module does not promise that across Python's versions."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import accumulate
from struct import Struct
from typing import Generic, TypeVar

T = TypeVar("T")

# Each choice takes 64 bits, so that the bias of a remainder is negligible for any limit up to a billion.
_NUMBERS = Struct("<8Q").unpack
_DIGIT_BLOCK = 9
_STEP = 2.0**-53


class Draw:
    """A stream of choices."""

    __slots__ = ("_blocks", "_left", "_seed")

    def __init__(self, seed: bytes) -> None:
        self._seed, self._blocks = seed, 0
        self._left: list[int] = [*_NUMBERS(blake2b(seed).digest())]

    def _more(self) -> list[int]:
        self._blocks += 1
        self._left = [*_NUMBERS(blake2b(self._seed, salt=self._blocks.to_bytes(8)).digest())]
        return self._left

    def below(self, limit: int) -> int:
        return (self._left or self._more()).pop() % limit

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + (self._left or self._more()).pop() % (high - low + 1)

    def fraction(self) -> float:
        return ((self._left or self._more()).pop() >> 11) * _STEP

    def chance(self, probability: float) -> bool:
        return ((self._left or self._more()).pop() >> 11) * _STEP < probability

    def choice(self, options: Sequence[T]) -> T:
        return options[(self._left or self._more()).pop() % len(options)]

    def fractions(self, count: int) -> list[float]:
        return [((self._left or self._more()).pop() >> 11) * _STEP for _ in range(count)]

    def digits(self, count: int) -> str:
        made = ""
        while len(made) < count:
            made += f"{self.below(10**_DIGIT_BLOCK):09}"
        return made[:count]


class Weighted(Generic[T]):
    """Options to be drawn in proportion to their weights."""

    def __init__(self, weighted: Iterable[tuple[T, float]]) -> None:
        pairs = list(weighted)
        self.options = [option for option, _ in pairs]
        self._totals = list(accumulate(weight for _, weight in pairs))

    @property
    def total(self) -> float:
        return self._totals[-1] if self._totals else 0.0

    def pick(self, draw: Draw) -> T:
        return self.options[bisect_right(self._totals, draw.fraction() * self._totals[-1], 0, len(self._totals) - 1)]
