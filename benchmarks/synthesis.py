"""What each generator's notes are worth on MTSamples at each ε, and how fast private training is beside stock Opacus.

    python -m benchmarks.synthesis --data FOLDER --work FOLDER [--only steered-8 speed ...]

Each part keeps its generator, notes and figures in the work folder, and is not run again. One that is stopped goes on
from its last checkpoint. `--only` with no names prints what is there.
"""

import argparse
import json
import math
import multiprocessing
import resource
import signal
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from apps.formats.core.reading import ReadOptions, ReadReport, read_notes
from apps.formats.core.writing import write_notes
from apps.ml.classifiers.protocol import predict
from apps.ml.classifiers.quick import QuickLearner
from apps.synthesis.core import store
from apps.synthesis.core.engine_settings import TUNED_MODEL
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.generator import perplexity_of
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.training import train
from benchmarks import synthesis_speed

LABEL = "specialty"
VALUES = (
    "Cardiopulmonary",
    "Gastroenterology",
    "Neurology",
    "Obstetrics and gynecology",
    "Orthopedics",
    "Otolaryngology",
    "Urology",
)
EPSILONS = ("8", "inf", "1", "16")
# How many notes each engine writes, and the settings that differ from its defaults. Both are sized for two cores.
COUNTS = {"terms": 1000, "steered": 280, "finetune": 256, "seqgan": 640}
COUNTS_OF_RUNS = {"finetune-inf": 640}
PIECES = {"terms": 1000, "steered": 70, "finetune": 128, "seqgan": 640}
SETTINGS = {
    "terms": {},
    "steered": {"note_tokens": 96},
    "finetune": {"epochs": 1, "note_tokens": 80},
    "seqgan": {"note_tokens": 80},
}
TERMS_REPEATS, SEQGAN_REPEATS = 5, 3
SCORED_NOTES, SCORED_CHARACTERS, OPENING_WORDS = 40, 600, 20
RUNS = [f"{name}-{epsilon}" for name in COUNTS for epsilon in (EPSILONS if ENGINES[name].can_be_private else ["inf"])]
PARTS = ["real", "base", "speed", *RUNS]


def read(path):
    return list(read_notes(path, ReadOptions(), ReadReport()))


def tstr(notes, test):
    classifier = QuickLearner().fit([note.text for note in notes], [note.meta[LABEL] for note in notes])
    guesses = predict(classifier, [note.text for note in test])
    return sum(guess == note.meta[LABEL] for guess, note in zip(guesses, test, strict=True)) / len(test)


def scored(test):
    """The openings of test notes from all through the file."""
    return [replace(note, text=note.text[:SCORED_CHARACTERS]) for note in test[:: len(test) // SCORED_NOTES]][
        :SCORED_NOTES
    ]


class Record:
    """A part's figures. A stage that is on record is skipped."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / "figures.json"
        self.figures = json.loads(self.path.read_bytes()) if self.path.exists() else {}

    def stage(self, name, work):
        """The time of earlier attempts, which were stopped, counts too."""
        if self.has(name):
            return
        own = self.figures.setdefault(name, {"seconds": 0, "cpu_seconds": 0, "peak_gb": 0})
        wall, cpu = time.perf_counter(), time.process_time()
        try:
            own["value"] = work()
        finally:
            own["seconds"] += time.perf_counter() - wall
            own["cpu_seconds"] += time.process_time() - cpu
            own["peak_gb"] = max(own["peak_gb"], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9)
            self.path.write_text(json.dumps(self.figures, indent=1))

    def has(self, name):
        return "value" in self.figures.get(name, {})

    def finished(self):
        return {name: stage for name, stage in self.figures.items() if self.has(name)}


def seqgan_figures(generator, weights, test):
    """Of one training, before or after its adversarial rounds. Each figure but perplexity is for several writings."""
    generator = replace(
        generator, plan=replace(generator.plan, settings=generator.plan.settings | {"weights": weights})
    )
    writings = [list(generator.generate(COUNTS["seqgan"], seed=seed)) for seed in range(SEQGAN_REPEATS)]
    return {
        "perplexity": [generator.perplexity(scored(test))],
        "TSTR": [tstr(notes, test) for notes in writings],
        "told from real": [told_apart(notes, test) for notes in writings],
        "distinct word pairs": [distinct_pairs(notes) for notes in writings],
    }


def openings(notes):
    return [words[:OPENING_WORDS] for note in notes if len(words := note.text.split()) >= OPENING_WORDS]


def told_apart(notes, test):
    """A new classifier's accuracy on equally many openings of each side, trained on half of them."""
    sides = [[" ".join(words) for words in openings(side)] for side in (test, notes)]
    pairs = list(zip(*sides, strict=False))
    learnt, tested = ([text for pair in pairs[half::2] for text in pair] for half in (0, 1))
    classifier = QuickLearner().fit(learnt, ["real", "synthetic"] * (len(learnt) // 2))
    return statistics.fmean((guess == "real") == (at % 2 == 0) for at, guess in enumerate(predict(classifier, tested)))


def distinct_pairs(notes):
    """The share of the word pairs in 200 openings that differ. It falls as a generator repeats itself."""
    pairs = [pair for words in openings(notes)[:200] for pair in pairwise(words)]
    return len(set(pairs)) / len(pairs)


def run_generator(name, folder, notes, test):
    engine, epsilon = name.split("-")
    plan = Plan(engine, float(epsilon), label_field=LABEL, label_values=VALUES, settings=SETTINGS[engine])
    record, generator = Record(folder), None

    def training():
        return train(plan, notes, folder / "generator", work=folder / "checkpoints").statement.headline

    def writing():
        """In pieces, so that a stop loses little."""
        pieces = [
            folder / f"piece-{seed}.jsonl" for seed in range(COUNTS_OF_RUNS.get(name, COUNTS[engine]) // PIECES[engine])
        ]
        for seed, piece in enumerate(pieces):
            if not piece.exists():
                write_notes(generator.generate(PIECES[engine], seed=seed), "jsonl", piece)
        written = enumerate((note for piece in pieces for note in read(piece)), start=1)
        numbered = (replace(note, id=f"synthetic-{at}", patient=f"synthetic-{at}") for at, note in written)
        return write_notes(numbered, "jsonl", folder / "notes.jsonl")

    def repeating():
        """The noise is new each time, so one run says little."""
        return [
            tstr(list(train(plan, notes, folder / "repeat").generate(COUNTS[engine])), test)
            for _ in range(TERMS_REPEATS - 1)
        ]

    record.stage("training", training)
    generator = store.load(folder / "generator")
    if engine in ("finetune", "seqgan"):
        record.stage("perplexity", lambda: generator.perplexity(scored(test)))
    record.stage("writing", writing)
    if engine == "terms":
        record.stage("repeats", repeating)
    if engine == "seqgan":
        for weights in ("likelihood", "adversarial"):
            record.stage(weights, lambda weights=weights: seqgan_figures(generator, weights, test))
    record.stage("tstr", lambda: tstr(read(folder / "notes.jsonl"), test))


def run_part(name, data, work):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    notes, test = (read(data / "mtsamples" / f"{split}.jsonl") for split in ("train", "test"))
    if name == "real":
        Record(work / name).stage("tstr", lambda: tstr(notes, test))
    elif name == "base":
        from apps.synthesis.core.language.writing import reference_losses

        texts = [note.text for note in scored(test)]
        Record(work / name).stage("perplexity", lambda: perplexity_of(reference_losses(TUNED_MODEL, texts)))
    elif name == "speed":
        plan = Plan("finetune", 8, label_field=LABEL, label_values=VALUES)
        for way in synthesis_speed.WAYS:
            Record(work / name).stage(way, lambda way=way: apart(synthesis_speed.measure, way, plan, notes))
    else:
        run_generator(name, work / name, notes, test)


def apart(function, *arguments):
    """In a process of its own, so that its peak of memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def kept_runs(data, work, names=RUNS):
    """The runs' folders, each with `generator` and `notes.jsonl`. What is missing is made."""
    for name in names:
        if not Record(work / name).has("tstr"):
            apart(run_part, name, data, work)
    return [work / name for name in names]


def report(work):
    figures = {name: Record(work / name).finished() for name in PARTS if (work / name).is_dir()}
    print("| Run | TSTR | Perplexity | Training, s (CPU s) | Writing, s (CPU s) | Peak GB |\n|---|---|---|---|---|---|")
    for name, own in figures.items():
        if name == "speed" or not own:
            continue
        scores = [own["tstr"]["value"], *own.get("repeats", {}).get("value", ())] if "tstr" in own else []
        spread = f" ({min(scores):.2f} to {max(scores):.2f})" if len(scores) > 1 else ""
        cells = [
            f"{math.fsum(scores) / len(scores):.3f}{spread}" if scores else "",
            f"{own['perplexity']['value']:.1f}" if "perplexity" in own else "",
            *(
                f"{own[stage]['seconds']:.0f} ({own[stage]['cpu_seconds']:.0f})" if stage in own else ""
                for stage in ("training", "writing")
            ),
            f"{max(stage['peak_gb'] for stage in own.values()):.1f}",
        ]
        print(f"| {name} | {' | '.join(cells)} |")
    synthesis_speed.report({way: own["value"] for way, own in figures.get("speed", {}).items()})
    for weights in ("likelihood", "adversarial"):
        for name, values in figures.get("seqgan-inf", {}).get(weights, {}).get("value", {}).items():
            print(f"SeqGAN, {weights}: {name} {statistics.fmean(values):.3f} ({min(values):.3f} to {max(values):.3f})")
    for name in ("terms-8", "steered-8", "finetune-8", "finetune-inf", "seqgan-inf"):
        if (work / name / "notes.jsonl").exists():
            print(f"\nThe first notes of {name}:")
            for note in read(work / name / "notes.jsonl")[:3]:
                print(f"- {note.meta[LABEL]}: {note.text!r}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds mtsamples/")
    parser.add_argument("--work", type=Path, required=True, help="where generators, notes and figures are kept")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinding ends the part's own process too.
    for name in options.only:
        apart(run_part, name, options.data, options.work)
    report(options.work)


if __name__ == "__main__":
    main()
