"""The `crf` engine: a linear-chain conditional random field over fine tokens."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from apps.base.core.errors import InputError
from apps.base.core.progress import Progress
from apps.base.core.shapes import require_shape
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import Scheme
from apps.taggers.core.budget import LeakCurve
from apps.taggers.core.crf.decoding import best_path, marginals
from apps.taggers.core.crf.features_v1 import Features
from apps.taggers.core.crf.fitting import fit
from apps.taggers.core.crf.lexicon import ORDINARY, Lexicon, build_lexicon
from apps.taggers.core.crf.scoring_v1 import Scorer
from apps.taggers.core.crf.sequences import OUTSIDE, passages
from apps.taggers.core.crf.weights_file import read_weights
from apps.taggers.core.findings import LEAST_DOUBT, Findings
from apps.taggers.core.learning.arrays import Floats, Integers, on_one_thread
from apps.taggers.core.protocol import Checkpoint, Learner

_WEIGHTS, _LEXICON, _LABELS = "weights.crfsuite", "lexicon.json.gz", "labels.json"


class CrfTagger:
    engine = "crf"
    version = 1
    notices: tuple[str, ...] = ()

    def __init__(self, weights: bytes, labels: Sequence[str], lexicon: Lexicon, language: str, scheme: Scheme) -> None:
        self.language, self.scheme = language, scheme
        self.curve: LeakCurve | None = None
        self._weights, self._labels, self._lexicon = weights, list(labels), lexicon
        model = read_weights(weights)
        self._scorer, self._tags, self._transitions = Scorer(model, lexicon), model.tags, model.transitions
        self._label_of = {tag: self._labels[int(tag[1:])] for tag in model.tags if tag != OUTSIDE}
        self._numbers = {tag: number for number, tag in enumerate(model.tags)}
        self._is_inside = np.array([tag != OUTSIDE for tag in model.tags])

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self._weights, self._labels, self._lexicon, self.language, self.scheme
        return CrfTagger, parts, {"curve": self.curve}

    def find(self, text: str) -> Findings:
        spans: list[Span] = []
        doubts: list[Span] = []
        for tokens in passages(text):
            scores = self._scorer.of(text, tokens)
            with on_one_thread():
                chances = marginals(scores, self._transitions)
            path = best_path(scores, self._transitions, chances)
            spans += self._spans(tokens, path, chances)
            doubts += self._doubts(text, tokens, path, chances)
        return Findings(tuple(spans), tuple(doubts))

    def _spans(self, tokens: list[tuple[int, int]], path: Integers, chances: Floats) -> Iterator[Span]:
        """A span's score is the chance of its least likely decision, its end included."""
        stop, numbers = 0, path.tolist()
        for first in np.flatnonzero(self._is_inside[path]).tolist():
            if first < stop:
                continue
            tag = self._tags[numbers[first]]
            inside, stop = self._numbers.get(f"I{tag[1:]}"), first + 1
            while stop < len(numbers) and numbers[stop] == inside:
                stop += 1
            decisions = [chances.item(at, numbers[at]) for at in range(first, stop)]
            if stop < len(numbers) and inside is not None:
                decisions.append(1 - chances.item(stop, inside))
            yield Span(tokens[first][0], tokens[stop - 1][1], self._label_of[tag], min(1.0, *decisions))

    def _doubts(self, text: str, tokens: list[tuple[int, int]], path: Integers, chances: Floats) -> Iterator[Span]:
        if OUTSIDE not in self._numbers:
            return
        doubt = 1 - chances[:, self._numbers[OUTSIDE]]
        doubted = np.flatnonzero((doubt >= LEAST_DOUBT) & ~self._is_inside[path])
        likeliest = (chances[doubted] * self._is_inside).argmax(axis=1)
        for at, number, chance in zip(doubted.tolist(), likeliest.tolist(), doubt[doubted].tolist(), strict=True):
            start, end = tokens[at]
            if text[start].isalnum():
                yield Span(start, end, self._label_of[self._tags[number]], chance)

    def is_ordinary(self, word: str) -> bool:
        return ORDINARY in self._lexicon.words.get(word, "").split()

    def write(self, folder: Path) -> None:
        (folder / _WEIGHTS).write_bytes(self._weights)
        (folder / _LEXICON).write_bytes(self._lexicon.to_bytes())
        (folder / _LABELS).write_text(json.dumps(self._labels), encoding="utf-8")


def learner(language: str, scheme: Scheme, settings: Mapping[str, Any]) -> Learner:
    return partial(_learn, build_lexicon(language), language, scheme, dict(settings))


def _learn(
    lexicon: Lexicon,
    language: str,
    scheme: Scheme,
    settings: Mapping[str, Any],
    notes: Sequence[Note],
    progress: Progress,
    checkpoint: Checkpoint | None = None,
) -> CrfTagger:
    labels = sorted({span.label for note in notes for span in note.spans or ()})
    stops = sorted({max(settings["iterations"] >> halvings, 1) for halvings in range(5 if checkpoint else 1)})
    for stop, weights in zip(stops, fit(notes, labels, Features(lexicon), settings, stops, progress), strict=True):
        tagger = CrfTagger(weights, labels, lexicon, language, scheme)
        if checkpoint:
            checkpoint(stop, tagger)
    return tagger


def read(folder: Path, *, version: int, language: str, scheme: Scheme) -> CrfTagger:
    if version != CrfTagger.version:
        raise InputError(f"was saved by a newer release of ClinSynth (CRF features {version}); upgrade", folder)
    labels = json.loads((folder / _LABELS).read_bytes())
    require_shape(labels, list[str])
    lexicon = Lexicon.from_bytes((folder / _LEXICON).read_bytes())
    try:
        return CrfTagger((folder / _WEIGHTS).read_bytes(), labels, lexicon, language, scheme)
    except (ValueError, IndexError) as error:
        raise InputError("is damaged; copy the model again, or retrain", folder / _WEIGHTS) from error
