"""Texts as one array of word numbers, and the counts of their n-grams."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.corpora.core.folding import fold

Ints = NDArray[np.int64]
Sparse = Any  # A SciPy matrix in CSR form.

# An accent that is written apart belongs to its letter.
WORD = re.compile(r"[^\W_][\w\u0300-\u036f]*")
TOKEN = re.compile(rf"{WORD.pattern}|\S")


@dataclass(frozen=True, slots=True)
class Encoded:
    """Text `n` is `numbers[starts[n] : starts[n + 1]]`, and ends with a 0. `words` gives each number's word."""

    numbers: NDArray[np.int32]
    starts: Ints
    words: list[str]

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts) - 1


class _Numbers(dict[str, int]):
    def __init__(self, normalise: Callable[[str], str]) -> None:
        self.normalise, self.normal = normalise, dict[str, int]()

    def __missing__(self, word: str) -> int:
        number = self[word] = self.normal.setdefault(self.normalise(word), len(self.normal) + 1)
        return number


def encode(
    texts: Iterable[str], split: Callable[[str], Sequence[str]] = WORD.findall, normalise: Callable[[str], str] = fold
) -> Encoded:
    known, numbers, starts = _Numbers(normalise), array("i"), [0]
    for text in texts:
        numbers.fromlist([*map(known.__getitem__, split(text)), 0])
        starts.append(len(numbers))
    return Encoded(np.frombuffer(numbers, dtype=np.int32), np.array(starts, dtype=np.int64), ["", *known.normal])


def count_ngrams(encoded: Encoded, longest: int) -> list[Sparse]:
    """For each length from 1, a row for each text and a column for each n-gram. A word's column is its number."""
    grams, size = encoded.numbers, len(encoded.words)
    counts = [_by_text(grams, encoded.starts, size)]
    for length in range(2, longest + 1):
        following = np.zeros(len(grams), dtype=np.int64)
        following[: max(len(grams) - length + 1, 0)] = encoded.numbers[length - 1 :]
        # Whatever runs past the end of its text becomes 0.
        keys = np.where((grams > 0) & (following > 0), grams.astype(np.int64) * size + following, 0)
        distinct, numbered = np.unique(keys, return_inverse=True)
        grams = numbered.astype(np.int32)
        counts.append(_by_text(grams, encoded.starts, len(distinct)))
    return counts


def weighted_phrases(texts: Sequence[str]) -> list[Sparse]:
    """Sublinear TF-IDF of tokens and of pairs of tokens, among those that two texts hold. Each row has length 1."""
    from sklearn.feature_extraction.text import TfidfTransformer

    blocks = [counts[:, counts.getnnz(axis=0) > 1] for counts in count_ngrams(encode(texts, TOKEN.findall), 2)]
    return [TfidfTransformer(sublinear_tf=True).fit_transform(block.astype(float)) for block in blocks if block.nnz]


def _by_text(grams: NDArray[np.int32], starts: Ints, size: int) -> Sparse:
    from scipy.sparse import csr_matrix

    counts = csr_matrix(((grams > 0).astype(np.int32), grams, starts), shape=(len(starts) - 1, size), copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts
