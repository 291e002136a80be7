"""Building candidates: each trains a tagger of its own, which then misses what it really misses in unseen notes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.readers.core.drawing import Draw
from apps.readers.core.keys import Keyed, Keying, Tally, tally, with_entities
from apps.releases.core.release import Replacement, release_patient
from apps.surrogates.core.keys import Key
from apps.taggers.core import engines
from apps.taggers.core.pipeline import tag_patient
from apps.taggers.core.processes import run_tasks
from apps.taggers.core.site_rules import SiteRules

Tagged = dict[int, tuple[Span, ...]]  # By the note's position.
Replaced = tuple[Keyed, Sequence[Replacement]]

_STEPS, _STEPS_OF_TRAINING = 1000, 900


@dataclass(frozen=True, slots=True)
class Bench:
    """What all candidates share. The notes carry their gold, and `known` is by their `patient`."""

    notes: Sequence[Note]
    keying: Keying
    kinds: Sequence[str]
    engine: str = "crf"
    settings: Mapping[str, Any] = field(default_factory=dict)
    max_leak_rate: float | None = None
    alone: bool = False  # The engine takes every core or the GPU by itself.
    site: SiteRules = field(default_factory=SiteRules)
    known: Mapping[str | None, PatientRecord] = field(default_factory=dict)
    staff: Sequence[StaffRecord] = ()
    # Never stored, and never a release's: readers could otherwise match surrogates with those of notes that they hold.
    key: Key = field(default_factory=Key.generate)


@dataclass(frozen=True, slots=True)
class Candidate:
    draw: Draw
    tagged: Tagged
    tallies: dict[str, Tally]


def build(bench: Bench, draws: Sequence[Draw], step: str, progress: Progress = unwatched) -> list[Candidate]:
    if bench.max_leak_rate is not None:
        return [_with_budget(bench, draw, _part(progress, step, at, len(draws))) for at, draw in enumerate(draws)]
    progress(step)
    if not bench.alone:
        _load_word_lists(bench, draws[0])
    name = step

    def report(step: str, done: int = 0, total: int | None = None) -> None:
        progress(name, done, total)

    return run_tasks([partial(_without_budget, bench, draw) for draw in draws], step, report, in_turn=bench.alone)


def released(bench: Bench, tagged: Tagged) -> list[Replaced]:
    """The tagged notes after replacement, each with its key."""
    keying = bench.keying
    options: dict[str, Any] = {"scheme": keying.scheme, "language": keying.language, "policy": keying.policy}
    found: list[Replaced] = []
    for patient, own in _by_patient(bench, tagged):
        notes = [replace(bench.notes[at], spans=tagged[at]) for at in own]
        results = release_patient(notes, key=bench.key, known=bench.known.get(patient), **options)
        found += [
            (keying.released(bench.notes[at], one.note.text, one.replacements), one.replacements)
            for at, one in zip(own, results, strict=True)
        ]
    return found


def _by_patient(bench: Bench, positions: Iterable[int]) -> Iterator[tuple[str | None, list[int]]]:
    patients: defaultdict[str | None, list[int]] = defaultdict(list)
    for at in positions:
        patients[bench.notes[at].patient].append(at)
    return iter(patients.items())


def _load_word_lists(bench: Bench, draw: Draw) -> None:
    """Once, before forking, so that the candidates share them."""
    annotated = [at for at in draw.training if bench.notes[at].spans]
    shortest = sorted(annotated, key=lambda at: len(bench.notes[at].text))[:1]
    _candidate(bench, Draw(draw.released[:3], shortest), _train(bench, shortest, unwatched), unwatched)


def _train(bench: Bench, training: Sequence[int], progress: Progress) -> engines.Tagger:
    notes, policy = [bench.notes[at] for at in training], bench.keying.policy
    if engines.learns(bench.engine, bench.settings) and not any(note.spans for note in notes):
        raise ClinSynthError("A candidate drew no identifier to learn from. Train on more notes.")
    tagger = engines.train(
        notes,
        engine=bench.engine,
        language=bench.keying.language,
        scheme=bench.keying.scheme,
        settings=bench.settings,
        site=bench.site,
        progress=progress,
        measure=bench.max_leak_rate is not None,
    )
    engines.adjust_rules(tagger, every_age=policy.changes_every_age, bare_years=policy.changes_bare_years)
    return tagger


def _without_budget(bench: Bench, draw: Draw, progress: Progress) -> Candidate:
    def while_training(step: str, done: int = 0, total: int | None = None) -> None:
        progress(step, round(_STEPS_OF_TRAINING * min(done / total, 1)) if total else 0, _STEPS)

    return _candidate(bench, draw, _train(bench, draw.training, while_training), progress)


def _with_budget(bench: Bench, draw: Draw, progress: Progress) -> Candidate:
    """Its folds take all the cores, and a child may start no others, so such candidates are built in turn."""
    task = partial(_candidate, bench, draw, _train(bench, draw.training, progress))
    candidate: Candidate = run_tasks([task], "Tagging", progress, in_turn=True)[0]
    return candidate


def _part(progress: Progress, name: str, number: int, count: int) -> Progress:
    def report(step: str, done: int = 0, total: int | None = None) -> None:
        progress(name, number, count)

    return report


def _candidate(bench: Bench, draw: Draw, tagger: engines.Tagger, progress: Progress) -> Candidate:
    tagged: Tagged = {}
    for patient, own in _by_patient(bench, draw.released):
        found = tag_patient(
            tagger,
            [replace(bench.notes[at], spans=None) for at in own],
            max_leak_rate=bench.max_leak_rate,
            budget_kinds=bench.keying.policy.replaced_kinds,
            known=bench.known.get(patient),
            staff=bench.staff,
        )
        tagged |= {at: note.spans or () for at, note in zip(own, found, strict=True)}
        share = len(tagged) / len(draw.released)
        progress("Tagging", round(_STEPS_OF_TRAINING + share * (_STEPS - _STEPS_OF_TRAINING)), _STEPS)
    notes = with_entities([note for note, _ in released(bench, tagged)])
    return Candidate(draw, tagged, tally(notes, bench.kinds))
