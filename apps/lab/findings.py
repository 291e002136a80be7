"""An analysis as people read it: its matrix, its terms, its examples in context, and its test against another."""

from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Min
from django.http import Http404

from apps.base.core.errors import ClinSynthError
from apps.corpora.core.notes import Span
from apps.lab.access import examples_for, record_examples
from apps.lab.core import comparison
from apps.lab.core.analysis import LEAKS_GROUP
from apps.lab.core.confusion import Outcome
from apps.lab.models import Analysis, Example
from apps.projects.access import Access

_CONTEXT = 70
_SHADES = 4


@dataclass(frozen=True, slots=True)
class InContext:
    """`text` starts at `offset` in the note. The spans' offsets are into `text`."""

    example: Example
    offset: int
    text: str
    gold: list[Span]
    predicted: list[Span]

    @property
    def is_cut(self) -> bool:
        return self.offset + len(self.text) < len(self.example.note.text)


def in_context(example: Example) -> InContext:
    start, end = max(example.start - _CONTEXT, 0), example.end + _CONTEXT
    text = example.note.text[start:end]
    gold, predicted = (
        [replace(span, start=max(span.start - start, 0), end=min(span.end - start, len(text))) for span in side]
        for side in (example.gold_spans, example.predicted_spans)
    )
    return InContext(example, start, text, gold, predicted)


def group_of(analysis: Analysis, group: str) -> dict[str, Any]:
    """The cell or the term that a group of examples stands for."""
    leaks = {"group": LEAKS_GROUP, "count": analysis.scores["leaks"]}
    for row in (leaks, *analysis.figures["confusion"], *analysis.figures["terms"]):
        if row["group"] == group:
            return row
    raise Http404


def terms_of(access: Access, analysis: Analysis) -> list[dict[str, Any]]:
    """The over-scrubbed terms, each read from its first example. This counts as seeing those notes."""
    rows, examples = analysis.figures["terms"], examples_for(access, analysis)
    firsts = examples.filter(group__in=[row["group"] for row in rows]).order_by().values("group").annotate(at=Min("id"))
    shown = {example.group: example for example in examples.filter(id__in=[first["at"] for first in firsts])}
    record_examples(access, analysis, shown.values())
    return [
        {"term": " ".join(one.note.text[one.start : one.end].split()), "label": one.predicted[0]["label"]} | row
        for row in rows
        if (one := shown.get(row["group"]))
    ]


def matrix_of(analysis: Analysis) -> dict[str, Any]:
    """Gold's labels down the side, and the tagger's along the top. Each cell is `None` or has a `count`."""
    cells = analysis.figures["confusion"]
    worst = max((cell["count"] for cell in cells if cell["outcome"] != Outcome.CORRECT), default=1)
    placed = {}
    for cell in cells:
        apart = cell["outcome"] in (Outcome.WRONG_EDGES, Outcome.MISSING)
        shade = "right" if cell["outcome"] == Outcome.CORRECT else f"wrong-{-(-_SHADES * cell['count'] // worst)}"
        placed[cell["gold"], cell["outcome"] if apart else None, None if apart else cell["predicted"]] = cell | {
            "shade": shade
        }
    labels = [row["label"] for row in analysis.figures["labels"][1:]]
    columns = [*((None, label) for label in labels), (Outcome.WRONG_EDGES, None), (Outcome.MISSING, None)]
    golds = [row["label"] for row in analysis.figures["labels"][1:] if row["strict"]["gold"]]
    rows = [{"label": gold, "cells": [placed.get((gold, *column)) for column in columns]} for gold in (*golds, None)]
    totals = {outcome.value: sum(cell["count"] for cell in cells if cell["outcome"] == outcome) for outcome in Outcome}
    return {"labels": labels, "rows": rows, "totals": totals}


def differences(first: Analysis, second: Analysis) -> list[comparison.Difference]:
    if first.cohort != second.cohort:
        raise ClinSynthError(
            "A paired test needs both taggers to have been scored on the same notes and the same gold."
        )
    return comparison.compare(first.by_patient, second.by_patient)
