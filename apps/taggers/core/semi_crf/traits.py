"""Features of whole segments, which no chain of tokens can have. Stored models depend on every number here.

Each is a 64-bit hash, worked out for all segments at once. A model knows those that its gold segments had.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from apps.taggers.core.learning.arrays import Integers
from apps.taggers.core.learning.passages import Passage
from apps.taggers.core.tokens import fold

Hashes = NDArray[np.uint64]

TRAITS = 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}


def known_traits(passages: Sequence[Passage], longest: int) -> Hashes:
    """The traits of gold segments in two passages or more, in order. Others would only be learnt by heart."""
    counts: Counter[int] = Counter()
    for passage in passages:
        hashes = _hashes(passage, longest)
        own = [hashes[first, stop - first - 1] for first, stop, _, _ in passage.gold if stop - first <= longest]
        counts.update({trait for traits in own for trait in traits.tolist()})
    return np.array([0, *sorted(trait for trait, count in counts.items() if count > 1 and trait)], np.uint64)


def traits_of(passage: Passage, longest: int, known: Hashes) -> Integers:
    """For each first token, number of further tokens and trait: its place among the known traits, or else 0."""
    hashes = _hashes(passage, longest)
    places = np.searchsorted(known, hashes) % len(known)
    return np.where(known[places] == hashes, places, 0).astype(np.int32)


def _hashes(passage: Passage, longest: int) -> Hashes:
    count = len(passage.tokens)

    def padded(values: Iterable[int]) -> Hashes:
        return np.array([*values, *[0] * (longest + 1)], np.int64).astype(np.uint64)

    words, shapes = (padded(_describe(word)[part] for word in passage.words) for part in (0, 1))
    gaps, brackets = padded(passage.gaps), padded(_BRACKETS.get(word, 0) for word in passage.words)
    commas = padded(word in ",;" for word in passage.words)
    before = np.roll(words, 1)[:count]
    hashes = np.empty((count, longest, TRAITS), np.uint64)
    text, shape, outline, depth, lines, parts = (np.zeros(count, np.uint64) for _ in range(6))
    for extra in range(longest):
        last, after = slice(extra, extra + count), slice(extra + 1, extra + 1 + count)
        text, depth, parts = _mix(text, words[last]), depth + brackets[last], parts + commas[last]
        shape = _mix(shape, shapes[last], gaps[last] * np.uint64(extra > 0))
        repeats = shapes[last] == shapes[extra - 1 : extra - 1 + count] if extra else False
        outline = np.where(repeats, outline, _mix(outline, shapes[last]))
        lines = lines | ((gaps[last] == 3) & (extra > 0))
        traits = (
            text,
            shape,
            outline,
            _mix(before, words[after], gaps[after]),
            _mix(words[:count], shapes[last], shapes[after]),
            _mix(depth, lines, np.minimum(parts, 3)),
        )
        for number, trait in enumerate(traits):
            hashes[:, extra, number] = trait * _MIXER + np.uint64(number + 1)
    return hashes


def _mix(hashes: Hashes, *parts: Hashes) -> Hashes:
    for part in parts:
        hashes = (hashes ^ (hashes >> np.uint64(29))) * _MIXER + part + np.uint64(1)
    return hashes


@lru_cache(maxsize=1 << 16)
def _describe(word: str) -> tuple[int, int]:
    if word[0].isalpha():
        shape = "X" if word.isupper() else "Xx" if word[0].isupper() else "x"
    else:
        shape = f"d{min(len(word), 10)}" if word[0].isdigit() else word
    return zlib.crc32(fold(word).encode(errors="surrogatepass")), zlib.crc32(shape.encode(errors="surrogatepass"))
