"""Strict, span and token scores for each label, with intervals from a bootstrap over patients.

Span and token scores ignore whether labels agree. A label's recall is then of the gold that bears it, and its
precision of the predictions that bear it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from apps.corpora.core.coverage import words_under
from apps.corpora.core.notes import Span
from apps.corpora.core.scores import ratio
from apps.stats.intervals import Floats, korn_graubard_upper
from apps.stats.resampling import bootstrap_sums, percentile_interval, quotient

MEASURES = {"strict": "Strict", "span": "Span", "token": "Token"}

# Each measure has four counts: predictions that are right, predictions, gold that was found, and gold. Leaks come last.
_WIDTH = 4 * len(MEASURES) + 1
_GOLD_SPANS, _LEAKS = 3, _WIDTH - 1

_ITEMS: dict[str, Callable[[str, Iterable[Span]], set[Any]]] = {
    "strict": lambda text, spans: set(spans),
    "span": lambda text, spans: {(span.start, span.end) for span in spans},
    "token": words_under,
}


class LabelTally:
    def __init__(self) -> None:
        # By label, where `None` stands for all of them, and then by patient.
        self._counts: defaultdict[str | None, dict[str, Floats]] = defaultdict(dict)

    def add(
        self, patient: str, text: str, gold: Collection[Span], predicted: Collection[Span], leaked: Collection[Span]
    ) -> None:
        whole = {measure: (items(text, gold), items(text, predicted)) for measure, items in _ITEMS.items()}
        for label in (None, *{span.label for span in (*gold, *predicted)}):
            own = [[span for span in side if label in (None, span.label)] for side in (gold, predicted, leaked)]
            row: list[int] = []
            for measure, items in _ITEMS.items():
                (all_gold, all_predicted), wanted, given = whole[measure], items(text, own[0]), items(text, own[1])
                row += len(given & all_gold), len(given), len(wanted & all_predicted), len(wanted)
            counts = self._counts[label].setdefault(patient, np.zeros(_WIDTH))
            counts += [*row, len(own[2])]

    def rows(self) -> list[dict[str, Any]]:
        """All labels together, whose `label` is `None`, and then each by how much gold it has."""
        patients = sorted(self._counts[None])
        rows = [self._row(label, patients) for label in self._counts] if patients else []
        return sorted(rows, key=lambda row: (row["label"] is not None, -row["strict"]["gold"], row["label"]))

    def _row(self, label: str | None, patients: list[str]) -> dict[str, Any]:
        nothing = np.zeros(_WIDTH)
        counts = np.array([self._counts[label].get(patient, nothing) for patient in patients])
        sums, resampled = counts.sum(axis=0), bootstrap_sums(counts)
        row: dict[str, Any] = {"label": label}
        for number, measure in enumerate(MEASURES):
            own = slice(4 * number, 4 * number + 4)
            row[measure] = {"predicted": int(sums[own][1]), "gold": int(sums[own][3])}
            drawn = _rates(resampled[:, own])
            for name, value in _rates(sums[own]).items():
                row[measure][name] = None if np.isnan(value) else float(value)
                row[measure][f"{name}_interval"] = percentile_interval(drawn[name])
        leaks, spans = counts[:, _LEAKS].astype(int).tolist(), counts[:, _GOLD_SPANS].astype(int).tolist()
        return row | leak_figures(leaks, spans)


def leak_figures(leaks: list[int], gold_spans: list[int]) -> dict[str, Any]:
    """From each patient's counts. Leaks are rare and cluster, where a bootstrap's bound would not hold."""
    return {
        "leaks": sum(leaks),
        "leak_rate": ratio(sum(leaks), sum(gold_spans)),
        "leak_upper_bound": korn_graubard_upper(leaks, gold_spans),
    }


def _rates(sums: Floats) -> dict[str, Floats]:
    right, predicted, found, gold = np.moveaxis(sums, -1, 0)
    precision, recall = quotient(right, predicted), quotient(found, gold)
    harmonic = np.nan_to_num(quotient(2 * precision * recall, precision + recall))
    return {"precision": precision, "recall": recall, "f1": np.where(predicted + gold > 0, harmonic, np.nan)}
