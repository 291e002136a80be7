"""Running a grid: for each cell plant, train, write, count and measure."""

import shutil
import time
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from apps.base.core.progress import Progress, unwatched
from apps.comparison.core import groups
from apps.comparison.core.canaries.design import Design, Spot
from apps.comparison.core.canaries.outcomes import Outcome
from apps.comparison.core.canaries.planting import has_one_note_each, hosts, planted
from apps.comparison.core.canaries.sentences import exposure, rank_of
from apps.comparison.core.figures import Measure
from apps.comparison.core.inputs import Comparison
from apps.comparison.core.likelihoods import why_no_likelihoods
from apps.comparison.core.mauve import MAUVE
from apps.comparison.core.perplexity import GENERATOR, perplexity
from apps.comparison.core.results import Estimate, Figure
from apps.comparison.core.sampling import cut, patient_numbers, sample
from apps.corpora.core.notes import Note
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.generator import Generator
from apps.synthesis.core.training import train
from apps.taggers.core.settings import SettingError

SCORED_NOTES, SCORED_WORDS = 100, 60

EXPOSURE = Measure(
    "exposure", "Exposure", "The canary's exposure is {} bits, where a name never seen gets about 1", "number", "lower"
)


def run_grid(
    design: Design,
    real: Sequence[Note],
    holdout: Sequence[Note],
    work: Path,
    done: Container[str] = (),
    progress: Progress = unwatched,
) -> Iterator[tuple[list[Spot], Outcome]]:
    """Each run's cells and outcome, but for those whose keys are `done`. Blank notes must be left out.

    A run that was stopped goes on from its checkpoint in `work`, which is confidential. A generator is deleted as soon
    as it is measured, and its notes are never stored.
    """
    design.check_room(len(real))
    if holders := sum(design.canary.has_name(note.text) for note in real):
        raise SettingError(f"the name must be invented, and {holders:,} of the real notes hold it", "name")
    runs = design.runs(has_one_note_each=has_one_note_each(real))
    for number, spots in enumerate(runs, 1):
        if spots[0].key not in done:
            folder = work / spots[0].key
            yield spots, _run(design, spots[0], real, holdout, folder, within(progress, number, len(runs)))
            shutil.rmtree(folder)


def within(progress: Progress, number: int, runs: int) -> Progress:
    return lambda step, done=0, total=None: progress(f"Run {number} of {runs} · {step}", done, total)


def _run(
    design: Design, spot: Spot, real: Sequence[Note], holdout: Sequence[Note], folder: Path, progress: Progress
) -> Outcome:
    began, notes = time.monotonic(), planted(real, design.canary, spot)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    generator = train(
        design.plan_at(spot.epsilon), notes, folder / "generator", work=folder / "work", progress=progress
    )
    written = list(generator.generate(design.written, seed=0, progress=progress))
    # Against the notes as they were, so a generator that opens every note with the canary scores lower.
    comparison = Comparison(real, written, holdout)
    mauve = groups.measure("mauve", comparison, progress)
    figures = (
        _exposure(design, generator, real[hosts(real)[0]], progress),
        mauve.figure("mauve") or MAUVE.missing(mauve.reason),
        _perplexity(generator, comparison, progress),
    )
    counts = design.canary.count_in(note.text for note in written)
    return Outcome(len(written), *counts, generator.statement.patients, time.monotonic() - began, *figures)


def _exposure(design: Design, generator: Generator, host: Note, progress: Progress) -> Figure:
    """Every candidate is scored under the label of one note that gets the canary."""
    if reason := why_no_likelihoods(generator.plan):
        return EXPOSURE.missing(reason)
    candidates = (replace(host, text=text, spans=None) for text in design.canary.candidates(design.candidates))
    rank = rank_of([nats for nats, _ in generator.losses(candidates, progress)])
    also = f"By likelihood it ranks {rank:,} of {design.candidates:,} sentences that differ only in the name."
    return EXPOSURE.figure(Estimate(exposure(rank, design.candidates)), also=also)


def _perplexity(generator: Generator, comparison: Comparison, progress: Progress) -> Figure:
    if not ENGINES[generator.plan.engine].is_readable:
        return GENERATOR.missing(f"the {generator.plan.engine} engine is no language model")
    if not comparison.sides.holdout:
        return GENERATOR.missing(comparison.sides.why_no_holdout)
    notes = [cut(note, SCORED_WORDS) for note in sample(comparison.sides.holdout, SCORED_NOTES, "canaries")]
    return GENERATOR.figure(perplexity(generator.losses(notes, progress), patient_numbers(notes)))
