"""Do the synthetic notes use the real notes' words, as often, and at the same length?"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from apps.base.core.progress import Progress
from apps.comparison.core import estimates
from apps.comparison.core.bleu import LONGEST, Ngrams, bleu
from apps.comparison.core.figures import Measure, spread_table
from apps.comparison.core.inputs import Comparison
from apps.comparison.core.keyness import ONE_PERCENT_LEVEL, effect_size, g_squared
from apps.comparison.core.ngrams import Ints, Sparse, count_ngrams, encode
from apps.comparison.core.results import Estimate, Figure, Result, Table
from apps.comparison.core.sampling import Matched, Sample, count_words

_LISTED = 25
_PHRASES = {1: "words", 2: "words and pairs of words", 3: "phrases of up to three words"}
_COLUMNS = ("Word", "Synthetic count", "Real count", "G²", "Effect size")

SELF_BLEU = Measure(
    "self_bleu",
    "Self-BLEU",
    "The synthetic notes score {} on BLEU-3 against each other, where a high score means that they repeat themselves",
    "score",
    "nearer",
)
JACCARD = Measure("jaccard", "Shared vocabulary", "{} of the distinct words on either side are on both")
MEAN_G2 = Measure(
    "mean_g2", "Mean G²", "The mean G² is {}, where 0 means that each word is used as in real notes", "number", "lower"
)
SKEWED = Measure(
    "skewed_words", "Over- or under-used words", "{} of the words differ in frequency at the 1% level", better="lower"
)
LENGTH = Measure("length", "Words in a note", "A synthetic note has {} words on average", "number", "nearer")
LENGTH_GAP = Measure(
    "length_gap",
    "Difference in lengths",
    "The two distributions of lengths are {} apart (Kolmogorov-Smirnov), on a scale from 0 to 1",
    "score",
    "lower",
)


def measure(comparison: Comparison, progress: Progress) -> Result:
    matched = comparison.matched
    words, counts = _word_counts(matched)
    lengths = [np.array([count_words(text) for text in side.whole_texts]) for side in matched.samples]

    def against_real(
        values: list[Sparse], statistic: Callable[[Sparse, Sparse], float], most: float = 1
    ) -> list[Estimate]:
        def on(own: Sparse, kept: estimates.Mask, real_kept: estimates.Mask) -> float:
            return statistic(own[kept], values[0][real_kept])

        return [
            estimates.jackknifed(partial(on, own), side.patients, matched.real.patients, most)
            for own, side in zip(values[1:], matched.samples[1:], strict=True)
        ]

    figures = (
        *_bleu_figures(matched),
        JACCARD.figure(*against_real(counts, _jaccard)),
        MEAN_G2.figure(*against_real(counts, lambda *pair: _mean(_each_g_squared(*pair)), math.inf)),
        SKEWED.figure(*against_real(counts, lambda *pair: _mean(_each_g_squared(*pair) > ONE_PERCENT_LEVEL))),
        LENGTH.figure(*map(estimates.mean, lengths[1:], (side.patients for side in matched.samples[1:]))),
        LENGTH_GAP.figure(*against_real(lengths, _largest_gap)),
    )
    over, under = _key_words(words, counts[1], counts[0])
    level = f"A G² over {ONE_PERCENT_LEVEL} is significant at 1%, but words come in bursts, so real notes pass it too."
    return Result(
        figures,
        (spread_table("lengths", "Words in a note", dict(zip(matched.names, lengths, strict=True))),),
        (f"{matched.notice} Lengths are those before the cut.",),
        quoting_tables=(
            Table("over_used", "The most over-used words", _COLUMNS, tuple(over[:_LISTED]), level),
            Table("under_used", "The most under-used words", _COLUMNS, tuple(under[:_LISTED]), level),
        ),
    )


def every_word(comparison: Comparison) -> Table:
    """Confidential, and too long to store with the result."""
    words, counts = _word_counts(comparison.matched)
    over, under = _key_words(words, counts[1], counts[0], evenly_used=True)
    return Table("every_word", "G² for each word", _COLUMNS, (*over, *reversed(under)))


def _bleu_figures(matched: Matched) -> list[Figure]:
    size, ngrams = len(matched.real.notes), Ngrams([text for side in matched.samples for text in side.texts])
    sides = [(slice(at * size, (at + 1) * size), side) for at, side in enumerate(matched.samples)][1:]
    counts = [(ngrams.against(rows, slice(size)), side.patients) for rows, side in sides]
    figures = []
    for order, phrases in _PHRASES.items():
        says = f"The synthetic notes score {{}} for having {phrases} that real notes have"
        scores = [estimates.of_sums(*own, partial(bleu, order=order)) for own in counts]
        figures.append(Measure(f"bleu_{order}", f"BLEU-{order}", says, "score").figure(*scores))
    own, *ceiling = [_self_bleu(ngrams, rows, side) for rows, side in sides]
    return [*figures, SELF_BLEU.figure(own, *ceiling) if own else SELF_BLEU.missing("all the notes are one patient's")]


def _self_bleu(ngrams: Ngrams, rows: slice, side: Sample) -> Estimate | None:
    # Not `side.patients`, which joins notes with the same text: they are the very repeats to be found.
    patients = np.unique([note.patient_key for note in side.notes], return_inverse=True)[1]
    if not patients.any():
        return None
    return estimates.of_sums(ngrams.against_each_other(rows, patients), patients, partial(bleu, order=LONGEST))


def _word_counts(matched: Matched) -> tuple[list[str], list[Sparse]]:
    encoded = encode((text for side in matched.samples for text in side.texts), normalise=str.casefold)
    (counts,), size = count_ngrams(encoded, 1), len(matched.real.notes)
    return encoded.words, [counts[start : start + size] for start in range(0, counts.shape[0], size)]


def _totals(counts: Sparse) -> Ints:
    return np.asarray(counts.sum(axis=0)).ravel()


def _mean(values: Sparse) -> float:
    return float(values.mean()) if len(values) else 0.0


def _jaccard(first: Sparse, second: Sparse) -> float:
    a, b = _totals(first) > 0, _totals(second) > 0
    return _mean((a & b)[a | b])


def _each_g_squared(first: Sparse, second: Sparse) -> Sparse:
    a, b = _totals(first), _totals(second)
    return g_squared(a, b, a.sum(), b.sum())[a + b > 0]


def _largest_gap(first: Ints, second: Ints) -> float:
    points = np.concatenate([first, second])
    below = [np.searchsorted(np.sort(own), points, side="right") / len(own) for own in (first, second)]
    return float(np.abs(below[0] - below[1]).max())


Row = tuple[str, int, int, float, float | None]


def _key_words(
    words: list[str], synthetic: Sparse, real: Sparse, *, evenly_used: bool = False
) -> tuple[list[Row], list[Row]]:
    """The over-used words and the under-used, each from the largest G² down."""
    a, b = _totals(synthetic), _totals(real)
    c, d = int(a.sum()), int(b.sum())
    scores, effects = g_squared(a, b, c, d), effect_size(a, b, c, d)
    over: list[Row] = []
    under: list[Row] = []
    for at in np.argsort(-scores, kind="stable"):
        excess = int(a[at]) * d - int(b[at]) * c
        if excess or (evenly_used and a[at]):
            effect = None if np.isnan(effects[at]) else float(effects[at])
            (under if excess < 0 else over).append((words[at], int(a[at]), int(b[at]), float(scores[at]), effect))
    return over, under
