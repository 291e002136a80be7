"""Can a classifier learn the labels from synthetic notes? The grid of what it is trained on and tested on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from apps.base.core.progress import Progress
from apps.comparison.core.estimates import Mask, share
from apps.comparison.core.figures import Measure, written
from apps.comparison.core.inputs import Comparison, require_notes
from apps.comparison.core.labels import Labelling, labelling_of
from apps.comparison.core.results import Cell, Estimate, Figure, NotComputableError, Result, Table
from apps.comparison.core.sampling import count_words, cut_like, hold_out, patient_numbers, sample
from apps.corpora.core.notes import Note
from apps.ml.classifiers.counted import CountedLearner
from apps.ml.classifiers.encoder import EncoderLearner
from apps.ml.classifiers.neural import NeuralLearner
from apps.ml.classifiers.protocol import Classifier, Learner, predict

# What a classifier is trained on. The first is the ceiling of the second.
MATCHED, SYNTHETIC, REAL, MIXED = "Real, matched", "Synthetic", "Real", "Real plus synthetic"
ALL_SYNTHETIC = "Synthetic, all"

FEWEST_TESTED = 10
GRID_COLUMNS = ("Labels", "Trained on", "Training notes", "Tested on", "Test notes", "Accuracy", "Low", "High")

TSTR = Measure(
    "tstr",
    "Trained on synthetic, tested on real",
    "A classifier trained on the synthetic notes labels {} of held-out real notes correctly",
    ceiling_says="As many real notes, cut to their lengths, give {}",
)
TSTR_ALL = replace(
    TSTR, name="tstr_all", title="Trained on all synthetic notes", ceiling_says="The fewer real notes give {}"
)
AUGMENTED = Measure(
    "augmented",
    "Trained on real plus synthetic",
    "Trained on the real and the synthetic notes together, it labels {} correctly",
    ceiling_says="The real notes alone give {}",
)


@dataclass(frozen=True, slots=True)
class _Cell:
    trained_on: int
    truth: list[str]
    right: Mask
    accuracy: Estimate


Grid = dict[tuple[str, str], _Cell]


def with_quick(comparison: Comparison, progress: Progress) -> Result:
    return _measure(comparison, CountedLearner(), "", progress)


def with_neural(comparison: Comparison, progress: Progress) -> Result:
    return _measure(comparison, NeuralLearner(seed=comparison.options.seed), "neural", progress)


def with_encoder(comparison: Comparison, progress: Progress) -> Result:
    learner = EncoderLearner(comparison.options.encoder, most_windows=2, seed=comparison.options.seed)
    return _measure(comparison, learner, "encoder", progress)


def _measure(comparison: Comparison, learner: Learner, slow: str, progress: Progress) -> Result:
    """`slow` names a slow classifier, and ends the names of its figures and tables."""
    sides = comparison.sides
    for name, notes in {"real": sides.real, "synthetic": sides.synthetic}.items():
        require_notes(notes, name)
    sides.require_holdout()
    labelling, figures, tables = labelling_of(comparison), list[Figure](), list[Table]()
    rows: list[tuple[Cell, ...]] = []
    for labels in reversed(labelling.sets):
        is_whole, title = labels == labelling.values, f"{TSTR.title}, {len(labels)} labels"
        tstr = replace(TSTR, name="tstr" if is_whole else f"tstr_{len(labels)}", title=title)
        try:
            grid = _Trial(comparison, labelling, labels, learner, progress).grid(may_refit=is_whole and not slow)
        except NotComputableError as error:
            figures.append(tstr.missing(str(error)))
            continue
        real = {trained: cell for (trained, tested), cell in grid.items() if tested == REAL}
        guess = Counter(real[REAL].truth).most_common(1)[0][1] / len(real[REAL].truth)
        also = f"Always guessing the commonest of the {len(labels)} labels gives {written(guess, 'share')}."
        figures.append(tstr.figure(real[SYNTHETIC].accuracy, real[MATCHED].accuracy, also=also))
        rows += [_row(len(labels), *sources, cell) for sources, cell in grid.items()]
        if is_whole:
            if ALL_SYNTHETIC in real:
                figures.append(TSTR_ALL.figure(real[ALL_SYNTHETIC].accuracy, real[REAL].accuracy))
            figures.append(AUGMENTED.figure(real[MIXED].accuracy, real[REAL].accuracy))
            tables.append(_by_label(labels, real[SYNTHETIC], real[MATCHED]))
    if rows:
        sentence = "Matched real notes are as many as the synthetic ones, and cut to their lengths."
        tables.insert(0, Table("grid", "Accuracy by training and test source", GRID_COLUMNS, tuple(rows), sentence))
    ending = f"_{slow}" if slow else ""
    left_out = sum(
        labelling.label(note, labelling.values) is None for note in (*sides.real, *sides.synthetic, *sides.holdout)
    )
    return Result(
        tuple(replace(figure, name=figure.name + ending) for figure in figures),
        tuple(replace(table, name=table.name + ending) for table in tables),
        (f"Notes left out for having no label, a rare one or several: {left_out:,}.",) if left_out else (),
    )


class _Trial:
    """One classifier on one set of labels."""

    def __init__(
        self, comparison: Comparison, labelling: Labelling, labels: Sequence[str], learner: Learner, progress: Progress
    ) -> None:
        self._labelling, self._labels, self._learner, self._progress = labelling, labels, learner, progress
        self._options, sides = comparison.options, comparison.sides
        self._real = self._sample(self._labelled(sides.real, "real"), self._options.most_notes)
        self._synthetic = self._labelled(sides.synthetic, "synthetic")
        self._holdout = self._labelled(sides.holdout, "held-out")
        # A generator that writes a held-out note has seen it, and would be tested on what it was told.
        if seen := {note.text for note in self._synthetic} & {note.text for note in self._holdout}:
            self._holdout = [note for note in self._holdout if note.text not in seen]
            require_notes(self._holdout, "held-out notes that are not also among the synthetic")
        self._holdout = self._sample(self._holdout, self._options.most_notes)

    def grid(self, *, may_refit: bool) -> Grid:
        """A fifth of the synthetic notes are for testing. With `may_refit`, the test on real notes trains on all."""
        rest, held = hold_out(self._sample(self._synthetic, 2 * self._options.most_notes), seed=self._options.seed)
        # Copies of training notes would flatter what was trained on real ones.
        real_texts = {note.text for note in self._real}
        held = [note for note in held if note.text not in real_texts]
        count = min(len(self._real), len(self._synthetic if may_refit else rest))
        apart = self._sample(rest, count)
        synthetic = apart if len(apart) == count else self._sample(self._synthetic, count)
        lengths = [count_words(note.text) for note in synthetic]
        tests = {REAL: self._holdout, SYNTHETIC: held}
        plan = [
            (MATCHED, cut_like(self._sample(self._real, count), lengths), [REAL, SYNTHETIC]),
            (REAL, self._real, [REAL, SYNTHETIC]),
        ]
        for name, beside in ((SYNTHETIC, []), (MIXED, self._real)):
            if synthetic is apart:
                plan.append((name, beside + apart, [REAL, SYNTHETIC]))
            else:
                plan += [(name, beside + synthetic, [REAL]), (name, beside + apart, [SYNTHETIC])]
        if may_refit and len(self._synthetic) > len(self._real) == count:
            plan.append((ALL_SYNTHETIC, self._sample(self._synthetic, 5 * self._options.most_notes), [REAL]))
        grid = {}
        for done, (name, notes, tested) in enumerate(plan):
            self._progress(f"Classifying {len(self._labels)} labels", done, len(plan))
            if tested := [test for test in tested if len(tests[test]) >= FEWEST_TESTED]:
                classifier = self._learner.fit([note.text for note in notes], self._truth(notes))
                grid.update({(name, test): self._test(classifier, len(notes), tests[test]) for test in tested})
        return grid

    def _labelled(self, notes: Sequence[Note], which: str) -> list[Note]:
        labels = [self._labelling.label(note, self._labels) for note in notes]
        if missing := sorted(set(self._labels).difference(labels)):
            raise NotComputableError(
                f"the label {', '.join(missing[:5])} is missing from the {which} notes; "
                "add such notes, or name the label values to compare"
            )
        kept = [note for note, label in zip(notes, labels, strict=True) if label]
        require_notes(kept, f"labelled {which}")
        return kept

    def _sample(self, notes: Sequence[Note], count: int) -> list[Note]:
        return sample(notes, count, f"{self._options.seed} labels")

    def _truth(self, notes: Sequence[Note]) -> list[str]:
        return [self._labelling.label(note, self._labels) or "" for note in notes]

    def _test(self, classifier: Classifier, trained_on: int, notes: Sequence[Note]) -> _Cell:
        truth = self._truth(notes)
        right = np.array(predict(classifier, [note.text for note in notes])) == np.array(truth)
        return _Cell(trained_on, truth, right, share(right, patient_numbers(notes)))


def _row(labels: int, trained: str, tested: str, cell: _Cell) -> tuple[Cell, ...]:
    low, high = cell.accuracy.interval or (None, None)
    return labels, trained, cell.trained_on, tested, len(cell.truth), cell.accuracy.value, low, high


def _by_label(labels: Sequence[str], own: _Cell, ceiling: _Cell) -> Table:
    masks = {label: np.array(own.truth) == label for label in labels}
    rows = [
        (label, int(mask.sum()), float(own.right[mask].mean()), float(ceiling.right[mask].mean()))
        for label, mask in masks.items()
        if mask.any()
    ]
    columns = ("Label", "Held-out notes", "Trained on synthetic", "Trained on real, matched")
    return Table("by_label", "Each label's recall", columns, tuple(rows), "The share of its notes labelled correctly.")
