"""A study's results as flat rows, which the API and the CSV files share."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from apps.projects.access import Access
from apps.readers.core.scoring import Score, instance_under
from apps.readers.core.summaries import Summary
from apps.readers.reports import summaries
from apps.readers.reports.leaks import Leak, record_sources, visible_notes
from apps.readers.reports.people import Person
from apps.readers.reports.results import Attempt, Results

Row = dict[str, Any]

_SCORE = ("instances", "leaks", "marks", "found", "recall", "precision", "f1", "chance")


def _score(score: Score) -> Row:
    return {name: getattr(score, name) for name in _SCORE}


def _summary(summary: Summary) -> Row:
    row: Row = {}
    for name, value in asdict(summary).items():
        row |= {f"{name}_{part}": one for part, one in value.items()} if isinstance(value, dict) else {name: value}
    return row


def _who(attempt: Attempt) -> Row:
    who = attempt.who
    return {
        "reader": who.name,
        "reader_id": who.id,
        "script": who.script,
        "arm": who.arm,
        "side": attempt.side,
        "finished": who.finished,
        "saw_originals": bool(who.seen),
        "corpus": attempt.corpus.name,
        "weakened_tagger": bool(attempt.corpus.weakened_from),
    }


def results(stage: Results) -> Iterator[Row]:
    for one in stage.all:
        chi_square, chi_square_p = one.score.published_test or (None, None)
        tests = {"chi_square": chi_square, "chi_square_p": chi_square_p, "permutation_p": one.score.p}
        verdict = {"level": one.level, "verdict": one.verdict}
        yield _who(one.attempt) | {"kind": one.kind} | _score(one.score) | {"strays": one.strays} | tests | verdict


def groups(stage: Results) -> Iterator[Row]:
    return ({"by": group.by, "name": group.name} | _summary(group.summary) for group in summaries.groups_of(stage))


def pools(stage: Results) -> Iterator[Row]:
    for pool in summaries.pools_of(stage):
        for kind, score in pool.scores.items():
            about = {"corpus": pool.corpus.name, "size": len(pool.members), "readers": pool.names, "kind": kind}
            yield about | _score(score)


def risks(stage: Results) -> Iterator[Row]:
    for risk in summaries.risks_of(stage):
        worst = risk.worst
        yield {
            "kind": risk.kind or "all",
            **{
                name: getattr(risk, name)
                for name in ("identifiers", "leaks", "found", "leak_rate", "effective_leak_rate")
            },
            "worst_case_recall": worst and worst.score.recall,
            "worst_case_precision": worst and worst.score.precision,
            "worst_case_reader": worst and worst.who.label,
        }


def leak(one: Leak) -> Row:
    passage = one.passage
    return {
        "corpus": one.corpus.name,
        "note": passage.note,
        "original": one.source.external_id,
        "kind": one.kind,
        **{name: getattr(passage, name) for name in ("start", "end", "before", "text", "after")},
        "found_by_readers": one.found_by_readers,
        "finds": [
            {"reader": find.who.label, "confidence": find.mark.confidence, "reason": find.mark.reason or ""}
            for find in one.finds
        ],
    }


def marks(access: Access, stage: Results) -> Iterator[Row]:
    """Every mark, with what it fell on."""
    for attempt in stage.attempts:
        notes, key = visible_notes(access, attempt.corpus, attempt.who.arm), stage.key(attempt.corpus, attempt.who.arm)
        shown = [(notes[number], own) for number, own in attempt.marks.items() if own and number in notes]
        record_sources(access, (note.source for note, _ in shown))
        for note, own in shown:
            for mark in own:
                at = instance_under(mark, key.notes[note.number])
                on = "nothing" if at is None else "leak" if key.instances[note.number, at].leaked else "surrogate"
                place = {"note": note.number, **mark.as_dict(), "text": note.text[mark.start : mark.end], "on": on}
                yield _who(attempt) | place


def person(one: Person) -> Row:
    reader, answers = one.reader, one.reader.answers or {}
    return {
        "reader": reader.name,
        "reader_id": str(reader.id),
        "arm": reader.arm,
        "state": one.state,
        "saw_originals": one.seen_in_words,
        **{name: getattr(one, name) for name in ("notes", "notes_read", "stage_1_seconds", "stage_2_seconds")},
        "methods": "; ".join(one.methods),
        "difficulty": one.difficulty,
        "outside_help": answers.get("outside_help"),
        "account": answers.get("account", ""),
    }
