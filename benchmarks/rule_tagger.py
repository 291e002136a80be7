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
        *_mtsamples(tag, [note for file in sorted(data.glob("mtsamples/*.jsonl")) for note in read_notes(file)]),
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
    """An eponym is a surname before a medical noun. In that note its other untitled mentions are eponyms too. In other
    notes it may well name a person or a place, so the count over all notes is a lower bound.
    """
    spans = [tag(note) for note in notes]
    tagged = sum(len(words_under(note.text, own)) for note, own in zip(notes, spans, strict=True))
    words = sum(len(WORD.findall(note.text)) for note in notes)
    by_note = [set(filter(_is_surname, _BEFORE_MEDICAL_NOUN.findall(note.text))) for note in notes]
    eponyms = set().union(*by_note)
    mention = re.compile(rf"(?<!Dr\. )(?<!Mr\. )(?<!Ms\. )(?<!Mrs\. )\b(?:{'|'.join(sorted(eponyms))})\b")
    anywhere, as_eponym = [], []
    for note, own, used in zip(notes, spans, by_note, strict=True):
        mask, mentions = covered(note.text, own), list(mention.finditer(note.text))
        anywhere += [not mask[match.start()] for match in mentions]
        as_eponym += [not mask[match.start()] for match in mentions if match[0] in used]
    return [
        _row("`mtsamples`: words tagged", f"{tagged / words:.2%}"),
        _row(f"`mtsamples`: mentions of {len(eponyms)} eponyms that are kept", _share(as_eponym)),
        _row("The same, counting those surnames in every note", _share(anywhere)),
    ]


def _is_surname(name: str) -> bool:
    return name.lower() in wordlists.surnames("en") and wordlists.zipfs("en").get(name.lower(), 0) < 4.7


def _share(kept: Sequence[bool]) -> str:
    return f"{sum(kept) / len(kept):.1%} ({sum(kept)} of {len(kept)})"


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
