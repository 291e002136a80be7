"""A CRF trained on the synthetic notes, scored on the gold of held-out real ones. Labels are compared as kinds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from apps.base.core.progress import Progress
from apps.comparison.core import estimates
from apps.comparison.core.entities import tagged, tagger_of
from apps.comparison.core.figures import Measure
from apps.comparison.core.inputs import Comparison, require_notes
from apps.comparison.core.results import Cell, NotComputableError, Result, Table
from apps.comparison.core.sampling import count_words, cut_like, patient_numbers, sample
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import Scheme
from apps.corpora.core.scoring import Scores, leaks, score
from apps.taggers.core.engines import train

_MOST_NOTES = 500
_BY_KIND = Scheme("kinds", {kind.value: kind for kind in Kind})
_CEILING = "As many real notes with gold, cut to their lengths, give {}"

F1 = Measure(
    "tagger_f1",
    "Strict F1 on real gold",
    "A tagger trained on the synthetic notes has a strict F1 of {} on held-out real notes",
    "score",
    ceiling_says=_CEILING,
)
LEAKS = Measure(
    "tagger_leak_rate", "Leak rate on real gold", "It leaks {} of their identifiers", "share", "lower", _CEILING
)


def measure(comparison: Comparison, progress: Progress) -> Result:
    sides, options = comparison.sides, comparison.options
    sides.require_holdout()
    tests, real = (_gold(notes, comparison.scheme) for notes in (sides.holdout, sides.real))
    if not any(note.spans for note in tests):
        raise NotComputableError("the held-out notes have no gold spans to score a tagger on")
    written = {note.text for note in sides.synthetic}
    tests = sample([note for note in tests if note.text not in written], options.most_notes, f"{options.seed} gold")
    require_notes(tests, "annotated held-out")
    require_notes(sides.synthetic, "synthetic")
    count = min(_MOST_NOTES, options.most_notes, len(sides.synthetic))
    has_ceiling = any(note.spans for note in real)
    if has_ceiling:
        require_notes(real, "annotated training")
        count = min(count, len(real))
    synthetic = sample(sides.synthetic, count, f"{options.seed} synthetic")
    if all(note.spans is not None for note in synthetic) and any(note.spans for note in synthetic):
        synthetic, notice = _gold(synthetic, comparison.scheme), "with the spans that came with them"
    else:
        synthetic = tagged(tagger_of(comparison), synthetic, progress)
        notice = "with the spans that the chosen tagger finds in them, so that tagger's mistakes count too"
    if not any(note.spans for note in synthetic):
        raise NotComputableError("no identifier was tagged in the synthetic notes, so a tagger has nothing to learn")
    lessons = {"Synthetic": synthetic}
    matched = cut_like(sample(real, count, f"{options.seed} real"), [count_words(note.text) for note in synthetic])
    if any(note.spans for note in matched):
        lessons["Real"] = matched
    found = {name: _trained_and_run(notes, tests, options.language, progress) for name, notes in lessons.items()}
    counts, patients = [_counts(tests, own) for own in found.values()], patient_numbers(tests)
    return Result(
        (
            F1.figure(*(estimates.rate(own[:, 0], own[:, 1], patients) for own in counts)),
            LEAKS.figure(*(estimates.rate(own[:, 2], own[:, 3], patients) for own in counts)),
        ),
        (
            _by_kind(
                {name: score(zip(tests, (note.spans for note in own), strict=True)) for name, own in found.items()}
            ),
        ),
        (f"Trained on {count:,} synthetic notes, {notice}. Scored on {len(tests):,} held-out notes.",),
    )


def _gold(notes: Sequence[Note], scheme: Scheme) -> list[Note]:
    return [
        replace(note, spans=tuple(replace(span, label=scheme.kind_of(span.label).value) for span in note.spans))
        for note in notes
        if note.spans is not None
    ]


def _trained_and_run(notes: Sequence[Note], tests: Sequence[Note], language: str, progress: Progress) -> list[Note]:
    return tagged(train(notes, language=language, scheme=_BY_KIND, progress=progress, measure=False), tests, progress)


def _counts(tests: Sequence[Note], found: Sequence[Note]) -> np.ndarray:
    """For each note, the numerator and denominator of F1, and those of the leak rate."""
    rows = []
    for note, tagging in zip(tests, found, strict=True):
        gold, predicted = set(note.spans or ()), set(tagging.spans or ())
        rows.append(
            (2 * len(gold & predicted), len(gold) + len(predicted), len(leaks(note.text, gold, predicted)), len(gold))
        )
    return np.array(rows)


def _by_kind(scores: dict[str, Scores]) -> Table:
    rows: list[tuple[Cell, ...]] = [
        (Kind(kind).caption, own.gold, *(each.labels[kind].f1 for each in scores.values()))
        for kind, own in scores["Synthetic"].labels.items()
        if own.gold
    ]
    columns = ("Kind", "Gold spans", *(f"F1, trained on {name.lower()}" for name in scores))
    return Table(
        "tagger_by_kind", "Strict F1 by kind", columns, tuple(rows), "A kind with few spans gives a rough figure."
    )
