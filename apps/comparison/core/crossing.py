"""The quick classifier trained on each corpus and tested on each: do two generators agree on what a label means?"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from apps.base.core.progress import Progress
from apps.comparison.core.documents import FEWEST_TESTED, GRID_COLUMNS, REAL
from apps.comparison.core.estimates import share
from apps.comparison.core.inputs import Comparison, require_notes
from apps.comparison.core.labels import Labelling, labelling_of
from apps.comparison.core.options import FEWEST_NOTES, Options
from apps.comparison.core.results import Cell, NotComputableError, Result, Table
from apps.comparison.core.sampling import patient_numbers, sample
from apps.corpora.core.notes import Note
from apps.ml.classifiers.counted import CountedLearner
from apps.ml.classifiers.protocol import Learner, predict

TITLE = "Trained on one corpus, tested on another"
MIXED_WITH = "Real plus "

Sources = Mapping[str, Sequence[Note]]


def measure(comparison: Comparison, corpora: Sources, progress: Progress) -> Result:
    """`comparison` gives the real and the held-out notes. Notes made from real ones must carry the real patient."""
    sides = replace(comparison, synthetic=comparison.real).sides
    require_notes(sides.real, "real")
    sides.require_holdout()
    labelling = labelling_of(replace(comparison, synthetic=[note for notes in corpora.values() for note in notes]))
    tests = {REAL: sides.holdout} | {name: list(filter(_is_tested, notes)) for name, notes in corpora.items()}
    # A release repeats its source, so whoever is tested in one corpus is learnt from in none.
    tested = {key for notes in tests.values() for note in notes for key in (note.text, note.patient) if key}
    lessons = {
        name: [note for note in notes if note.text.strip() and tested.isdisjoint((note.text, note.patient))]
        for name, notes in {REAL: sides.real, **corpora}.items()
    }
    rows: list[tuple[Cell, ...]] = []
    notices, learner = [], CountedLearner()
    for labels in reversed(labelling.sets):
        trial = _Trial(labelling, labels, comparison.options, learner)
        usable = {name: own for name, notes in lessons.items() if trial.can_learn(own := trial.labelled(notes))}
        if left_out := [name for name in lessons if name not in usable]:
            notices.append(f"Too few notes, or a missing label, for {len(labels)} labels: {'; '.join(left_out)}.")
        if usable:
            rows += trial.rows(usable, {name: tests[name] for name in dict.fromkeys((REAL, *usable))}, progress)
    if not rows:
        raise NotComputableError("no corpus has enough notes of every label")
    sentence = (
        "Every corpus gives the classifier as many whole notes, and a mixed source twice as many. "
        "A fifth of each corpus is kept for testing, and real notes are tested on the held-out ones. "
        "Only those are new to every generator, so a copy can score too well on the other corpora."
    )
    return Result(tables=(Table("crossed", TITLE, GRID_COLUMNS, tuple(rows), sentence),), notices=tuple(notices))


def _is_tested(note: Note) -> bool:
    """By the patient alone, so that it is the same fifth in every corpus."""
    return bool(note.text.strip()) and zlib.crc32((note.patient or note.text).encode(errors="replace")) % 5 == 0


class _Trial:
    def __init__(self, labelling: Labelling, labels: Sequence[str], options: Options, learner: Learner) -> None:
        self._labelling, self._labels, self._options, self._learner = labelling, labels, options, learner

    def labelled(self, notes: Sequence[Note]) -> list[Note]:
        return [note for note, label in zip(notes, self._truth(notes), strict=True) if label]

    def can_learn(self, notes: Sequence[Note]) -> bool:
        return len(notes) >= FEWEST_NOTES and set(self._truth(notes)) == set(self._labels)

    def rows(self, lessons: Sources, tests: Sources, progress: Progress) -> Iterator[tuple[Cell, ...]]:
        most, seed = self._options.most_notes, f"{self._options.seed} crossed"
        count = min(most, *map(len, lessons.values()))
        plan = {name: sample(notes, count, seed) for name, notes in lessons.items()}
        if REAL in plan:
            plan |= {MIXED_WITH + name: plan[REAL] + notes for name, notes in plan.items() if name != REAL}
        drawn = {name: sample(self.labelled(notes), most, seed) for name, notes in tests.items()}
        for done, (trained, notes) in enumerate(plan.items()):
            progress(f"Crossing the corpora, on {len(self._labels)} labels", done, len(plan))
            classifier = self._learner.fit([note.text for note in notes], self._truth(notes))
            for name, own in drawn.items():
                if len(own) >= FEWEST_TESTED:
                    right = np.array(predict(classifier, [note.text for note in own])) == np.array(self._truth(own))
                    accuracy = share(right, patient_numbers(own))
                    interval = accuracy.interval or (None, None)
                    yield len(self._labels), trained, len(notes), name, len(own), accuracy.value, *interval

    def _truth(self, notes: Sequence[Note]) -> list[str]:
        return [self._labelling.label(note, self._labels) or "" for note in notes]
