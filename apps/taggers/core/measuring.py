"""Measuring a tagger's leak curve on notes that it did not learn from, through the whole pipeline."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from apps.base.core.progress import Progress
from apps.corpora.core.coverage import WORD, leaks, words_under
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import Scheme
from apps.corpora.core.scores import ratio
from apps.taggers.core.budget import LeakCurve, Miss, Tally
from apps.taggers.core.findings import LEAST_DOUBT, Findings, widen
from apps.taggers.core.pipeline import read_patient
from apps.taggers.core.protocol import Tagger

THRESHOLDS = (
    *(1.0, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.04, 0.03, 0.02, 0.015, 0.01),
    *(0.007, 0.005, 0.004, 0.003, 0.002, 0.0015, 0.001, 0.0007, 0.0005, 0.0003, LEAST_DOUBT),
)


class NoteErrors(NamedTuple):
    """`misses` gives, for a gold span and the other labels over it (none if it leaked), the thresholds' places."""

    misses: dict[tuple[Span, tuple[str, ...]], list[int]]
    over_scrubbed: list[int]


# By each note's position among the gold notes.
Errors = dict[int, NoteErrors]


def without_fold(notes: Sequence[Note], fold: Iterable[int]) -> list[Note]:
    """What a tagger may learn from if it is to be measured on the fold."""
    held_out = {notes[at].text for at in fold}
    return [note for note in notes if note.text not in held_out]


def errors_of(tagger: Tagger, notes: Sequence[Note], tested: Iterable[int], progress: Progress) -> Errors:
    return {at: errors_in(notes[at], findings) for at, findings in readings_of(tagger, notes, tested, progress)}


def readings_of(
    tagger: Tagger, notes: Sequence[Note], tested: Iterable[int], progress: Progress
) -> Iterator[tuple[int, Findings]]:
    patients: defaultdict[str, list[int]] = defaultdict(list)
    for at in tested:
        patients[notes[at].patient_key].append(at)
    for done, positions in enumerate(patients.values()):
        progress("Measuring leaks", done, len(patients))
        yield from zip(positions, read_patient(tagger, [notes[at] for at in positions]), strict=True)


def errors_in(note: Note, findings: Findings) -> NoteErrors:
    gold, errors = set(note.spans or ()), NoteErrors({}, [])
    gold_words = words_under(note.text, gold)
    for place, threshold in enumerate(THRESHOLDS):
        spans = widen(note.text, findings, threshold)
        for miss in _misses(note.text, gold, spans):
            errors.misses.setdefault(miss, []).append(place)
        errors.over_scrubbed.append(len(words_under(note.text, spans) - gold_words))
    return errors


def _misses(text: str, gold: set[Span], spans: list[Span]) -> Iterator[tuple[Span, tuple[str, ...]]]:
    inexact = sorted(gold.difference(spans))
    leaked = set(leaks(text, inexact, spans))
    labels = {at: span.label for span in spans for at in range(span.start, span.end)} if inexact else {}
    for span in inexact:
        if span in leaked:
            yield span, ()
        elif others := {labels[at] for at in range(span.start, span.end) if at in labels} - {span.label}:
            yield span, tuple(sorted(others))


def words_outside(notes: Iterable[Note]) -> int:
    return sum(len(WORD.findall(note.text)) - len(words_under(note.text, note.spans or ())) for note in notes)


def curve_of(notes: Sequence[Note], groups: list[list[int]], errors: Errors, scheme: Scheme, folds: int) -> LeakCurve:
    # Patients who share a text are one cluster: a copy of a note is no new evidence.
    clusters = [group for group in groups if group[0] in errors]
    patients = {key: number for number, key in enumerate(dict.fromkeys(notes[at].patient_key for at in errors))}
    gold = [dict(Counter(span.label for at in group for span in set(notes[at].spans or ()))) for group in clusters]
    misses = [
        Miss(cluster, patients[notes[at].patient_key], span.label, under, tuple(places))
        for cluster, group in enumerate(clusters)
        for at in group
        for (span, under), places in errors[at].misses.items()
    ]
    labels = {label for counts in gold for label in counts}.union(*(miss.under for miss in misses))
    tally = Tally({label: scheme.kind_of(label) for label in sorted(labels)}, tuple(gold), tuple(misses))
    outside = words_outside(notes[at] for at in errors)
    scrubbed = zip(*(own.over_scrubbed for own in errors.values()), strict=True)
    dial = [(threshold, ratio(sum(words), outside)) for threshold, words in zip(THRESHOLDS, scrubbed, strict=True)]
    return tally.curve(dial, set(tally.kinds), len(patients), folds)
