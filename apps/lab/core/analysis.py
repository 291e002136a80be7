"""One tagger's errors on one gold standard, gathered in one pass. The result holds offsets, and no text of a note."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from apps.corpora.core.coverage import leaks
from apps.corpora.core.folding import fold
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.scores import Share, ratio
from apps.corpora.core.scoring import score
from apps.lab.core.comparison import GOLD_SPANS, HARMLESS, LEAKS, OVER_SCRUBBED, note_counts
from apps.lab.core.confusion import Cell, SpanIndex, cells
from apps.lab.core.label_scores import LabelTally, leak_figures
from apps.lab.core.over_scrubbing import is_medical, over_scrubbed

ANALYSIS_VERSION = 1
EXAMPLES_KEPT = 1000
TERMS_LISTED = 30
LEAKS_GROUP = "leaks"

Pairs = Iterable[tuple[Note, Sequence[Span]]]
ByPatient = dict[str, list[int]]


@dataclass(frozen=True, slots=True)
class Example:
    """A stretch of a note, with the spans that touch it on each side."""

    note: str
    start: int
    end: int
    gold: list[Span]
    predicted: list[Span]


@dataclass(slots=True)
class _Group:
    count: int = 0
    medical: bool = False
    patients: set[str] = field(default_factory=set)
    examples: list[Example] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Analysed:
    figures: dict[str, Any]
    by_patient: ByPatient  # For `comparison.compare`.
    examples: dict[str, list[Example]]  # By the `group` that a cell or a term names in `figures`.


def analyse(pairs: Pairs, type_fields: Sequence[str] = ()) -> Analysed:
    """`pairs` are gold notes with their predictions. Leaks are also counted by the values of each of `type_fields`."""
    tally = _Tally(type_fields)
    scores = score(tally.watching(pairs))
    labels = tally.labels.rows()
    if labels and labels[0]["strict"]["f1_interval"]:
        # The same resamples as everywhere else that this figure is shown.
        labels[0]["strict"]["f1_interval"] = scores.strict_f1_interval
    confusion = sorted(tally.cells.items(), key=lambda item: (-item[1].count, str(item[0])))
    ranked = [group for _, group in sorted(tally.terms.items(), key=lambda item: (-item[1].count, item[0]))]
    terms = [group for group in ranked if group.medical][:TERMS_LISTED]
    terms += [group for group in ranked if not group.medical][:TERMS_LISTED]
    figures = {
        "version": ANALYSIS_VERSION,
        "scores": scores.as_dict(),
        "labels": labels,
        "confusion": [
            {"group": f"cell-{number}", **cell._asdict(), "count": group.count}
            for number, (cell, group) in enumerate(confusion)
        ],
        "terms": [
            {"group": f"term-{number}", "count": group.count, "patients": len(group.patients), "medical": group.medical}
            for number, group in enumerate(terms)
        ],
        "over_scrubbed_numbers": tally.numbers,
        "types": [row for name in type_fields for row in tally.type_rows(name)],
    }
    examples = {f"cell-{number}": group.examples for number, (_, group) in enumerate(confusion)}
    examples |= {f"term-{number}": group.examples for number, group in enumerate(terms)}
    return Analysed(figures, dict(sorted(tally.patients.items())), examples | {LEAKS_GROUP: tally.leaks.examples})


class _Tally:
    def __init__(self, type_fields: Sequence[str]) -> None:
        self.labels = LabelTally()
        self.patients: ByPatient = {}
        self.cells: defaultdict[Cell, _Group] = defaultdict(_Group)
        self.terms: defaultdict[str, _Group] = defaultdict(_Group)
        self.leaks = _Group()
        self.numbers = 0
        self._types: dict[str, defaultdict[str | None, ByPatient]] = {name: defaultdict(dict) for name in type_fields}

    def watching(self, pairs: Pairs) -> Iterator[tuple[Note, Sequence[Span]]]:
        for note, predicted in pairs:
            if note.spans is not None:
                self._add(note, SpanIndex(note.spans), SpanIndex(predicted))
            yield note, predicted

    def _add(self, note: Note, gold: SpanIndex, predicted: SpanIndex) -> None:
        def count(group: _Group, span: Span) -> None:
            group.count += 1
            group.patients.add(note.patient_key)
            if len(group.examples) < EXAMPLES_KEPT:
                sides = gold.touching(span.start, span.end), predicted.touching(span.start, span.end)
                group.examples.append(Example(note.id, span.start, span.end, *sides))

        leaked = leaks(note.text, gold.spans, predicted.spans)
        self.labels.add(note.patient_key, note.text, gold.spans, predicted.spans, leaked)
        counts = note_counts(note.text, gold.spans, predicted.spans, len(leaked))
        _add_to(self.patients, note.patient_key, counts)
        for name, values in self._types.items():
            _add_to(values[_shown(note.meta.get(name))], note.patient_key, [*counts, 1])
        for span in leaked:
            count(self.leaks, span)
        for cell, span in cells(gold, predicted):
            count(self.cells[cell], span)
        for span in over_scrubbed(note.text, gold.spans, predicted.spans):
            term = fold(note.text[span.start : span.end])
            if any(map(str.isalpha, term)):
                count(self.terms[term], span)
                self.terms[term].medical |= is_medical(note.text, span)
            else:
                self.numbers += 1

    def type_rows(self, name: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        for value, patients in self._types[name].items():
            columns = [list(column) for column in zip(*patients.values(), strict=True)]
            rows.append(
                {
                    "field": name,
                    "value": value,
                    "notes": sum(columns[-1]),
                    "patients": len(patients),
                    "gold_spans": sum(columns[GOLD_SPANS]),
                    **leak_figures(columns[LEAKS], columns[GOLD_SPANS]),
                    "patients_with_leak": Share(sum(map(bool, columns[LEAKS])), len(patients)).as_dict(),
                    "over_scrub_rate": ratio(sum(columns[OVER_SCRUBBED]), sum(columns[HARMLESS])),
                }
            )
        return sorted(rows, key=lambda row: (-(row["leak_rate"] or 0), row["value"] or ""))


def _add_to(patients: ByPatient, patient: str, counts: list[int]) -> None:
    before = patients.get(patient, [0] * len(counts))
    patients[patient] = [old + new for old, new in zip(before, counts, strict=True)]


def _shown(value: Any) -> str | None:
    if value is None or value == "":
        return None
    return value if isinstance(value, str) else json.dumps(value)
