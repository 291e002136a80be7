"""Fitting a CRF's weights with crfsuite."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pycrfsuite

from apps.base.core.progress import Progress
from apps.corpora.core.notes import Note
from apps.taggers.core.crf.features_v1 import Features
from apps.taggers.core.crf.sequences import passages, tags_of
from apps.taggers.core.crf.thinning import Thinning


class _Trainer(pycrfsuite.Trainer):  # type: ignore[misc]
    progress: Progress
    iterations: int
    done = 0

    def message(self, message: str) -> None:
        if self.logparser.feed(message) == "iteration":
            self.progress("Training", self.done + self.logparser.last_iteration["num"], self.iterations)


def fit(
    notes: Sequence[Note],
    labels: Sequence[str],
    features: Features,
    settings: Mapping[str, Any],
    stops: Sequence[int],
    progress: Progress,
) -> Iterator[bytes]:
    """The weights after each number of iterations in `stops`, in crfsuite's format.

    crfsuite cannot pause, so each is a run from the start. The same notes and settings give the same weights.
    """
    trainer = _Trainer(algorithm="lbfgs")
    trainer.progress, trainer.iterations = progress, sum(stops)
    trainer.set_params(
        {
            "c1": settings["l1"],
            "c2": settings["l2"],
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
    for stop in stops:
        trainer.set("max_iterations", stop)
        # The weights hold words from the notes. A file with no name is gone even if this process is killed.
        with tempfile.TemporaryFile() as file:
            trainer.train(f"/dev/fd/{file.fileno()}")
            file.seek(0)
            yield file.read()
        trainer.done += stop
