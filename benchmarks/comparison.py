"""The comparison of generators on MTSamples, the checks that the measures can fail, and what the measures cost.

    python -m benchmarks.comparison --data FOLDER --work FOLDER [--only engines growth ...] [--runs terms-8 ...]

The work folder is that of `benchmarks.synthesis`, whose generators and notes are used; those that it lacks are made.
A run's figures are kept beside its notes, and are not measured again until the notes or the methods change.
"""

import argparse
import hashlib
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from apps.comparison.core.figures import written
from apps.comparison.core.groups import GROUPS, METHOD_VERSION, QUICK, headlines, measure
from apps.comparison.core.inputs import Comparison
from apps.comparison.core.neighbours import nearest_neighbours
from apps.comparison.core.ngrams import encode
from apps.comparison.core.options import Options
from apps.comparison.core.results import Result
from apps.corpora.core.notes import Note
from apps.formats.core.writing import write_notes
from apps.synthesis.core import store
from benchmarks.synthesis import LABEL, RUNS, apart, kept_runs, read

SHOWN = {
    "documents": ["tstr"],
    "mauve": ["mauve"],
    "adversary": ["ac1"],
    "words": ["bleu_3", "self_bleu"],
    "copying": ["longest_run", "copied"],
}
SLOW = {
    "neural": ["tstr_neural"],
    "embedding": ["mauve_pretrained"],
}
PERPLEXITY = {"perplexity": ["reference_perplexity", "generator_perplexity"]}
SIZES = (1000, 10_000, 100_000)
GROWTH_WORDS = 200
OPTIONS = Options(label_field=LABEL)
# As much as a CPU fine-tunes in minutes: a small encoder, the three commonest labels, and few notes.
SMALL_ENCODER, ENCODER_LABELS, FEW_NOTES = "sentence-transformers/all-MiniLM-L6-v2", 3, 50
DRAWS = 20


def mtsamples(data):
    return [read(data / "mtsamples" / f"{split}.jsonl") for split in ("train", "test")]


def heading(first, shown):
    names = [name for own in shown.values() for name in own]
    print(f"\n| {first} | {' | '.join(names)} | Flagged |\n|{'---|' * (len(names) + 2)}")


def row(title, results, shown):
    """Each value, with its ceiling in brackets."""
    cells = []
    for figure in (results[group].figure(name) for group, names in shown.items() for name in names):
        value, ceiling = (None, None) if figure is None else (figure.value, figure.ceiling)
        cells.append("none" if value is None else written(value, figure.unit))
        cells[-1] += "" if ceiling is None else f" [{written(ceiling, figure.unit)}]"
    leakage = [result for group, result in results.items() if GROUPS[group].topic == "leakage"]
    flagged = "yes" if any(result.flagged for result in leakage) else "no" if leakage else "not sought"
    print(f"| {title} | {' | '.join(cells)} | {flagged} |", flush=True)


def generators(options, shown, chosen=OPTIONS):
    train, test = mtsamples(options.data)
    heading("Run", shown)
    for folder in kept_runs(options.data, options.work, options.runs):
        notes = folder / "notes.jsonl"
        comparison = Comparison(train, read(notes), test, chosen, generator=store.load(folder / "generator"))
        other = b"" if chosen == OPTIONS else repr(chosen).encode()
        stamp, results = hashlib.sha256(notes.read_bytes() + other).hexdigest()[:12], {}
        for group in shown:
            kept = folder / f"{group}-{METHOD_VERSION}-{stamp}.json"
            if not kept.exists():
                kept.write_text(json.dumps(measure(group, comparison).as_dict()))
            results[group] = Result.from_dict(json.loads(kept.read_bytes()))
        row(folder.name, results, shown)


def encoder(options):
    counts = Counter(note.meta[LABEL] for note in mtsamples(options.data)[0])
    labels = tuple(label for label, _ in counts.most_common(ENCODER_LABELS))
    chosen = replace(OPTIONS, label_values=labels, most_notes=FEW_NOTES, encoder=SMALL_ENCODER)
    generators(options, {"documents": ["tstr"], "encoder": ["tstr_encoder"]}, chosen)


def stand_ins(train, seed):
    """290 training notes, and what stands in for synthetic ones."""
    generator = random.Random(seed)
    drawn = generator.sample(train, 580)
    others, real = drawn[:290], drawn[290:]
    words = [word for note in others for word in note.text.split()]
    generator.shuffle(words)
    corpora = {
        "Other real notes": [note.text for note in others],
        "Words shuffled across notes": [" ".join(words.pop() for _ in note.text.split()) for note in others],
        "Words shuffled within notes": [" ".join(generator.sample(own := n.text.split(), len(own))) for n in others],
    }
    corpora = {
        name: [replace(n, text=text) for n, text in zip(others, own, strict=True)] for name, own in corpora.items()
    }
    return real, corpora


def can_fail(options):
    train, test = mtsamples(options.data)
    real, corpora = stand_ins(train, 0)
    heading("290 notes", SHOWN)
    for name, notes in {**corpora, "The training notes": real}.items():
        comparison = Comparison(real, notes, test, OPTIONS)
        row(name, {group: measure(group, comparison) for group in SHOWN}, SHOWN)


def draws(options):
    """How much of `can_fail` is the luck of one draw of notes."""
    train, test = mtsamples(options.data)
    found = {}
    for seed in range(DRAWS):
        real, corpora = stand_ins(train, seed)
        for name in list(corpora)[:2]:
            # Only the classifier needs held-out notes, and only its grid needs the smaller sets of labels.
            with mock.patch("apps.comparison.core.labels.SIZES", ()):
                results = {"documents": measure("documents", Comparison(real, corpora[name], test, OPTIONS))}
            bare = Comparison(real, corpora[name], (), OPTIONS)
            results |= {group: measure(group, bare) for group in ("mauve", "adversary")}
            for figure, value in headlines(results).items():
                found.setdefault((name, figure), []).append(value)
    commonest = max(Counter(note.meta[LABEL] for note in test).values()) / len(test)
    print(f"\n{DRAWS} draws. Always guessing the commonest label gives {commonest:.3f}.")
    for (name, figure), values in found.items():
        print(f"{name}, {figure}: mean {np.mean(values):.3f}; {' '.join(f'{one:.3f}' for one in sorted(values))}")


def identifiers(options):
    """MEDDOCAN has gold, which MTSamples lacks. Its notes stand in for synthetic ones."""
    train, dev = (read(options.data / "meddocan" / split) for split in ("train", "dev"))
    real, others = train[:250], train[250:]
    shown = {"identifiers": ["identifiers", "direct_identifiers", "identifiers_with_diagnosis"]}
    heading("MEDDOCAN", shown)
    for name, notes in {"Other real notes": others, "The training notes": real}.items():
        row(name, {"identifiers": measure("identifiers", Comparison(real, notes, dev, Options(language="es")))}, shown)


def speed(options):
    """The whole command, with full-length real notes in the synthetic ones' place."""
    train, test = mtsamples(options.data)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{name}.jsonl" for name in ("real", "synthetic", "holdout")]
        # There are too few notes for three sides of 1,000. Sentences dealt anew keep the length and the vocabulary.
        sides = [train[:1000], recombined(train[-1000:], "s"), recombined((test * 4)[:1000], "h")]
        for path, notes in zip(paths, sides, strict=True):
            write_notes(notes, "jsonl", path)
        command = [
            sys.executable,
            "-m",
            "clinsynth_web",
            "compare",
            *paths[:2],
            "--holdout",
            paths[2],
            "--label",
            LABEL,
        ]
        started, before, seen = time.perf_counter(), _childrens_seconds(), []
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            titles = {GROUPS[name].title: name for name in QUICK}
            for line in process.stdout:
                if name := titles.get(line.strip()):
                    seen.append(f"{name} {time.perf_counter() - started:.0f} s")
        if process.returncode:
            sys.exit("the command failed")
    seconds, cpu = time.perf_counter() - started, _childrens_seconds() - before
    print(
        f"\nThe quick measures on 1,000 notes a side: {seconds:.0f} s ({cpu:.0f} CPU s). Shown at: {', '.join(seen)}."
    )


def recombined(notes, side):
    generator, pools = random.Random(side), {}
    for note in notes:
        pools.setdefault(note.meta[LABEL], []).extend(note.text.split(". "))
    texts = [". ".join(generator.choices(pools[note.meta[LABEL]], k=note.text.count(". ") + 1)) for note in notes]
    return [Note(f"{side}{at}", text, f"{side}{at}", meta=notes[at].meta) for at, text in enumerate(texts)]


def _childrens_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def stitched(data, sizes):
    """Notes of ten stretches of MTSamples each. Every stretch recurs many times, as templates do."""
    words, generator = [word for note in mtsamples(data)[0] for word in note.text.split()], random.Random(0)

    def text():
        starts = (generator.randrange(len(words) - 20) for _ in range(GROWTH_WORDS // 20))
        return " ".join(word for start in starts for word in words[start : start + 20])

    return [[Note(f"{side}-{at}", text(), f"{side}-{at}") for at in range(size)] for side, size in enumerate(sizes)]


def copy_detection(data, size):
    real, synthetic, holdout = stitched(data, (size, size, size // 10))
    # One note in a hundred is a training note with every tenth word changed, which breaks every long run.
    for at in range(0, size, 100):
        words = real[at].text.split()
        words[::10] = ["changed"] * len(words[::10])
        synthetic[at] = replace(synthetic[at], text=" ".join(words))
    measure("copying", Comparison(real[:50], synthetic[:50]))  # Imports are not what grows.
    wall, cpu = time.perf_counter(), time.process_time()
    copied = measure("copying", Comparison(real, synthetic, holdout)).figure("copied")
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    shares = f"{copied.value:.2%} [{copied.ceiling:.2%}]"
    return f"| {size:,} | {wall:.1f} ({cpu:.1f}) | {1000 * cpu / size:.2f} | {peak:.1f} | {shares} |"


def growth(options):
    print("\n| Notes a side | Seconds (CPU) | CPU ms a note | Peak GB | Copied, of 1% planted |\n|---|---|---|---|---|")
    for size in options.sizes:
        print(apart(copy_detection, options.data, size), flush=True)


def neighbours(options):
    real, asked = stitched(options.data, (20_000, 500))
    encoded, hints = encode(note.text for note in real + asked), np.zeros(len(asked), dtype=int)
    exact, quick = (nearest_neighbours(encoded, hints, most_exact=most)[1] for most in (len(real), 0))
    found, excess = np.mean(quick <= exact + 1e-4), np.mean(quick - exact)
    print(f"\nAmong {len(real):,} notes the nearest is found for {found:.0%}; the mean distance is {excess:.4f} over.")


PARTS = {
    "engines": lambda options: generators(options, SHOWN | {"membership": ["membership_auc"]}),
    "can-fail": can_fail,
    "draws": draws,
    "identifiers": identifiers,
    "speed": speed,
    "growth": growth,
    "neighbours": neighbours,
}
SLOW_PARTS = {
    "slow": lambda options: generators(options, SLOW),
    "perplexity": lambda options: generators(options, PERPLEXITY, replace(OPTIONS, most_notes=FEW_NOTES)),
    "encoder": encoder,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds mtsamples/ and meddocan/")
    parser.add_argument("--work", type=Path, required=True, help="where generators, notes and figures are kept")
    parts = PARTS | SLOW_PARTS
    parser.add_argument("--only", nargs="+", choices=parts, default=PARTS, help=f"by default: {', '.join(PARTS)}")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS, metavar="RUN", help=", ".join(RUNS))
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES, metavar="N", help="of the corpora for growth")
    options = parser.parse_args()
    for name in options.only:
        parts[name](options)


if __name__ == "__main__":
    main()
