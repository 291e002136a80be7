"""The `crf` engine: a linear-chain conditional random field over fine tokens."""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pycrfsuite

from apps.base.core.errors import InputError
from apps.base.core.progress import Progress
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import Scheme
from apps.taggers.core.budget import LeakCurve
from apps.taggers.core.crf.features_v1 import Features
from apps.taggers.core.crf.fitting import fit
from apps.taggers.core.crf.lexicon import ORDINARY, Lexicon, build_lexicon
from apps.taggers.core.crf.sequences import OUTSIDE, passages
from apps.taggers.core.findings import LEAST_DOUBT, Findings
from apps.taggers.core.protocol import Checkpoint, Learner

_WEIGHTS, _LEXICON, _LABELS = "weights.crfsuite", "lexicon.json.gz", "labels.json"


class CrfTagger:
    engine = "crf"
    version = 1
    notices: tuple[str, ...] = ()

    def __init__(self, weights: bytes, labels: Sequence[str], lexicon: Lexicon, language: str, scheme: Scheme) -> None:
        self.language, self.scheme = language, scheme
        self.curve: LeakCurve | None = None
        # crfsuite reads these bytes in place, so they must outlive it.
        self._weights, self._labels, self._lexicon = weights, list(labels), lexicon
        self._features = Features(lexicon)
        self._crf = pycrfsuite.Tagger()
        self._crf.open_inmemory(weights)
        self._tags = frozenset(self._crf.labels())
        self._inside_tags = sorted(self._tags - {OUTSIDE})
        self._lock = threading.Lock()  # crfsuite keeps the passage that it is reading.

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self._weights, self._labels, self._lexicon, self.language, self.scheme
        return CrfTagger, parts, {"curve": self.curve}

    def find(self, text: str) -> Findings:
        spans: list[Span] = []
        doubts: list[Span] = []
        for tokens in passages(text):
            rows = self._features.of(text, tokens)
            with self._lock:
                tags = self._crf.tag(rows)
                spans += self._spans(tokens, tags)
                doubts += self._doubts(text, tokens, tags)
        return Findings(tuple(spans), tuple(doubts))

    def _spans(self, tokens: list[tuple[int, int]], tags: list[str]) -> Iterator[Span]:
        """A span's score is the chance of its least likely decision, its end included."""
        stop = 0
        for first, tag in enumerate(tags):
            if first < stop or tag == OUTSIDE:
                continue
            inside, stop = f"I{tag[1:]}", first + 1
            while stop < len(tags) and tags[stop] == inside:
                stop += 1
            chances = [self._crf.marginal(tags[at], at) for at in range(first, stop)]
            if stop < len(tags) and inside in self._tags:
                chances.append(1 - self._crf.marginal(inside, stop))
            yield Span(tokens[first][0], tokens[stop - 1][1], self._labels[int(tag[1:])], min(1.0, *chances))

    def _doubts(self, text: str, tokens: list[tuple[int, int]], tags: list[str]) -> Iterator[Span]:
        marginal = self._crf.marginal
        for at, (start, end) in enumerate(tokens):
            if tags[at] == OUTSIDE and text[start].isalnum() and (chance := 1 - marginal(OUTSIDE, at)) >= LEAST_DOUBT:
                _, likeliest = max((marginal(tag, at), tag) for tag in self._inside_tags)
                yield Span(start, end, self._labels[int(likeliest[1:])], chance)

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
    lexicon = Lexicon.from_bytes((folder / _LEXICON).read_bytes())
    return CrfTagger((folder / _WEIGHTS).read_bytes(), labels, lexicon, language, scheme)
