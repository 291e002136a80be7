"""The tagger around any learnt model: plain data that travels and is stored, and a model built from it when needed."""

import gzip
import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from apps.base.core.errors import InputError
from apps.base.core.shapes import require_shape
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.ml.devices import threads_limited
from apps.ml.memory import memory_explained
from apps.taggers.core.budget import LeakCurve
from apps.taggers.core.crf.features_v1 import Features
from apps.taggers.core.crf.lexicon import ORDINARY, Lexicon
from apps.taggers.core.findings import LEAST_DOUBT, Findings
from apps.taggers.core.learning.arrays import Arrays, on_one_thread
from apps.taggers.core.learning.passages import Passage, Reading, read_passages

VERSION = 1
_WEIGHTS, _DESCRIPTION, _LEXICON = "weights.safetensors", "description.json.gz", "lexicon.json.gz"
_ADVICE = "use fewer workers, or a machine with more"
_TRIAL = "Seen by Ana Ruiz."
_MISFIT = "the model is damaged: its weights do not fit its description; copy it again, or retrain"


class Reader(Protocol):
    def read(self, passage: Passage) -> Reading: ...


@dataclass(frozen=True, slots=True)
class Learnt:
    """All that training found. `details` is whatever else the engine needs beside its arrays, as JSON."""

    labels: Sequence[str]
    features: Sequence[str]
    settings: Mapping[str, Any]
    details: Mapping[str, Any]
    arrays: Arrays


class LearntTagger:
    """`module` names the engine's module, whose `reader(learnt)` is first called when a note is to be read."""

    version = VERSION

    def __init__(
        self, engine: str, module: str, learnt: Learnt, lexicon: Lexicon, language: str, scheme: Scheme
    ) -> None:
        self.engine, self.language, self.scheme, self.learnt = engine, language, scheme, learnt
        self.curve: LeakCurve | None = None
        self.notices: tuple[str, ...] = tuple(learnt.details.get("notices", ()))
        self._module, self._lexicon, self._features = module, lexicon, Features(lexicon)
        self._reader: Reader | None = None
        self._numbers: dict[str, int] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self.engine, self._module, self.learnt, self._lexicon, self.language, self.scheme
        return LearntTagger, parts, {"curve": self.curve}

    def find(self, text: str) -> Findings:
        spans: list[Span] = []
        doubts: list[Span] = []
        memory = memory_explained("tagging", _ADVICE)
        # Workers share out the cores. On a busy machine torch's threads would mostly wait for each other, and its
        # rounding would depend on how many there are.
        with self._lock, on_one_thread(), threads_limited(1), memory:
            if self._reader is None:
                self._reader = self._tried_reader()
            for passage in read_passages(text, self._features, self._numbers):
                reading, tokens = self._reader.read(passage), passage.tokens
                if not np.isfinite(reading.chances).all():  # The best path would be to tag nothing.
                    raise InputError("the model is damaged: its weights give no numbers; copy it again, or retrain")
                for first, stop, label, score in reading.segments:
                    spans.append(Span(tokens[first][0], tokens[stop - 1][1], self._label(label), _share(score)))
                doubts += self._doubts(passage, reading)
        return Findings(tuple(spans), tuple(doubts))

    def _tried_reader(self) -> Reader:
        """Only the engine knows what shapes its arrays must have, so it is given a sentence of our own to read."""
        build = import_module(self._module).reader
        try:
            with memory_explained("tagging", _ADVICE):
                self._numbers = {name: number for number, name in enumerate(self.learnt.features)}
                reader: Reader = build(self.learnt)
                (passage,) = read_passages(_TRIAL, self._features, self._numbers)
                labels = reader.read(passage).chances.shape[1] - 1
        except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(_MISFIT) from error
        if labels > len(self.learnt.labels):
            raise InputError(_MISFIT)
        return reader

    def _doubts(self, passage: Passage, reading: Reading) -> Iterator[Span]:
        inside = reading.chances[:, 1:]
        chances = inside.sum(axis=1)
        for first, stop, _, _ in reading.segments:
            chances[first:stop] = 0
        for at in np.flatnonzero(chances >= LEAST_DOUBT):
            start, end = passage.tokens[at]
            if passage.text[start].isalnum():
                yield Span(start, end, self._label(int(inside[at].argmax()) + 1), _share(chances[at]))

    def _label(self, number: int) -> str:
        return self.learnt.labels[number - 1]

    def is_ordinary(self, word: str) -> bool:
        return ORDINARY in self._lexicon.words.get(word, "").split()

    def write(self, folder: Path) -> None:
        description = {name: getattr(self.learnt, name) for name in ("labels", "features", "settings", "details")}
        (folder / _DESCRIPTION).write_bytes(gzip.compress(json.dumps(description).encode(), compresslevel=4, mtime=0))
        (folder / _LEXICON).write_bytes(self._lexicon.to_bytes())
        (folder / _WEIGHTS).write_bytes(safetensors.save(self.learnt.arrays))


def read_tagger(engine: str, module: str, folder: Path, *, version: int, language: str, scheme: Scheme) -> LearntTagger:
    if version != VERSION:
        raise InputError(f"was saved by a newer release of ClinSynth ({engine} {version}); upgrade", folder)
    try:
        description = json.loads(gzip.decompress((folder / _DESCRIPTION).read_bytes()))
        lexicon = Lexicon.from_bytes((folder / _LEXICON).read_bytes())
        learnt = Learnt(**description, arrays=safetensors.load_file(folder / _WEIGHTS))
    except (OSError, EOFError, SafetensorError) as error:
        raise InputError("is damaged; copy the model again, or retrain", folder) from error
    require_shape((learnt.labels, learnt.details.get("notices", [])), tuple[list[str], list[str]])
    return LearntTagger(engine, module, learnt, lexicon, language, scheme)


def _share(chance: float) -> float:
    """Rounding can carry a chance just past either end."""
    return min(max(float(chance), 1e-9), 1.0)
