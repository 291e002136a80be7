"""The longest run of words that each note shares with any training note. It is exact, and compares no pairs.

Runs of one length are matched by their rolling hashes. Every note's length is then found by one shared bisection, in
which a branch keeps only the positions that can still matter to it, so each level costs about one pass over the words.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from apps.base.core.progress import Progress, unwatched
from apps.comparison.core.estimates import Mask
from apps.comparison.core.ngrams import Encoded, Ints

Hashes = NDArray[np.uint64]
Positions = NDArray[np.int32]

_BASE, _WORD_BITS = 0x9E3779B97F4A7C15, 1 << 64
_CHUNK = 1 << 16
_FIRST_TRIED, _GROWTH = 8, 4
_LARGEST_FILTER_BITS = 29


@dataclass(frozen=True, slots=True)
class Runs:
    """For each note after the training notes. Starts count words; `sharers` counts the patients who have the run."""

    lengths: Ints
    starts: Ints
    sources: Ints
    source_starts: Ints
    sharers: Ints


def longest_runs(encoded: Encoded, patients: Ints, progress: Progress = unwatched) -> Runs:
    """The first texts are the training notes, one for each of `patients`."""
    search, count = _Search(encoded, patients), len(encoded.starts) - 1 - len(patients)
    everywhere = np.arange(len(encoded.numbers), dtype=np.int32)
    training, asked = np.split(everywhere, [encoded.starts[len(patients)]])
    # In each branch, a run of `low` words starts at every asked position, and none of `high` (0 for no limit yet).
    branches, done = [(asked, training, 0, 0)], 0
    while branches:
        progress("Finding shared runs", done, count)
        asked, training, low, high = branches.pop()
        if not len(asked):
            continue
        if high == low + 1:
            done += search.record(asked, training, low)
            continue
        middle = (low + high) // 2 if high else max(_FIRST_TRIED, _GROWTH * low)
        longer, in_training = search.matching(asked, training, middle)
        has_longer = np.zeros(len(encoded.starts), dtype=bool)
        has_longer[search.texts[longer]] = True
        rest = asked[~has_longer[search.texts[asked]]]
        if low and len(rest):
            training = training[_maybe_among(search.hashes(training, low), search.hashes(rest, low))]
        branches += [(rest, training, low, middle), (longer, in_training, middle, high)]
    return Runs(*search.found[:, len(patients) :])


class _Search:
    def __init__(self, encoded: Encoded, patients: Ints) -> None:
        self._starts, self._patients, self._prefixes = encoded.starts, patients, _prefix_hashes(encoded)
        self.texts = np.repeat(np.arange(len(encoded.starts) - 1, dtype=np.int32), np.diff(encoded.starts))
        self.found = np.zeros((5, len(encoded.starts) - 1), dtype=np.int64)

    def hashes(self, positions: Positions, length: int) -> Hashes:
        hashes, shift = np.empty(len(positions), dtype=np.uint64), np.uint64(pow(_BASE, length, _WORD_BITS))
        for start in range(0, len(positions), _CHUNK):
            own = positions[start : start + _CHUNK].astype(np.int64)
            hashes[start : start + _CHUNK] = (
                self._prefixes.take(own + length, mode="clip") - self._prefixes[own] * shift
            )
        return hashes

    def matching(self, asked: Positions, training: Positions, length: int) -> tuple[Positions, Positions]:
        """The asked positions whose run is in training, and training positions that include all their matches."""
        wanted, offered = self.hashes(asked, length), self.hashes(training, length)
        kept = _maybe_among(offered, wanted)
        offered = offered[kept]
        likely = _maybe_among(wanted, offered)
        return asked[likely][_among(wanted[likely], offered)], training[kept]

    def record(self, asked: Positions, training: Positions, length: int) -> int:
        texts, firsts = np.unique(self.texts[asked], return_index=True)
        if length:
            wanted, offered = self.hashes(asked[firsts], length), self.hashes(training, length)
            kept = _maybe_among(offered, wanted)
            offered, training = offered[kept], training[kept]
            patients = self._patients[self.texts[training]]
            order = np.lexsort((patients, offered))
            offered, patients, training = offered[order], patients[order], training[order]
            is_new = np.append(True, (offered[1:] != offered[:-1]) | (patients[1:] != patients[:-1]))
            offered, training = offered[is_new], training[is_new]
            left, right = np.searchsorted(offered, wanted), np.searchsorted(offered, wanted, side="right")
            sources = self.texts[training[left]]
            starts, source_starts = asked[firsts] - self._starts[texts], training[left] - self._starts[sources]
            self.found[:, texts] = [np.full(len(texts), length), starts, sources, source_starts, right - left]
        return len(texts)


def _prefix_hashes(encoded: Encoded) -> Hashes:
    """The polynomial hash of every prefix. Each text ends with a word of its own, so no run crosses an end."""
    powers = np.full(_CHUNK, _BASE, dtype=np.uint64).cumprod()
    inverses = np.full(_CHUNK, pow(_BASE, -1, _WORD_BITS), dtype=np.uint64).cumprod()
    generator, prefixes = np.random.default_rng(0), np.zeros(len(encoded.numbers) + 1, dtype=np.uint64)
    codes = generator.integers(0, _WORD_BITS, len(encoded.words), dtype=np.uint64)
    for start in range(0, len(encoded.numbers), _CHUNK):
        numbers = encoded.numbers[start : start + _CHUNK]
        own, size = codes[numbers], len(numbers)
        own[numbers == 0] = generator.integers(0, _WORD_BITS, size - np.count_nonzero(numbers), dtype=np.uint64)
        prefixes[start + 1 : start + 1 + size] = powers[:size] * (prefixes[start] + (own * inverses[:size]).cumsum())
    return prefixes


def _maybe_among(hashes: Hashes, others: Hashes) -> Mask:
    """True for all that are, and for about an eighth of the rest. It spares most of the sorting."""
    bits = min(max(len(others), 1 << 10).bit_length() + 3, _LARGEST_FILTER_BITS)
    seen, result, shift = np.zeros(1 << bits, dtype=bool), np.empty(len(hashes), dtype=bool), np.uint64(64 - bits)
    for start in range(0, len(others), _CHUNK):
        seen[(others[start : start + _CHUNK] >> shift).view(np.int64)] = True
    for start in range(0, len(hashes), _CHUNK):
        result[start : start + _CHUNK] = seen[(hashes[start : start + _CHUNK] >> shift).view(np.int64)]
    return result


def _among(hashes: Hashes, others: Hashes) -> Mask:
    result = np.zeros(len(hashes), dtype=bool)
    if len(others):
        # Searching in order keeps to the cache.
        order, others = hashes.argsort(), np.sort(others)
        hashes = hashes[order]
        result[order] = others.take(np.searchsorted(others, hashes), mode="clip") == hashes
    return result
