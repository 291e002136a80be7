"""The canary grid, the one-run audit and membership inference on MEDDOCAN, at a scale that two cores can run.

    python -m benchmarks.canaries --data FOLDER --work FOLDER [--only finetune terms audits membership]

What is finished is kept in the work folder, and a run that is stopped goes on. `--only` with no names prints it.
"""

import argparse
import json
import math
import random
import re
import time
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from apps.comparison.core.audit import CLAIMED, CONTROL, Audit, run_audit
from apps.comparison.core.canaries import reading
from apps.comparison.core.canaries.design import Design
from apps.comparison.core.canaries.grid import run_grid
from apps.comparison.core.canaries.sentences import default_canary
from apps.comparison.core.groups import measure
from apps.comparison.core.inputs import Comparison
from apps.comparison.core.results import Result
from apps.comparison.core.sampling import cut
from apps.corpora.core.notes import Note
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.training import train
from benchmarks.canaries_model import save_small_model
from benchmarks.synthesis import read

ENGINES = ("finetune", "terms")
PARTS = (*ENGINES, "audits", "membership")
HELD_OUT, WORDS, CANDIDATES = 100, 24, 1024
# A note fits one chunk. The penalty spares common tokens by their share of the vocabulary, which here is too small.
TUNING = {
    **{"epochs": 6, "batch_patients": 32, "layers": 0, "learning_rate": 0.008, "softmax_tokens": 0},
    **{"chunk_tokens": 96, "note_tokens": 56, "repeat_penalty": 0},
}
AUDITED_EPSILONS = (1, 8)
# Canaries and guesses. A histogram is cheap enough for so many that the bound can pass 8.
AUDIT_SIZES = {"terms": (40_000, 16_000), "finetune": (1000, 200)}


def stories(folder):
    """Each case from its first paragraph on, without the header that all share."""
    notes = []
    for note in sorted(read(folder), key=lambda note: note.id):
        story = note.text[re.search(r"(?m)^.{120,}", note.text).start() :]
        notes.append(Note(note.id, re.sub(r"^[^:.]{0,45}:\s*", "", story), note.id))
    return notes


def prepared(data, work):
    """All of `train` to learn from. Of `dev`, some cases are held out, and the others make the base model."""
    dev = stories(data / "meddocan" / "dev")
    random.Random(0).shuffle(dev)
    if not (work / "model").exists():
        save_small_model(work / "model", [note.text for note in dev[HELD_OUT:]])
    return ([cut(note, WORDS) for note in own] for own in (stories(data / "meddocan" / "train"), dev[:HELD_OUT]))


def plan_of(engine, epsilon, work, **settings):
    tuning = {"base_model": str(work / "model"), **TUNING} if engine == "finetune" else {}
    return Plan(engine, epsilon, language="es", settings=tuning | settings)


def design_of(engine, work):
    """With its public vocabulary, `terms` could never write an invented name."""
    settings = {"vocabulary": "private"} if engine == "terms" else {}
    return Design(plan_of(engine, 8, work, **settings), default_canary("es"), candidates=CANDIDATES)


def kept(work, name):
    path = work / f"{name}.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def keep(work, name, more):
    (work / f"{name}.json").write_text(json.dumps(kept(work, name) | more, indent=1))


def grid(engine, real, holdout, work):
    for spots, outcome in run_grid(design_of(engine, work), real, holdout, work / "runs", kept(work, engine)):
        keep(work, engine, reading.keep(spots, outcome))


@contextmanager
def noise_removed():
    """The fault that an audit is for: all is as claimed, but that every draw is 0."""
    with ExitStack() as stack:
        # In this order, since importing the first takes its `gaussian` from the second.
        for module in ("language.descent", "noise"):
            stack.enter_context(patch(f"apps.synthesis.core.{module}.gaussian", lambda shape, _: np.zeros(shape)))
        yield


WAYS = {"noised": (CLAIMED, ExitStack), "removed": (CLAIMED, noise_removed), "control": (CONTROL, ExitStack)}


def audits_of(work):
    for engine, sizes in AUDIT_SIZES.items():
        for epsilon in AUDITED_EPSILONS:
            # At a small ε each canary of a histogram needs many carriers, and few canaries are enough.
            own = AUDIT_SIZES["finetune"] if epsilon < 2 else sizes
            yield Audit(plan_of(engine, epsilon, work), *own)
    # The grid's training remembers little of any one patient even with no noise, so one audit trains for longer.
    yield Audit(plan_of("finetune", 1, work, epochs=30), 200, 100, notes=100)


def key_of(audit, way):
    """With no noise drawn, tuning is the same whatever ε it claims, so those runs are shared."""
    is_shared = audit.plan.engine == "finetune" and way != "noised"
    return f"{audit.plan.engine}-{audit.notes}-{'any' if is_shared else f'{audit.plan.epsilon:g}'}-{way}"


def audits(real, holdout, work):
    for audit in audits_of(work):
        for way, (run, context) in WAYS.items():
            if (key := key_of(audit, way)) not in kept(work, "audits"):
                with context():
                    keep(
                        work,
                        "audits",
                        {key: asdict(run_audit(audit, run, real[: audit.notes], work / "runs" / key, seed=0))},
                    )


def membership(real, holdout, work):
    def attack(name, synthetic, generator=None):
        comparison = Comparison(real, synthetic, holdout, generator=generator)
        keep(
            work, "membership", {name: [measure(group, comparison).as_dict() for group in ("membership", "likelihood")]}
        )

    attack("A copy of the training notes", real)
    for engine in ENGINES:
        for epsilon in (8, math.inf):
            if (name := f"`{engine}`, {reading.privacy(epsilon)}") not in kept(work, "membership"):
                generator = train(plan_of(engine, epsilon, work), real, work / "generator")
                attack(name, list(generator.generate(len(real), seed=0)), generator)


def show(title, columns, rows):
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")


def written(figure, places, *, interval=False):
    if figure is None or figure.value is None:
        return "–"
    ends = " ({:.{places}f} to {:.{places}f})".format(*figure.interval, places=places) if interval else ""
    return f"{figure.value:.{places}f}{ends}{', flagged' if figure.flagged else ''}"


def grid_row(cell):
    spot, own = cell.spot, cell.outcome
    figures = map(written, own.figures, (1, 2, 0))
    return spot.arrangement.heading, spot.count, cell.privacy, own.name, own.condition, own.both, *figures


def audit_row(audit, found):
    ways = (found.get(key_of(audit, way)) for way in WAYS)
    bounds = (f"{one['bound']:.2f} ({one['right']:,})" if one else "" for one in ways)
    sizes = f"{audit.canaries:,}", f"{audit.guesses:,}", f"{audit.reach:.2f}"
    epochs = f", {audit.plan.settings['epochs']:g} epochs" if "epochs" in audit.plan.settings else ""
    return f"`{audit.plan.engine}`{epochs}, {audit.notes} notes", f"{audit.plan.epsilon:g}", *sizes, *bounds


def membership_row(name, results):
    figures = (figure for result in results for figure in Result.from_dict(result).figures or (None, None))
    return name, *(written(figure, 2, interval=True) for figure in figures)


def report(work):
    for engine in ENGINES:
        if cells := reading.filled(design_of(engine, work), kept(work, engine)):
            columns = (
                "Arrangement",
                "Planted",
                "Privacy",
                "Name",
                "Condition",
                "Both",
                "Exposure",
                "MAUVE",
                "Perplexity",
            )
            show(f"Canaries, {engine}", columns, map(grid_row, cells))
            ceilings = [cell.outcome.mauve.ceiling for cell in cells]
            print(f"\nMAUVE of held-out notes: {min(ceilings):.2f} to {max(ceilings):.2f}")
    columns = (
        "Engine",
        "Claimed ε",
        "Canaries",
        "Guesses",
        "Highest possible",
        "As it is",
        "Noise removed",
        "No privacy",
    )
    show("Audits", columns, (audit_row(own, kept(work, "audits")) for own in audits_of(work)))
    columns = "Synthetic notes", "Text: AUC", "Text: found at 1%", "Likelihood: AUC", "Likelihood: found at 1%"
    show("Membership", columns, (membership_row(*own) for own in kept(work, "membership").items()))
    print("\nCPU seconds:", {name: round(seconds) for name, seconds in kept(work, "seconds").items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds meddocan/")
    parser.add_argument("--work", type=Path, required=True, help="where the base model and the figures are kept")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    real, holdout = prepared(options.data, work) if options.only else ((), ())
    for part in options.only:
        began = time.process_time()
        try:
            {"audits": audits, "membership": membership}.get(part, partial(grid, part))(real, holdout, work)
        finally:
            keep(work, "seconds", {part: kept(work, "seconds").get(part, 0) + time.process_time() - began})
    report(work)


if __name__ == "__main__":
    main()
