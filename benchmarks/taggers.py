"""The taggers on public data: python -m benchmarks.taggers --data FOLDER [crf] [peer] [rules] [scaling].

FOLDER holds meddocan, asq-phi, mtsamples and aci-bench, as docs/taggers.md describes.
"""

import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pycrfsuite

from apps.corpora.core.coverage import WORD, covered, words_under
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.scoring import Scores, leaks, score
from apps.formats.core.reading import read_notes
from apps.taggers.core import store, wordlists
from apps.taggers.core.budget import BudgetError
from apps.taggers.core.engines import Tagger, rule_tagger
from apps.taggers.core.pipeline import budget_point, tag_patient
from apps.taggers.core.processes import available_cores

Tag = Callable[[Note], Sequence[Span]]

_NEEDS_NO_TAG = re.compile(r"\b(?:Dr|Mrs?|Ms)\b|['’]s\b")
_BEFORE_MEDICAL_NOUN = re.compile(
    r"\b([A-Z][a-z]+)(?:'s)? (?:disease|syndrome|sign|test|reflex|catheter|drain|clamps?|forceps|retractors?|scissors"
    r"|needle|tube|procedure|maneuver|position|incision|fascia|ligament|pouch|score|scale|monitor|palsy|esophagus)\b"
)
_PEER_TOKEN = re.compile(r"\w+|\S")
# Texts on which careless patterns backtrack.
_REPEATS = (".", " ", "1", "1-", "1/", "a", "A", "Aa ", "A. ", "a@", "Dr. Lee ", "1 Jan ", "MRN 1 ", "Boston, MA ")


def pipeline(tagger: Tagger, max_leak_rate: float | None = None) -> Tag:
    return lambda note: tag_patient(tagger, [note], max_leak_rate=max_leak_rate)[0].spans or ()


def timed(tag: Tag, notes: Sequence[Note]) -> tuple[list[Sequence[Span]], float]:
    """Each note's spans, and the characters tagged in a CPU-second, word lists' loading included."""
    started = time.process_time()
    spans = [tag(note) for note in notes]
    return spans, sum(len(note.text) for note in notes) / (time.process_time() - started)


def show(name: str, scores: Scores) -> None:
    low, high = scores.strict_f1_interval or (0, 0)
    print(
        f"{name}: strict F1 {scores.strict.f1:.4f} ({low:.4f} to {high:.4f}), leaks {scores.leak_rate:.2%}, "
        f"over-scrub {scores.over_scrub_rate:.2%}, patients with a leak {scores.patients_with_leak.share:.1%}"
    )


def crf(data: Path) -> None:
    dev = list(read_notes(data / "meddocan/dev"))
    with tempfile.TemporaryDirectory() as folder:
        command = ["train", str(data / "meddocan/train"), "--engine", "crf", "--language", "es", "--out", folder]
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "clinsynth_web", *command], check=True)
        seconds, cpu_seconds = time.perf_counter() - started, os.times().children_user
        print(f"crf: trained, with its leak curve, in {seconds:.0f} s ({cpu_seconds:.0f} CPU-seconds)")
        tagger = store.load(Path(folder))
    spans, speed = timed(pipeline(tagger), dev)
    show("crf", score(zip(dev, spans, strict=True)))
    print(f"crf: {speed:,.0f} characters a CPU-second")
    for budget in (0.02, 0.01):
        try:
            name = f"crf, budget {budget:.0%} (threshold {budget_point(tagger, budget).threshold:g})"
        except BudgetError as error:
            print(f"crf: {error}")
        else:
            show(name, score(zip(dev, map(pipeline(tagger, budget), dev), strict=True)))


def _peer_lines(text: str) -> list[list[re.Match[str]]]:
    return [list(_PEER_TOKEN.finditer(text, *line.span())) for line in re.finditer(r"\S.*", text)]


def _peer_features(line: list[re.Match[str]]) -> list[list[str]]:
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


def _peer_tag(token: re.Match[str], spans: Sequence[Span]) -> str:
    for span in spans:
        if span.start < token.end() and token.start() < span.end:
            return f"{'B' if token.start() <= span.start else 'I'}-{span.label}"
    return "O"


def peer(data: Path) -> None:
    """Plain crfsuite: words, shapes and affixes in a window of two, a line at a time, for 100 iterations."""
    started = time.process_time()
    trainer = pycrfsuite.Trainer(params={"c1": 0.05, "c2": 0.01, "max_iterations": 100}, verbose=False)
    for note in read_notes(data / "meddocan/train"):
        for line in _peer_lines(note.text):
            trainer.append(_peer_features(line), [_peer_tag(token, note.spans or ()) for token in line])
    model = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        model.open(f"{folder}/model")
    print(f"plain crfsuite: trained, with no leak curve, in {time.process_time() - started:.0f} CPU-seconds")

    def tag(note: Note) -> list[Span]:
        spans: list[Span] = []
        for line in _peer_lines(note.text):
            previous = "O"
            for token, mark in zip(line, model.tag(_peer_features(line)), strict=True):
                if mark == f"I{previous[1:]}":
                    spans[-1] = replace(spans[-1], end=token.end())
                elif mark != "O":
                    spans.append(Span(*token.span(), mark[2:]))
                previous = mark
        return spans

    dev = list(read_notes(data / "meddocan/dev"))
    spans, speed = timed(tag, dev)
    show("plain crfsuite", score(zip(dev, spans, strict=True)))
    print(f"plain crfsuite: {speed:,.0f} characters a CPU-second")


def rules(data: Path) -> None:
    tag = pipeline(rule_tagger())
    _mtsamples(tag, list(read_notes(data / "mtsamples/test.jsonl")))
    queries = list(read_notes(data / "asq-phi/queries.jsonl"))
    _queries("first, third, ... (developed on)", tag, queries[::2])
    _queries("second, fourth, ... (held out)", tag, queries[1::2])
    for split in ("train", "valid"):
        _patient_names(tag, data / "aci-bench", split)


def _queries(name: str, tag: Tag, notes: Sequence[Note]) -> None:
    spans = [tag(note) for note in notes]
    scores = score(zip(notes, spans, strict=True))
    leaked = 0
    for note, own in zip(notes, spans, strict=True):
        excused = [Span(*match.span(), "") for match in _NEEDS_NO_TAG.finditer(note.text)]
        leaked += len(leaks(note.text, note.spans or (), [*own, *excused]))
    print(
        f"rules, asq-phi, {name}: leaks {leaked / scores.strict.gold:.2%} ({leaked} of {scores.strict.gold}), "
        f"over-scrub {scores.over_scrub_rate:.2%}"
    )


def _mtsamples(tag: Tag, notes: Sequence[Note]) -> None:
    """An eponym is a surname that some note puts before a medical noun. Its untitled mentions count, even of people."""
    _, cold = timed(tag, notes)
    spans, speed = timed(tag, notes)
    tagged = sum(len(words_under(note.text, own)) for note, own in zip(notes, spans, strict=True))
    words = sum(len(WORD.findall(note.text)) for note in notes)
    named = {name for note in notes for name in _BEFORE_MEDICAL_NOUN.findall(note.text)}
    surnames = wordlists.surnames("en")
    eponyms = sorted(
        name for name in named if name.lower() in surnames and wordlists.zipfs("en").get(name.lower(), 0) < 4.7
    )
    mention = re.compile(rf"(?<!Dr\. )(?<!Mr\. )(?<!Ms\. )(?<!Mrs\. )\b(?:{'|'.join(eponyms)})\b")
    kept, kept_before_noun = [], []
    for note, own in zip(notes, spans, strict=True):
        mask = covered(note.text, own)
        kept += [not mask[match.start()] for match in mention.finditer(note.text)]
        kept_before_noun += [not mask[m.start()] for m in _BEFORE_MEDICAL_NOUN.finditer(note.text) if m[1] in eponyms]
    print(
        f"rules, mtsamples test: {tagged / words:.2%} of words tagged, {sum(kept) / len(kept):.1%} of {len(kept)} "
        f"mentions of {len(eponyms)} eponyms kept ({sum(kept_before_noun)} of the "
        f"{len(kept_before_noun)} that stand before the noun)"
    )
    print(f"rules: {speed:,.0f} characters a CPU-second once the word lists are loaded, {cold:,.0f} with loading")


def _patient_names(tag: Tag, folder: Path, split: str) -> None:
    with (folder / f"{split}_metadata.csv").open(encoding="utf-8", newline="") as file:
        people = {row["encounter_id"]: row for row in csv.DictReader(file)}
    missed = mentions = 0
    with (folder / f"{split}.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            person, text = people[row["encounter_id"]], row["note"]
            names = f"{person['patient_firstname']} {person['patient_familyname']}".title().split()
            gold = [Span(*found.span(), "") for name in names for found in re.finditer(rf"\b{re.escape(name)}\b", text)]
            missed += len(leaks(text, gold, tag(Note(row["encounter_id"], text))))
            mentions += len(gold)
    print(f"rules, aci-bench {split}: {missed} of {mentions} words of patients' names missed")


def scaling(data: Path) -> None:
    """Linear time shows as a ratio near 8, and quadratic time as one near 64."""
    tag = pipeline(rule_tagger())
    ratios = {}
    for repeat in _REPEATS:
        notes = [Note("", repeat * (length // len(repeat))) for length in (100, 40_000, 320_000)]
        _, short, long = (timed(tag, [note])[1] for note in notes)
        ratios[repeat] = 8 * short / long
    worst = max(ratios, key=lambda repeat: ratios[repeat])
    print(f"rules: 8 times the text takes at most {ratios[worst]:.1f} times as long (on {worst!r}, repeated)")


def main() -> None:
    parts = {part.__name__: part for part in (rules, scaling, crf, peer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    print(f"{available_cores()} cores")
    for name in options.parts or parts:
        parts[name](options.data)


if __name__ == "__main__":
    main()
