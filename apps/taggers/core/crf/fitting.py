"""Fitting a CRF's weights with crfsuite."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

import pycrfsuite

from apps.base.core.progress import Progress
from apps.corpora.core.notes import Note
from apps.taggers.core.crf.features_v1 import Features
from apps.taggers.core.crf.sequences import passages, tags_of
from apps.taggers.core.crf.thinning import Thinning


@dataclass(frozen=True, slots=True)
class Settings:
    """Chosen by cross-validation within MEDDOCAN's training split."""

    l1: float = 0.02
    l2: float = 0.02
    iterations: int = 60


class _Trainer(pycrfsuite.Trainer):  # type: ignore[misc]
    progress: Progress
    iterations: int

    def message(self, message: str) -> None:
        if self.logparser.feed(message) == "iteration":
            self.progress("Training", self.logparser.last_iteration["num"], self.iterations)


def fit(
    notes: Sequence[Note], labels: Sequence[str], features: Features, settings: Settings, progress: Progress
) -> bytes:
    """The weights, in crfsuite's format. The same notes and settings give the same weights."""
    trainer = _Trainer(algorithm="lbfgs")
    trainer.progress, trainer.iterations = progress, settings.iterations
    trainer.set_params(
        {
            "c1": settings.l1,
            "c2": settings.l2,
            "max_iterations": settings.iterations,
            "feature.possible_transitions": True,
        }
    )
    numbers = {label: number for number, label in enumerate(labels)}
    thinning = Thinning(notes)
    for note in notes:
        progress("Reading the gold notes")
        for tokens in passages(note.text):
            tags, rows = tags_of(tokens, note.spans or (), numbers), features.of(note.text, tokens)
            kept = thinning.kept([note.text[start:end] for start, end in tokens], tags)
            trainer.append([rows[at] for at in kept], [tags[at] for at in kept])
    # The weights hold words from the notes. A file with no name is gone even if this process is killed.
    with tempfile.TemporaryFile() as file:
        trainer.train(f"/dev/fd/{file.fileno()}")
        file.seek(0)
        return file.read()
