"""Each note's nearest training note, by the cosine distance of their words' sublinear TF-IDF.

Among few training notes all are tried. Among many, the candidates are those in which a note's most telling words weigh
most, and those whose sets of words hash alike, which finds near copies that have no telling word. So the work for a
note has a bound, and a distance can be too large, but never too small.
"""

import numpy as np

from apps.base.core.progress import Progress, unwatched
from apps.comparison.core.ngrams import Encoded, Ints, Sparse, count_ngrams
from apps.stats.intervals import Floats

MOST_EXACT = 3000

_TELLING_WORDS, _NOTES_A_WORD, _CANDIDATES = 32, 100, 8
_BANDS, _HASHES_A_BAND = 4, 5
_AT_ONCE = 500


def nearest_neighbours(
    encoded: Encoded, hints: Ints, progress: Progress = unwatched, most_exact: int = MOST_EXACT
) -> tuple[Ints, Floats]:
    """The last texts are asked about, one for each of `hints`: a training note that is tried in any case."""
    count = len(encoded.starts) - 1 - len(hints)
    vectors = _vectors(encoded, count)
    training = vectors[:count]
    by_word = training.T.tocsr()
    if count > most_exact:
        by_word = _heaviest(by_word, _NOTES_A_WORD)
        hints = np.column_stack([hints, *(_hashed_alike(vectors, count, band) for band in range(_BANDS))])
    is_known = np.diff(by_word.indptr) > 0
    nearest, likeness = np.zeros(len(hints), dtype=np.int64), np.zeros(len(hints))
    for start in range(0, len(hints), _AT_ONCE):
        progress("Finding nearest notes", start, len(hints))
        rows, asked = slice(start, start + _AT_ONCE), vectors[count + start : count + start + _AT_ONCE]
        if count > most_exact:
            known = asked.copy()
            known.data *= is_known[known.indices]
            candidates = _heaviest(_heaviest(known, _TELLING_WORDS) @ by_word, _CANDIDATES)
            nearest[rows], likeness[rows] = _best(asked, training, candidates, hints[rows])
        else:
            cosines = (asked @ by_word).toarray()
            nearest[rows], likeness[rows] = cosines.argmax(axis=1), cosines.max(axis=1)
    # The rounding is float32's, which leaves a copy a hair from 0.
    return nearest, np.clip(1 - likeness, 0, 1).round(5)


def _vectors(encoded: Encoded, training: int) -> Sparse:
    from sklearn.preprocessing import normalize

    (vectors,) = count_ngrams(encoded, 1)
    holders = np.bincount(vectors.indices[: vectors.indptr[training]], minlength=vectors.shape[1])
    rarity = (np.log((1 + training) / (1 + holders)) + 1).astype(np.float32)
    vectors.data = (1 + np.log(vectors.data, dtype=np.float32)) * rarity[vectors.indices]
    return normalize(vectors, copy=False)


def _hashed_alike(vectors: Sparse, training: int, band: int) -> Ints:
    """For each asked text, a training note with the same few MinHash values if there is one, and otherwise any."""
    generator, keys = np.random.default_rng(band), np.zeros(vectors.shape[0], dtype=np.uint64)
    has_words = np.diff(vectors.indptr) > 0
    for _ in range(_HASHES_A_BAND):
        codes = generator.integers(0, 1 << 32, vectors.shape[1], dtype=np.uint32)
        keys[has_words] += np.minimum.reduceat(codes[vectors.indices], vectors.indptr[:-1][has_words])
    order = keys[:training].argsort()
    return order.take(np.searchsorted(keys[order], keys[training:]), mode="clip")


def _heaviest(matrix: Sparse, count: int) -> Sparse:
    """Each row's largest entries, in place."""
    for row in np.flatnonzero(np.diff(matrix.indptr) > count):
        weights = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        weights[weights.argpartition(-count)[:-count]] = 0
    matrix.eliminate_zeros()
    return matrix


def _best(asked: Sparse, training: Sparse, candidates: Sparse, hints: Ints) -> tuple[Ints, Floats]:
    tried = np.zeros((len(hints), _CANDIDATES), dtype=np.int64)
    tried[np.arange(_CANDIDATES) < np.diff(candidates.indptr)[:, None]] = candidates.indices
    tried = np.hstack([tried, hints])
    cosines = np.hstack([np.asarray(asked.multiply(training[column]).sum(axis=1)) for column in tried.T])
    return tried[np.arange(len(tried)), cosines.argmax(axis=1)], cosines.max(axis=1)
