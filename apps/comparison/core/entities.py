"""Does a tagger find the same kinds of identifier in synthetic notes as in real ones, and as many?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from apps.base.core.progress import Progress
from apps.comparison.core import estimates
from apps.comparison.core.figures import Measure
from apps.comparison.core.inputs import Comparison
from apps.comparison.core.results import Cell, Figure, Result, Table
from apps.comparison.core.sampling import Matched, count_words
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note
from apps.stats.intervals import Floats
from apps.taggers.core.engines import Tagger, rule_tagger
from apps.taggers.core.pipeline import tag_patient

_MOST_NOTES = 300

RATE = Measure(
    "entities", "Entities in 1,000 words", "The tagger finds {} entities in 1,000 synthetic words", "number", "nearer"
)
MIX = Measure("entity_mix", "Mix of kinds", "The mixes of kinds in synthetic and training notes overlap by {}")


def measure(comparison: Comparison, progress: Progress) -> Result:
    matched, tagger = comparison.matched_up_to(_MOST_NOTES), tagger_of(comparison)
    counts = [_counts(tagged(tagger, side.notes, progress)) for side in matched.samples]
    thousands = [np.array([max(count_words(text), 1) for text in side.texts]) / 1000 for side in matched.samples]
    rates = [
        estimates.rate(own.sum(axis=1), words, side.patients)
        for own, words, side in zip(counts, thousands, matched.samples, strict=True)
    ]
    rows: list[tuple[Cell, ...]] = [
        (
            kind.caption,
            *map(int, found),
            *(float(own / words.sum()) for own, words in zip(found, thousands, strict=True)),
        )
        for kind, found in zip(Kind, np.array([own.sum(axis=0) for own in counts]).T, strict=True)
        if found.any()
    ]
    columns = ("Kind", *matched.names, *(f"{name}, in 1,000 words" for name in matched.names))
    table = Table("entities", "Entities by kind", columns, tuple(rows), "What the tagger finds, rightly or wrongly.")
    return Result((RATE.figure(*rates[1:]), _mix(matched, counts)), (table,), (matched.notice, *tagger.notices))


def tagger_of(comparison: Comparison) -> Tagger:
    return comparison.tagger or rule_tagger(comparison.options.language, comparison.scheme)


def tagged(tagger: Tagger, notes: Sequence[Note], progress: Progress) -> list[Note]:
    """With the tagger's spans, each labelled with its kind."""
    result = []
    for done, note in enumerate(notes):
        progress("Tagging", done, len(notes))
        spans = tag_patient(tagger, [note])[0].spans or ()
        result.append(
            replace(note, spans=tuple(replace(span, label=tagger.scheme.kind_of(span.label).value) for span in spans))
        )
    return result


def _counts(notes: Sequence[Note]) -> Floats:
    return np.array([[sum(span.label == kind for span in note.spans or ()) for kind in Kind] for note in notes], float)


def _mix(matched: Matched, counts: list[Floats]) -> Figure:
    for name, own in zip(matched.names[:2], counts, strict=False):
        if not own.any():
            return MIX.missing(f"the tagger finds nothing in the {name.lower()} notes")

    def overlap(own: Floats, kept: estimates.Mask, real_kept: estimates.Mask) -> float:
        mixes = [found.sum(axis=0) / max(found.sum(), 1) for found in (own[kept], counts[0][real_kept])]
        return min(float(np.minimum(*mixes).sum()), 1.0)

    return MIX.figure(
        *(
            estimates.jackknifed(partial(overlap, own), side.patients, matched.real.patients)
            for own, side in zip(counts[1:], matched.samples[1:], strict=True)
            if own.any()
        )
    )
