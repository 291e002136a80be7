"""Fitting a CRF's weights with crfsuite."""

import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pycrfsuite

from apps.base.core.progress import Progress
from apps.corpora.core.notes import Note
from apps.taggers.core.crf.features_v1 import Features
from apps.taggers.core.crf.sequences import OUTSIDE, passages, tags_of
from apps.taggers.core.tokens import fold, tokenize


@dataclass(frozen=True, slots=True)
class Settings:
    l1: float = 0.02
    l2: float = 0.02
    iterations: int = 60
    # About how many times each word that is never part of an identifier is shown, when it is far from one.
    plain_repeats: int = 3
    margin: int = 2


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
    chances, generator = _chances_of_keeping(notes, settings.plain_repeats), random.Random(0)
    for note in notes:
        progress("Reading the gold notes")
        for tokens in passages(note.text):
            tags, rows = tags_of(tokens, note.spans or (), numbers), features.of(note.text, tokens)
            margin = settings.margin
            near = {at + step for at, tag in enumerate(tags) if tag != OUTSIDE for step in range(-margin, margin + 1)}
            kept = [
                at
                for at, (start, end) in enumerate(tokens)
                if at in near or generator.random() < chances.get(note.text[start:end], 1.0)
            ]
            if kept:
                trainer.append([rows[at] for at in kept], [tags[at] for at in kept])
    # The weights hold words from the notes. A file with no name is gone even if this process is killed.
    with tempfile.TemporaryFile() as file:
        trainer.train(f"/dev/fd/{file.fileno()}")
        file.seek(0)
        return file.read()


def _chances_of_keeping(notes: Sequence[Note], repeats: int) -> dict[str, float]:
    """Most tokens are plain words that the model gets right at once, and cost time without teaching anything.

    Dropping them joins one outside token to another, and each keeps the features of its real context.
    """
    everywhere: Counter[str] = Counter()
    inside: Counter[str] = Counter()
    for note in notes:
        everywhere.update(note.text[start:end] for start, end in tokenize(note.text))
        for span in note.spans or ():
            value = note.text[span.start : span.end]
            inside.update(fold(value[start:end]) for start, end in tokenize(value))
    return {
        word: (repeats + 3 * inside[fold(word)]) / count
        for word, count in everywhere.items()
        if not (word[0].isupper() or word[0].isdigit())
    }
