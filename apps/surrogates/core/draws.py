"""Random choices that a seed fixes for ever. The `random` module does not promise that across Python's versions."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Generic, TypeVar

T = TypeVar("T")

_BLOCK_BYTES = 64
_SPARE_BITS = 48  # Kept in hand, so that the bias of taking a remainder is negligible.
_DIGIT_BLOCK = 18
_FRACTION_STEPS = 1 << 32


class Draw:
    """A stream of choices."""

    __slots__ = ("_bits", "_blocks", "_pool", "_seed")

    def __init__(self, seed: bytes) -> None:
        self._seed, self._blocks, self._pool, self._bits = seed, 0, 0, 0

    def below(self, limit: int) -> int:
        needed = limit.bit_length()
        if self._bits < needed + _SPARE_BITS:
            size = max(_BLOCK_BYTES, (needed + _SPARE_BITS) // 8 + 1)
            block = hashlib.shake_256(self._seed + self._blocks.to_bytes(4)).digest(size)
            self._blocks, self._pool, self._bits = self._blocks + 1, int.from_bytes(block), size * 8
        self._bits -= needed
        self._pool, value = divmod(self._pool, limit)
        return value

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + self.below(high - low + 1)

    def fraction(self) -> float:
        return self.below(_FRACTION_STEPS) / _FRACTION_STEPS

    def chance(self, probability: float) -> bool:
        return self.fraction() < probability

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def digits(self, count: int) -> str:
        # In blocks, since Python refuses to print an integer of thousands of digits.
        sizes = [min(count - done, _DIGIT_BLOCK) for done in range(0, count, _DIGIT_BLOCK)]
        return "".join([str(self.below(10**size)).zfill(size) for size in sizes])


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
        return self.options[bisect_right(self._totals, draw.fraction() * self._totals[-1])]
