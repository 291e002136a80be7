"""BLEU with a whole corpus as every note's references, in time that grows with the words and not with the pairs.

It equals sacrebleu's `corpus_bleu` in lower case and without smoothing.
"""

from collections.abc import Sequence

import numpy as np

from apps.comparison.core.ngrams import Ints, Sparse, count_ngrams, encode
from apps.stats.intervals import Floats

LONGEST = 3


class Ngrams:
    """Counts have a row for each note: its length, the nearest reference's, and each order's hits and total."""

    def __init__(self, texts: Sequence[str]) -> None:
        from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

        tokenize = Tokenizer13a()  # type: ignore[no-untyped-call]
        encoded = encode(texts, lambda text: tokenize(text.lower().rstrip()).split(), str)
        self._lengths, self._orders = encoded.lengths, count_ngrams(encoded, LONGEST)

    def against(self, notes: slice, references: slice) -> Floats:
        columns = [self._lengths[notes], _nearest(self._lengths[notes], self._lengths[references], True)]
        for counts in self._orders:
            most = counts[references].max(axis=0).toarray().ravel()
            columns += _hits_and_totals(counts[notes], most[counts[notes].indices])
        return np.column_stack(columns).astype(np.float64)

    def against_each_other(self, notes: slice, patients: Ints) -> Floats:
        """Each note's references are the notes of the other patients, of whom there must be some."""
        lengths = self._lengths[notes]
        columns = [lengths, _nearest(lengths, lengths, patients[:, None] != patients)]
        for counts in self._orders:
            columns += _hits_and_totals(counts[notes], _most_among_others(counts[notes], patients))
        return np.column_stack(columns).astype(np.float64)


def bleu(sums: Floats, order: int) -> Floats:
    """From the column sums of the counts."""
    length, wanted = sums[..., 0], sums[..., 1]
    precisions = sums[..., 2 : 2 + 2 * order : 2] / np.maximum(sums[..., 3 : 3 + 2 * order : 2], 1)
    brevity = np.exp(np.minimum(1 - wanted / np.maximum(length, 1), 0))
    return np.asarray(brevity * precisions.prod(axis=-1) ** (1 / order))


def _nearest(lengths: Ints, references: Ints, allowed: Sparse) -> Ints:
    nearest = np.zeros_like(lengths)
    for at, (length, own) in enumerate(
        zip(lengths, np.broadcast_to(allowed, (len(lengths), len(references))), strict=True)
    ):
        # Of two that are as near, the shorter.
        nearest[at] = references[own][np.abs(references[own] - length + 0.25).argmin()]
    return nearest


def _hits_and_totals(counts: Sparse, limits: Ints) -> list[Ints]:
    clipped = counts.copy()
    clipped.data = np.minimum(counts.data, limits)
    return [np.asarray(own.sum(axis=1)).ravel() for own in (clipped, counts)]


def _most_among_others(counts: Sparse, patients: Ints) -> Ints:
    """For each stored count, the largest count of its n-gram in a note of another patient."""
    grams, owners = counts.indices, np.repeat(patients, np.diff(counts.indptr))
    most, second = np.zeros((2, counts.shape[1]), dtype=counts.dtype)
    np.maximum.at(most, grams, counts.data)
    leader, leads = np.zeros(counts.shape[1], dtype=np.int64), counts.data == most[grams]
    leader[grams[leads]] = owners[leads]
    follows = owners != leader[grams]
    np.maximum.at(second, grams[follows], counts.data[follows])
    return np.asarray(np.where(follows, most[grams], second[grams]))
