"""Points on a learning curve."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from apps.corpora.core.coverage import leaks
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.scores import ratio
from apps.lab.core.label_scores import leak_figures
from apps.stats.intervals import bootstrap_interval

# For each patient: the two parts of strict F1, then leaks, then gold spans.
Counts = list[list[int]]


def counts_by_patient(notes: Sequence[Note], predictions: Mapping[int, Sequence[Span]]) -> Counts:
    patients: defaultdict[str, list[int]] = defaultdict(lambda: [0] * 4)
    for at, spans in predictions.items():
        note, predicted = notes[at], set(spans)
        gold = set(note.spans or ())
        own = 2 * len(gold & predicted), len(gold) + len(predicted), len(leaks(note.text, gold, predicted)), len(gold)
        patients[note.patient_key] = [sum(pair) for pair in zip(patients[note.patient_key], own, strict=True)]
    return list(patients.values())


def point(folds: Sequence[Counts]) -> dict[str, Any]:
    """The folds' patients, pooled."""
    rows = [row for counts in folds for row in counts]
    interval = bootstrap_interval([row[:2] for row in rows], lambda sums: ratio(sums[0], sums[1]))
    return {
        "f1": ratio(sum(row[0] for row in rows), sum(row[1] for row in rows)),
        "f1_interval": interval if interval and interval[0] < interval[1] else None,
        **leak_figures([row[2] for row in rows], [row[3] for row in rows]),
    }
