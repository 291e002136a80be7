"""The rule tagger on English public data, for `benchmarks.engines`."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from apps.corpora.core.coverage import WORD, covered, leaks, words_under
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.scoring import score
from apps.formats.core.reading import read_notes
from apps.taggers.core import wordlists
from apps.taggers.core.engines import rule_tagger
from benchmarks.tagging import Row, Tag, pipeline, timed

_NEEDS_NO_TAG = re.compile(r"\b(?:Dr|Mrs?|Ms)\b|['’]s\b")
_BEFORE_MEDICAL_NOUN = re.compile(
    r"\b([A-Z][a-z]+)(?:'s)? (?:disease|syndrome|sign|test|reflex|catheter|drain|clamps?|forceps|retractors?|scissors"
    r"|needle|tube|procedure|maneuver|position|incision|fascia|ligament|pouch|score|scale|monitor|palsy|esophagus)\b"
)
# Texts on which careless patterns backtrack.
_REPEATS = (".", " ", "1", "1-", "1/", "a", "A", "Aa ", "A. ", "a@", "Dr. Lee ", "1 Jan ", "MRN 1 ", "Boston, MA ")


def measure(data: Path) -> list[Row]:
    tag, queries = pipeline(rule_tagger()), list(read_notes(data / "asq-phi/queries.jsonl"))
    figures = query_figures(queries, [tag(query) for query in queries])
    return [
        _row("`asq-phi`, all queries: leaks and over-scrub", " and ".join(figures.values())),
        *(_patient_names(tag, data / "aci-bench", split) for split in ("train", "valid")),
        *_mtsamples(tag, list(read_notes(data / "mtsamples/test.jsonl"))),
        _scaling(tag),
    ]


def held_out_queries(data: Path) -> list[Note]:
    """Every second query. The rules were written with the others in view."""
    return list(read_notes(data / "asq-phi/queries.jsonl"))[1::2]


def query_figures(notes: Sequence[Note], spans: Sequence[Sequence[Span]]) -> Row:
    scores, leaked = score(zip(notes, spans, strict=True)), 0
    for note, own in zip(notes, spans, strict=True):
        excused = [Span(*match.span(), "") for match in _NEEDS_NO_TAG.finditer(note.text)]
        leaked += len(leaks(note.text, note.spans or (), [*own, *excused]))
    return {
        "Leaks": f"{leaked / scores.strict.gold:.2%} ({leaked} of {scores.strict.gold})",
        "Over-scrub": f"{scores.over_scrub_rate:.2%}",
    }


def _row(measure: str, result: str) -> Row:
    return {"`rules`": measure, "Result": result}


def _mtsamples(tag: Tag, notes: Sequence[Note]) -> list[Row]:
    """An eponym is a surname that some note puts before a medical noun. Its untitled mentions count, even of people."""
    spans = [tag(note) for note in notes]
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
    return [
        _row("`mtsamples` test: words tagged", f"{tagged / words:.2%}"),
        _row(
            f"`mtsamples` test: untitled mentions of {len(eponyms)} eponyms that are kept",
            f"{sum(kept) / len(kept):.1%} of {len(kept)}; {sum(kept_before_noun)} of the {len(kept_before_noun)} "
            "before a medical noun",
        ),
    ]


def _patient_names(tag: Tag, folder: Path, split: str) -> Row:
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
    return _row(f"`aci-bench` {split}: words of patients' names missed", f"{missed} of {mentions}")


def _scaling(tag: Tag) -> Row:
    """Linear time shows as a ratio near 8, and quadratic time as one near 64."""
    ratios = {}
    for repeat in _REPEATS:
        notes = [Note("", repeat * (length // len(repeat))) for length in (100, 40_000, 320_000)]
        _, short, long = (timed(tag, [note])[1] for note in notes)
        ratios[repeat] = 8 * short / long
    worst = max(ratios, key=lambda repeat: ratios[repeat])
    return _row("Repetitive text 8 times as long, at worst", f"{ratios[worst]:.1f} times the time")
