"""Plain crfsuite: words, shapes and affixes in a window of two, a line at a time, for 100 iterations."""

import re
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pycrfsuite

from apps.corpora.core.notes import Note, Span
from apps.formats.core.reading import read_notes
from benchmarks.tagging import Row, scored, timed, took

_TOKEN = re.compile(r"\w+|\S")


def _lines(text: str) -> list[list[re.Match[str]]]:
    return [list(_TOKEN.finditer(text, *line.span())) for line in re.finditer(r"\S.*", text)]


def _features(line: list[re.Match[str]]) -> list[list[str]]:
    words = [token[0] for token in line]
    shapes = [re.sub(r"(.)\1+", r"\1\1", re.sub(r"\d", "d", re.sub(r"[^\W\d]", _case, word))) for word in words]
    lower = [word.lower() for word in words]
    return [
        [
            *("bias", f"line={lower[0]}", f"prefix={word[:3]}", f"suffix3={word[-3:]}", f"suffix2={word[-2:]}"),
            *(f"w{near - at}={lower[near]}" for near in range(max(at - 2, 0), min(at + 3, len(words)))),
            *(f"s{near - at}={shapes[near]}" for near in range(max(at - 2, 0), min(at + 3, len(words)))),
        ]
        for at, word in enumerate(lower)
    ]


def _case(letter: re.Match[str]) -> str:
    return "X" if letter[0].isupper() else "x"


def _tag(token: re.Match[str], spans: Sequence[Span]) -> str:
    for span in spans:
        if span.start < token.end() and token.start() < span.end:
            return f"{'B' if token.start() <= span.start else 'I'}-{span.label}"
    return "O"


def measure(data: Path) -> list[Row]:
    started = time.perf_counter(), time.process_time()
    trainer = pycrfsuite.Trainer(params={"c1": 0.05, "c2": 0.01, "max_iterations": 100}, verbose=False)
    for note in read_notes(data / "meddocan/train"):
        for line in _lines(note.text):
            trainer.append(_features(line), [_tag(token, note.spans or ()) for token in line])
    model = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        model.open(f"{folder}/model")
    training = took(time.perf_counter() - started[0], time.process_time() - started[1])

    def tag(note: Note) -> list[Span]:
        spans: list[Span] = []
        for line in _lines(note.text):
            previous = "O"
            for token, mark in zip(line, model.tag(_features(line)), strict=True):
                if mark == f"I{previous[1:]}":
                    spans[-1] = replace(spans[-1], end=token.end())
                elif mark != "O":
                    spans.append(Span(*token.span(), mark[2:]))
                previous = mark
        return spans

    dev = list(read_notes(data / "meddocan/dev"))
    spans, speed = timed(tag, dev)
    return [scored("plain crfsuite", dev, spans) | training | {"Characters a CPU-second": f"{speed:,.0f}"}]
