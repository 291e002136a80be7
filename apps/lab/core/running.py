"""Putting taggers through their trials, side by side in child processes."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.corpora.core.schemes import Scheme
from apps.lab.core.curves import Counts, counts_by_patient
from apps.lab.core.design import Trial
from apps.taggers.core import engines, store
from apps.taggers.core.pipeline import tag_patient
from apps.taggers.core.processes import run_tasks
from apps.taggers.core.site_rules import SiteRules

Predictions = dict[int, tuple[Span, ...]]  # By the note's position.

_STEPS = 1000
_WARM_UP = Note("", "Seen by Dr. Ana Ruiz in Boston, MA, on 3 May.")


@dataclass(frozen=True, slots=True)
class Bench:
    """What all trials share. `known` is by the notes' `patient`."""

    notes: Sequence[Note]
    language: str
    scheme: Scheme
    site: SiteRules = field(default_factory=SiteRules)
    known: Mapping[str | None, PatientRecord] = field(default_factory=dict)
    staff: Sequence[StaffRecord] = ()


@dataclass(frozen=True, slots=True)
class Recipe:
    """An engine with its settings, or else the model in `folder`."""

    engine: str
    settings: Mapping[str, Any]
    alone: bool = False  # It takes every core or the GPU by itself, and a process that has loaded it must not fork.
    folder: Path | None = None


@dataclass(slots=True)
class Outcome:
    """Only a main trial keeps its `predictions`. Seconds are by the clock, and then of the processor."""

    trial: Trial
    counts: Counts = field(default_factory=list)
    predictions: Predictions = field(default_factory=dict)
    by_step: dict[int, Counts] = field(default_factory=dict)
    training: tuple[float, float] = (0, 0)
    tagging: tuple[float, float] = (0, 0)
    notices: tuple[str, ...] = ()


def run_trials(bench: Bench, recipe: Recipe, trials: Sequence[Trial], step: str, progress: Progress) -> list[Outcome]:
    if not recipe.alone:
        progress(step)
        _load_word_lists(bench, recipe, trials[0])

    name = step

    def report(step: str, done: int = 0, total: int | None = None) -> None:
        progress(name, done, total)

    return run_tasks([partial(_run, bench, recipe, trial) for trial in trials], step, report, in_turn=recipe.alone)


def _load_word_lists(bench: Bench, recipe: Recipe, trial: Trial) -> None:
    """Once, before forking, so that no trial's time includes it."""
    annotated = [bench.notes[at] for at in trial.split.train if bench.notes[at].spans]
    shortest = sorted(annotated, key=lambda note: len(note.text))[:1]
    tag_patient(_make(bench, recipe, shortest, unwatched), [_WARM_UP])


def _make(
    bench: Bench,
    recipe: Recipe,
    notes: Sequence[Note],
    progress: Progress,
    checkpoint: Callable[[int, engines.Tagger], None] | None = None,
) -> engines.Tagger:
    if recipe.folder:
        return store.load(recipe.folder)
    return engines.train(
        notes,
        engine=recipe.engine,
        language=bench.language,
        scheme=bench.scheme,
        settings=recipe.settings,
        site=bench.site,
        progress=progress,
        measure=False,
        checkpoint=checkpoint,
    )


def _run(bench: Bench, recipe: Recipe, trial: Trial, progress: Progress) -> Outcome:
    outcome, test = Outcome(trial), trial.split.test
    learning = 0.9 if trial.split.train else 0  # The share of the progress bar that training takes.

    def while_training(step: str, done: int = 0, total: int | None = None) -> None:
        progress(step, round(learning * _STEPS * min(done / total, 1)) if total else 0, _STEPS)

    def while_tagging(step: str, done: int = 0, total: int | None = None) -> None:
        progress(step, round(_STEPS * (learning + (1 - learning) * done / len(test))), _STEPS)

    def checkpoint(step: int, tagger: engines.Tagger) -> None:
        outcome.by_step[step] = counts_by_patient(bench.notes, _tag(bench, tagger, test, unwatched))

    started = _now()
    notes = [bench.notes[at] for at in trial.split.train]
    tagger = _make(bench, recipe, notes, while_training, checkpoint if trial.by_iteration else None)
    if not trial.by_iteration:
        outcome.training = _since(started)
        tag_patient(tagger, [_WARM_UP])  # The first note pays for loading what all the others use.
        started = _now()
        predictions = _tag(bench, tagger, test, while_tagging)
        outcome.tagging, outcome.notices = _since(started), tagger.notices
        outcome.counts = counts_by_patient(bench.notes, predictions)
        outcome.predictions = predictions if trial.is_main else {}
    return outcome


def _tag(bench: Bench, tagger: engines.Tagger, positions: Sequence[int], progress: Progress) -> Predictions:
    patients: defaultdict[str | None, list[int]] = defaultdict(list)
    for at in positions:
        patients[bench.notes[at].patient].append(at)
    predictions: Predictions = {}
    for patient, own in patients.items():
        # Without their gold, which no tagger should be able to see.
        notes = [Note(bench.notes[at].id, bench.notes[at].text, patient) for at in own]
        tagged = tag_patient(tagger, notes, known=bench.known.get(patient), staff=bench.staff)
        predictions |= {at: note.spans or () for at, note in zip(own, tagged, strict=True)}
        progress("Tagging", len(predictions))
    return predictions


def _now() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()


def _since(started: tuple[float, float]) -> tuple[float, float]:
    clock, processor = _now()
    return clock - started[0], processor - started[1]
