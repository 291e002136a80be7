"""Tag a little, learn a little: how each round's tagger did, how fast people were, and what suggestions did to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from apps.annotation.access import items_for
from apps.annotation.core.agreement import patient_interval
from apps.annotation.core.assistance import Effect, Pass, effect
from apps.annotation.core.effort import minutes_a_note
from apps.annotation.models import Assignment, Batch, Item
from apps.corpora.core.coverage import leaks
from apps.corpora.core.scores import Matches
from apps.corpora.models import Corpus, Entry
from apps.projects.access import Access


@dataclass(frozen=True, slots=True)
class Measured:
    """A tagger's strict F1, from the spans that it gave before anyone annotated, on patients whom it had not seen."""

    notes: int
    f1: float | None
    interval: tuple[float, float] | None
    biases: list[str]


@dataclass(frozen=True, slots=True)
class Round:
    number: int
    batch: Batch
    gold_notes: int
    minutes_a_note: float | None
    unassisted: Measured
    overall: Measured
    seen_notes: int  # Left out of both.

    @property
    def trained_on(self) -> int | None:
        return self.batch.tagger.note_count if self.batch.tagger else None

    @property
    def best(self) -> Measured:
        """The least biased figure that there is."""
        return self.overall if self.unassisted.f1 is None else self.unassisted


def rounds_of(access: Access, corpus: Corpus) -> list[Round]:
    rounds = []
    for number, batch in enumerate(corpus.batches.filter(purpose=Batch.Purpose.TRAINING).select_related("tagger"), 1):
        items = items_for(access).filter(batch=batch)
        gold = list(items.filter(state=Item.State.GOLD).select_related("note").defer("note__text", "note__folded"))
        unseen = [item for item in gold if item.predicted is not None and not item.seen_by_tagger]
        seconds = Assignment.objects.done().filter(item__batch=batch).values_list("active_seconds", flat=True)
        rounds.append(
            Round(
                number=number,
                batch=batch,
                gold_notes=len(gold),
                minutes_a_note=minutes_a_note(list(seconds)),
                unassisted=_measure(batch, [item for item in unseen if not item.assisted]),
                overall=_measure(batch, unseen),
                seen_notes=sum(item.seen_by_tagger for item in gold),
            )
        )
    return rounds


def _measure(batch: Batch, items: Sequence[Item]) -> Measured:
    total = Matches()
    patients: dict[int, Matches] = {}
    for item in items:
        for matches in (total, patients.setdefault(item.note.patient_id, Matches())):
            matches.add(set(item.gold_spans), set(item.predicted_spans))
    biases = {
        "gold was made from its suggestions": any(item.assisted for item in items),
        "notes were picked for being hard": bool(items) and batch.picked == Entry.Picked.UNCERTAINTY,
    }
    found = [bias for bias, holds in biases.items() if holds]
    return Measured(len(items), total.f1, patient_interval(patients.values()), found)


def suggestion_effect(access: Access, batches: Iterable[Batch]) -> Effect | None:
    """Over the batches that have notes both with suggestions and without, in the same shares as the latest of them.

    Each batch has its own tagger, so pooling unlike shares would put more of the worse tagger's notes in one group.
    """
    mixed = [batch for batch in batches if batch.suggestions and 0 < batch.unassisted_share < 1]
    if not mixed:
        return None
    mixed = [batch for batch in mixed if batch.unassisted_share == mixed[-1].unassisted_share]
    finished = Assignment.objects.done().filter(item__in=items_for(access).filter(batch__in=mixed))
    passes = []
    for one in finished.select_related("item__note").defer("item__gold", "item__note__folded"):
        note, spans = one.item.note, one.confirmed
        beyond = leaks(note.text, spans, one.item.predicted_spans)
        passes.append(Pass(note.patient_id, one.item.suggested, len(spans), len(beyond), one.active_seconds))
    return effect(passes)


def chart(rounds: Sequence[Round]) -> dict[str, Any] | None:
    """A Plotly figure, unless there is nothing to draw yet."""
    if all(one.best.f1 is None and one.minutes_a_note is None for one in rounds):
        return None
    lines: list[tuple[str, list[float | None], dict[str, Any]]] = [
        ("F1, unbiased", [None if one.best.biases else one.best.f1 for one in rounds], {}),
        (
            "F1, biased",
            [one.overall.f1 if one.overall.biases else None for one in rounds],
            {"line": {"dash": "dot"}, "marker": {"symbol": "circle-open", "size": 9}},
        ),
        (
            "Minutes a note",
            [one.minutes_a_note for one in rounds],
            {"yaxis": "y2", "line": {"dash": "dash"}, "marker": {"symbol": "square", "size": 9}},
        ),
    ]
    common = {"x": [one.number for one in rounds], "mode": "lines+markers", "marker": {"size": 9}}
    return {
        "data": [{"name": name, "y": values, **common, **look} for name, values, look in lines],
        "layout": {
            "height": 320,
            "xaxis": {"title": {"text": "Round"}, "type": "category"},
            "yaxis": {"title": {"text": "Strict F1"}, "range": [0, 1.05]},
            "yaxis2": {
                "title": {"text": "Minutes a note"},
                "overlaying": "y",
                "side": "right",
                "rangemode": "tozero",
                "showgrid": False,
                "tickmode": "auto",
            },
        },
    }
