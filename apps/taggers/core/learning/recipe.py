"""From an engine's model to all that `ENGINES` asks of an engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from apps.base.core.progress import Progress
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import Scheme
from apps.ml.memory import keep_freed_memory, memory_explained
from apps.taggers.core.crf.features_v1 import Features
from apps.taggers.core.crf.lexicon import Lexicon, build_lexicon
from apps.taggers.core.learning.arrays import Arrays, Floats, on_one_thread
from apps.taggers.core.learning.epochs import run_epochs
from apps.taggers.core.learning.passages import Passage, gold_passages
from apps.taggers.core.learning.tagger import Learnt, LearntTagger, read_tagger
from apps.taggers.core.learning.windows import Window
from apps.taggers.core.protocol import Checkpoint, Learner


class Model(Protocol):
    def windows(self, passage: Passage) -> list[Window]: ...

    def step(self, windows: Sequence[Window], pace: float) -> Floats:
        """Learn from a batch at a share of the full learning rate, and return each window's loss."""

    def arrays(self) -> Arrays:
        """A copy of the weights as they stand."""


@dataclass(frozen=True, slots=True)
class Recipe:
    """`module` is imported only where a model is built, since it may import torch. It has two functions:

    `untrained(passages, labels, features, settings)`, given how many labels and features there are, returns a `Model`
    and its details, and `reader(learnt)` returns a `Reader`.
    """

    engine: str
    module: str

    def learner(self, language: str, scheme: Scheme, settings: Mapping[str, Any]) -> Learner:
        return partial(self._learn, build_lexicon(language), language, scheme, dict(settings))

    def read(self, folder: Path, *, version: int, language: str, scheme: Scheme) -> LearntTagger:
        return read_tagger(self.engine, self.module, folder, version=version, language=language, scheme=scheme)

    def _learn(
        self,
        lexicon: Lexicon,
        language: str,
        scheme: Scheme,
        settings: Mapping[str, Any],
        notes: Sequence[Note],
        progress: Progress,
        checkpoint: Checkpoint | None = None,
    ) -> LearntTagger:
        labels = sorted({span.label for note in notes for span in note.spans or ()})

        def tagger() -> LearntTagger:
            learnt = Learnt(labels, names, settings, details, model.arrays())
            return LearntTagger(self.engine, self.module, learnt, lexicon, language, scheme)

        keep_freed_memory()
        advice = "set a lower batch_tokens or a smaller model, or use fewer workers"
        with memory_explained("training", advice), on_one_thread():
            passages, names = gold_passages(notes, labels, Features(lexicon), progress)
            model, details = import_module(self.module).untrained(passages, len(labels), len(names), settings)
            for epoch in run_epochs(
                model.step,
                [window for passage in passages for window in model.windows(passage)],
                epochs=settings["epochs"],
                batch_tokens=settings["batch_tokens"],
                easy_share=settings["easy_share"],
                generator=np.random.default_rng([settings["seed"], 0]),
                progress=progress,
            ):
                if checkpoint and epoch < settings["epochs"] and _is_worth_a_look(epoch):
                    checkpoint(epoch, tagger())
            finished = tagger()
        if checkpoint:
            checkpoint(settings["epochs"], finished)
        return finished


def _is_worth_a_look(epoch: int) -> bool:
    """1, 2, 3, 4, 6, 8, 12, 16, 24 and so on: a curve changes most at its start."""
    return epoch // (epoch & -epoch) in (1, 3)
