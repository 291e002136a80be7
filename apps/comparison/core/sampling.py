"""Samples and splits by patient, and notes cut to the same lengths."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from apps.comparison.core.ngrams import WORD, Ints
from apps.corpora.core.notes import Note
from apps.stats.splits import linked_groups

# A sample of a few patients with many notes each would say little of the rest.
_PATIENTS_SAMPLED = 20
# Lengths this near count as the same. Otherwise a side that is a little longer would lose the end of every note, with
# its signature, and be told from the others by that.
_TOLERANCE = 1.25


@dataclass(frozen=True, slots=True)
class Sample:
    """`patients` numbers each note's patient. Patients who share a text count as one."""

    notes: list[Note]
    patients: Ints
    whole_texts: list[str]  # As they were before any cut.

    @classmethod
    def of(cls, notes: Sequence[Note]) -> "Sample":
        return cls(list(notes), patient_numbers(notes), [note.text for note in notes])

    @property
    def texts(self) -> list[str]:
        return [note.text for note in self.notes]

    def cut_to(self, lengths: Sequence[int]) -> "Sample":
        return replace(self, notes=cut_like(self.notes, lengths))


@dataclass(frozen=True, slots=True)
class Matched:
    """A measure sets `synthetic` against `real`, and its ceiling sets `holdout` against `real`."""

    real: Sample
    synthetic: Sample
    holdout: Sample | None
    mean_words: float

    @property
    def samples(self) -> list[Sample]:
        return [self.real, self.synthetic, *([self.holdout] if self.holdout else [])]

    @property
    def names(self) -> tuple[str, ...]:
        return ("Training", "Synthetic", "Held-out")[: len(self.samples)]

    @property
    def notice(self) -> str:
        return (
            f"Measured on {len(self.real.notes):,} notes a side, cut to about the same lengths "
            f"({self.mean_words:,.0f} words on average)."
        )


def count_words(text: str) -> int:
    return len(WORD.findall(text))


def patient_numbers(notes: Sequence[Note]) -> Ints:
    numbers = np.zeros(len(notes), dtype=np.int64)
    for number, group in enumerate(_groups(notes)):
        numbers[group] = number
    return numbers


def sample(notes: Sequence[Note], count: int, seed: str) -> list[Note]:
    """Patients drawn at random until they have `count` notes. The notes' order makes no difference."""
    notes = sorted(notes, key=lambda note: (note.text, note.patient or ""))
    generator, groups = random.Random(seed), _groups(notes)
    generator.shuffle(groups)
    taken: list[int] = []
    for patients, group in enumerate(groups, 1):
        taken += group
        if len(taken) >= count and patients >= _PATIENTS_SAMPLED:
            break
    return [notes[at] for at in generator.sample(taken, min(count, len(taken)))]


def hold_out(notes: Sequence[Note], share: float = 0.2, seed: int = 0) -> tuple[list[Note], list[Note]]:
    """Notes to train on, and about `share` of them to hold out. A patient or a text is on one side only."""
    groups = _groups(notes)
    random.Random(seed).shuffle(groups)
    wanted, held = round(share * len(notes)), set[int]()
    for group in groups:
        if abs(len(held) + len(group) - wanted) < abs(len(held) - wanted):
            held.update(group)
    return [note for at, note in enumerate(notes) if at not in held], [notes[at] for at in sorted(held)]


def cut_alike(*sides: Sequence[Note]) -> Matched:
    """Real, synthetic and any held-out notes, as many of each. The nth longest of each is cut to the shortest."""
    own = [[count_words(note.text) for note in notes] for notes in sides]
    lengths = np.sort(own, axis=1).min(axis=0)
    real, synthetic, *holdout = (
        replace(Sample.of(notes), notes=_cut_by_rank(notes, words, lengths.tolist()))
        for notes, words in zip(sides, own, strict=True)
    )
    mean_words = float(np.mean(list(map(count_words, synthetic.texts))))
    return Matched(real, synthetic, holdout[0] if holdout else None, mean_words)


def cut_like(notes: Sequence[Note], lengths: Sequence[int]) -> list[Note]:
    """Each note, cut to the length in words that has the same rank among `lengths` as its own has among the notes."""
    return _cut_by_rank(notes, [count_words(note.text) for note in notes], sorted(lengths))


def _cut_by_rank(notes: Sequence[Note], own: Sequence[int], wanted: Sequence[int]) -> list[Note]:
    result = list(notes)
    for rank, at in enumerate(sorted(range(len(notes)), key=own.__getitem__)):
        words = wanted[(2 * rank + 1) * len(wanted) // (2 * len(notes))]
        if own[at] > _TOLERANCE * words:
            result[at] = cut(notes[at], words)
    return result


def cut(note: Note, words: int) -> Note:
    """Its first words, and at least one. A span is never cut in two."""
    following = next(islice(WORD.finditer(note.text), max(words, 1), None), None)
    if following is None:
        return note
    end = following.start()
    for span in sorted(note.spans or ()):
        end = span.end if span.start < end < span.end else end
    spans = None if note.spans is None else tuple(span for span in note.spans if span.end <= end)
    return replace(note, text=note.text[:end], spans=spans)


def _groups(notes: Sequence[Note]) -> list[list[int]]:
    return linked_groups([("text", note.text), *([] if note.patient is None else [note.patient])] for note in notes)
