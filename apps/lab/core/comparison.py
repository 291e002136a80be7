"""Whether two taggers differ by more than chance, on the same patients."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from apps.corpora.core.coverage import WORD, words_under
from apps.corpora.core.notes import Span
from apps.stats.intervals import Floats
from apps.stats.resampling import bootstrap_sums, holm, paired_permutation_p, percentile_interval, quotient

LEVEL = 0.05

# Each measure is a quotient of sums over patients. Stored counts are its two parts, in this order.
TITLES = {
    "strict_f1": "Strict F1",
    "span_f1": "Span F1",
    "token_f1": "Token F1",
    "leak_rate": "Leak rate",
    "over_scrub_rate": "Over-scrub rate",
}
PATIENTS_WITH_LEAK = "patients_with_leak"
LEAKS, GOLD_SPANS, OVER_SCRUBBED, HARMLESS = range(6, 10)


@dataclass(frozen=True, slots=True)
class Difference:
    """`difference` is the first's value less the second's. `adjusted_p` allows for testing every measure."""

    measure: str
    title: str
    first: float | None
    second: float | None
    difference: float | None
    interval: tuple[float, float] | None
    p: float | None
    adjusted_p: float | None = None

    @property
    def is_score(self) -> bool:
        return self.measure.endswith("f1")

    @property
    def better(self) -> str | None:
        """`first` or `second`, if the difference is unlikely to be chance."""
        if self.adjusted_p is None or self.adjusted_p >= LEVEL or not self.difference:
            return None
        return "first" if (self.difference > 0) == self.is_score else "second"


def note_counts(text: str, gold: Collection[Span], predicted: Collection[Span], leaks: int) -> list[int]:
    words = words_under(text, gold), words_under(text, predicted)
    edges = [{(span.start, span.end) for span in side} for side in (gold, predicted)]
    counts: list[int] = []
    for wanted, given in ((set(gold), set(predicted)), edges, words):
        counts += 2 * len(wanted & given), len(wanted) + len(given)
    return [*counts, leaks, len(set(gold)), len(words[1] - words[0]), len(WORD.findall(text)) - len(words[0])]


def compare(first: Sequence[Sequence[int]], second: Sequence[Sequence[int]]) -> list[Difference]:
    """From each side's `note_counts`, summed for each patient, with the patients in the same order."""
    sides = [np.asarray(side, dtype=np.float64) for side in (first, second)]
    found = [
        _difference(measure, title, *(side[:, 2 * number : 2 * number + 2] for side in sides))
        for number, (measure, title) in enumerate(TITLES.items())
    ]
    leaking = (np.column_stack([side[:, LEAKS] > 0, np.ones(len(side))]) for side in sides)
    found.append(_difference(PATIENTS_WITH_LEAK, "Patients with a leak", *leaking))
    adjusted = iter(holm([one.p for one in found if one.p is not None]))
    return [one if one.p is None else replace(one, adjusted_p=next(adjusted)) for one in found]


def _rate(sums: Floats) -> Floats:
    return quotient(sums[..., 0], sums[..., 1])


def _difference(measure: str, title: str, first: Floats, second: Floats) -> Difference:
    ours, theirs = (float(_rate(side.sum(axis=0))) for side in (first, second))
    values = [None if np.isnan(value) else value for value in (ours, theirs, ours - theirs)]
    resampled = bootstrap_sums(np.hstack([first, second]))
    interval = percentile_interval(_rate(resampled[:, :2]) - _rate(resampled[:, 2:]))
    p = paired_permutation_p(first, second, _rate)
    return Difference(measure, title, values[0], values[1], values[2], interval, p)
