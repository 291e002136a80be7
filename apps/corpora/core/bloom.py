"""A Bloom filter of longer runs of characters for each group of notes, which rules whole groups out of a search.

A long note has so many short runs that `sieve` alone lets a tenth of such notes through, for a name that none has. Here
each run sets up to three bits in one word of its group's filter, and one row holds that word of every group.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

GROUP = 64  # Notes.
MOST_ROWS_READ = 10
WORD = "<u8"

_LENGTHS = (3, 4, 5, 8)
_ROW_BITS, _MASK_BITS = 14, 12
ROWS = 2**_ROW_BITS

_MIX, _STIR = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)
_ONE, _NUMBERS = np.uint64(1), np.arange(2**_MASK_BITS, dtype=np.uint64)
_MASKS = _ONE << _NUMBERS % 64 | _ONE << _NUMBERS // 64 | _ONE << _NUMBERS * 2731 % 4093 % 64

Words = NDArray[np.uint64]


def _runs(folded: str) -> list[tuple[NDArray[np.intp], Words]]:
    """The row and the bits of each run, for each length, the longest first."""
    codes = np.frombuffer(folded.encode("utf-32-le", "surrogatepass"), "<u4")
    hashes, found = codes * _MIX, []
    for length in range(2, max(_LENGTHS) + 1):
        hashes = (hashes[:-1] + codes[length - 1 :]) * _MIX
        if length in _LENGTHS:
            stirred = (hashes ^ hashes >> 15) * _STIR >> (32 - _ROW_BITS - _MASK_BITS)
            found.append(((stirred >> _MASK_BITS).astype(np.intp), _MASKS.take(stirred & (2**_MASK_BITS - 1))))
    return found[::-1]


def rows_of(folded_texts: Sequence[str]) -> Words:
    """A row for each word of the filter, and a column for each group of these notes."""
    filters = np.zeros((-(-len(folded_texts) // GROUP), ROWS), WORD)
    for number, words in enumerate(filters):
        for rows, masks in _runs("\n".join(folded_texts[number * GROUP : (number + 1) * GROUP])):
            np.bitwise_or.at(words, rows, masks)
    return filters.T


def masks_of(folded_query: str) -> dict[int, int]:
    """By row, some of the bits that every group with this text has: those of its longest runs, from end to end."""
    chosen: dict[int, int] = {}
    for rows, masks in _runs(folded_query):
        room = min(MOST_ROWS_READ - len(chosen), len(rows))
        for place in np.linspace(0, len(rows) - 1, room).round().astype(int):
            chosen[int(rows[place])] = chosen.get(int(rows[place]), 0) | int(masks[place])
    return chosen


def in_all(rows: Mapping[int, bytes], masks: Mapping[int, int], notes: int) -> NDArray[np.bool_]:
    """For each note, whether its group has all of these bits. A row that is left out has none."""
    groups = np.ones(-(-notes // GROUP), bool)
    for row, mask in masks.items():
        groups &= row in rows and np.frombuffer(rows[row], WORD) & np.uint64(mask) == mask
    return groups.repeat(GROUP)[:notes]
