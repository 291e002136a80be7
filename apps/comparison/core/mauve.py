"""MAUVE (Pillutla et al., 2021): how far two sets of embedded texts fall into the same clusters."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from apps.base.core.progress import Progress
from apps.comparison.core.embeddings import PretrainedEmbedder, quick_embedding
from apps.comparison.core.estimates import around
from apps.comparison.core.figures import Measure
from apps.comparison.core.inputs import Comparison
from apps.comparison.core.ngrams import Ints
from apps.comparison.core.results import Estimate, Result
from apps.comparison.core.sampling import Matched
from apps.stats.intervals import Floats
from apps.stats.resampling import bootstrap_sums

_VARIANCE_KEPT, _NOTES_A_CLUSTER, _SCALING = 0.9, 10, 5
_MIXTURES = np.linspace(1e-6, 1 - 1e-6, 25)[:, None]
_CLUSTERINGS, _STARTS, _RESAMPLES = 5, 5, 100
_SMALL, _MOST_PRETRAINED = 200, 1000

MAUVE = Measure(
    "mauve", "MAUVE", "The synthetic notes score {} for covering the same ground as real ones, out of 1", "score"
)


def with_quick(comparison: Comparison, progress: Progress) -> Result:
    return _measure(MAUVE, comparison.matched, quick_embedding, comparison.options.seed, progress)


def with_pretrained(comparison: Comparison, progress: Progress) -> Result:
    matched = comparison.matched_up_to(_MOST_PRETRAINED)
    embed = partial(PretrainedEmbedder(comparison.options.embedder).embed, progress=progress)
    measure = replace(MAUVE, name="mauve_pretrained", title="MAUVE, by a pretrained model")
    return _measure(measure, matched, embed, comparison.options.seed, progress)


def mauve_of_texts(first: Sequence[str], second: Sequence[str], seed: int = 0) -> Estimate:
    """By the quick embedding, with each text its own patient. Give as many of each, at the same lengths."""
    vectors = quick_embedding([*first, *second])
    return mauve(vectors[: len(first)], vectors[len(first) :], seed=seed)


def mauve(first: Floats, second: Floats, patients: tuple[Ints, Ints] | None = None, seed: int = 0) -> Estimate:
    """The mean over several clusterings, since one alone is noisy.

    The interval joins that noise to the spread of a bootstrap over patients. It is centred on the value, because a
    resample adds differences of its own, and so scores too low.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    points = _reduced(np.vstack([first, second]))
    patients = patients or (np.arange(len(first)), np.arange(len(second)))
    clusters = max(2, round(min(len(first), len(second)) / _NOTES_A_CLUSTER))
    values, variances = [], []
    for clustering in range(seed * _CLUSTERINGS, (seed + 1) * _CLUSTERINGS):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # Fewer distinct texts than clusters.
            found = KMeans(clusters, init="random", n_init=_STARTS, random_state=clustering).fit_predict(points)
        sides = [_by_patient(*own, clusters) for own in zip(np.split(found, [len(first)]), patients, strict=True)]
        values.append(area(*(side.sum(axis=0) for side in sides)))
        drawn = [bootstrap_sums(side, resamples=_RESAMPLES, seed=2 * clustering + at) for at, side in enumerate(sides)]
        variances.append(np.var([area(*pair) for pair in zip(*drawn, strict=True)]))
    return around(float(np.mean(values)), 1.96 * float(np.sqrt(np.mean(variances) + np.var(values) / _CLUSTERINGS)))


def area(first: Floats, second: Floats) -> float:
    """Under the curve of exp(-5 KL) of each histogram from the mixtures of the two."""
    from scipy.special import rel_entr

    p, q = first / first.sum(), second / second.sum()
    mixtures = _MIXTURES * p + (1 - _MIXTURES) * q
    x, y = (np.exp(-_SCALING * rel_entr(own, mixtures).sum(axis=1)) for own in (p, q))
    return min(float(np.trapezoid([1, *y, 0], [0, *x, 1])), 1.0)


def _measure(
    measure: Measure, matched: Matched, embed: Callable[[Sequence[str]], Floats], seed: int, progress: Progress
) -> Result:
    real, scores = matched.real, list[Estimate]()
    for other in matched.samples[1:]:
        progress(measure.title, len(scores), len(matched.samples) - 1)
        first, second = np.split(embed([*real.texts, *other.texts]), 2)
        scores.append(mauve(first, second, (real.patients, other.patients), seed))
    also = f"Samples of under {_SMALL} notes score too well." if len(real.notes) < _SMALL else ""
    return Result((measure.figure(*scores, also=also),), notices=(matched.notice,))


def _reduced(vectors: Floats) -> Floats:
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    left, spreads, _ = np.linalg.svd(unit - unit.mean(axis=0), full_matrices=False)
    explained = np.cumsum(spreads**2)
    kept = int(np.argmax(explained >= _VARIANCE_KEPT * explained[-1])) + 1
    return np.asarray(left[:, :kept] * spreads[:kept])


def _by_patient(clusters: Ints, patients: Ints, count: int) -> Floats:
    counts = np.zeros((patients.max() + 1, count))
    np.add.at(counts, (patients, clusters), 1)
    return counts
