"""Strings as arrays of hashes, which can be joined and looked up for all of a note's tokens at once.

A string's hash is the polynomial of its bytes, modulo 2**64, so the hash of two joined strings follows from their own.
"""

from collections.abc import Sequence
from functools import lru_cache
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.taggers.core.learning.arrays import Integers

Hash = tuple[int, int]
Hashes = NDArray[np.uint64]

_BASE, _MODULUS = 0x9E3779B97F4A7C15, 1 << 64
# They start at the first power, so that every byte reaches the high bits. Bytes past the last add only their count.
_POWERS = [pow(_BASE, exponent, _MODULUS) for exponent in range(1, 513)]


def hash_of(text: str) -> Hash:
    """Its hash, and the factor for the hash of whatever follows it."""
    encoded = text.encode()
    return sum(map(mul, encoded, _POWERS)) % _MODULUS, _factor(len(encoded))


@lru_cache(maxsize=1024)
def _factor(length: int) -> int:
    return pow(_BASE, length, _MODULUS)


class Strings(NamedTuple):
    hashes: Hashes
    factors: Hashes

    def at(self, index: Any) -> "Strings":
        return Strings(self.hashes[index], self.factors[index])


@lru_cache(maxsize=256)
def strings(*texts: str) -> Strings:
    return Strings(*np.array([hash_of(text) for text in texts], np.uint64).T)


def joined(*parts: str | Strings) -> Hashes:
    """The hashes of the parts end to end. A plain string is the same in every place."""
    *earlier, last = (strings(part) if isinstance(part, str) else part for part in parts)
    hashes = last.hashes
    for part in reversed(earlier):
        hashes = hashes * part.factors + part.hashes
    return hashes


class Table:
    """The positions of some strings, found by their hashes."""

    def __init__(self, texts: Sequence[str]) -> None:
        hashes = np.array([*(hash_of(text)[0] for text in texts), _MODULUS - 1], np.uint64)
        self._positions = np.argsort(hashes)
        self._sorted, self.absent = hashes[self._positions], len(texts)
        bits = len(texts).bit_length() + 3
        self._shift = np.uint64(64 - bits)
        self._firsts = np.searchsorted(self._sorted, np.arange(1 << bits, dtype=np.uint64) << self._shift)

    def find(self, hashes: Hashes) -> Integers:
        """Each one's position, or `absent`. The high bits say where to look, which beats a binary search."""
        sought = hashes.ravel()
        at = self._firsts[(sought >> self._shift).view(np.int64)]
        behind = np.flatnonzero(self._sorted[at] < sought)
        while len(behind):
            at[behind] += 1
            behind = behind[self._sorted[at[behind]] < sought[behind]]
        return np.where(self._sorted[at] == sought, self._positions[at], self.absent).reshape(hashes.shape)
