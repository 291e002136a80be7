"""How often an audit sample's 95% bounds hold, and how far above the truth they lie."""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from apps.corpora.core.schemes import BUILTIN
from apps.formats.core.reading import read_notes
from apps.oversight.core.audit_bounds import FIRST_CONFIDENCE, Frame, Sampled, confidence_at, figures_of
from apps.oversight.core.audit_design import draw
from apps.stats.intervals import clopper_pearson_upper
from apps.taggers.core import engines, store
from benchmarks.audit_populations import Population, clustered, counted, from_notes, simulated
from benchmarks.tagging import pipeline

HEADINGS = (
    *("Release", "Cap (patients over it)", "Patients with a leak", "Held", "Median bound", "Held, unweighted"),
    *("Leak rate", "Held", "Median bound", "Held, worst kind"),
)


def row(population: Population, draws: int, generator: random.Random) -> list[str]:
    notes = {number: range(len(own)) for number, own in enumerate(population.patients)}
    frame, cap = Frame.of(map(len, population.patients)), population.cap
    whole = [Sampled(len(own), own) for own in population.patients]
    actual = figures_of(whole, frame, max(frame.sizes))
    results = []
    for _ in range(draws):
        drawn = draw(notes, population.drawn, cap, generator).items()
        sample = [
            Sampled(len(notes[one]), [population.patients[one][note] for note in read])
            if len(notes[one]) > cap
            else whole[one]
            for one, read in drawn
        ]
        results.append(figures_of(sample, frame, cap))

    def judged(truth: float, bounds: list[float | None]) -> list[str]:
        known = [bound for bound in bounds if bound is not None]
        return [
            f"{truth:.2%}",
            f"{sum(bound >= truth for bound in known) / len(known):.1%}",
            f"{median(known) / truth:.1f}×",
        ]

    share = actual.patients.found / actual.patients.of
    unweighted = [clopper_pearson_upper(one.patients.found, one.patients.of) for one in results]
    rates = {kind: own.found / own.of for kind, own in actual.by_kind.items()}
    failed = Counter(kind for one in results for kind, own in one.by_kind.items() if (own.upper or 0) < rates[kind])
    over = sum(len(own) > cap for own in population.patients) / frame.patients
    return [
        *(population.name, f"{cap} ({over:.0%})"),
        *judged(share, [one.patients.upper for one in results]),
        judged(share, unweighted)[1],
        *judged(actual.leaks.found / actual.leaks.of, [one.leaks.upper for one in results]),
        f"{1 - max(failed.values(), default=0) / draws:.1%}",
    ]


def repeated_looks(draws: int, generator: random.Random, truth: float = 0.05, size: int = 300, looks: int = 10) -> str:
    """A manager adds samples until the bound is under the truth, which is a false pass."""
    passes: Counter[str] = Counter()
    for _ in range(draws):
        found, passed = 0, set()
        for look in range(1, looks + 1):
            found += sum(generator.random() < truth for _ in range(size))
            for name, confidence in (("plain", FIRST_CONFIDENCE), ("corrected", confidence_at(look))):
                if (clopper_pearson_upper(found, look * size, confidence) or 1) < truth:
                    passed.add(name)
        passes.update(passed)
    return (
        f"Up to {looks} samples of {size}, at a true {truth:.0%}: a false pass in {passes['plain'] / draws:.1%} of "
        f"{draws:,} tries at 95% each time, and in {passes['corrected'] / draws:.1%} with later looks held to more."
    )


def real(data: Path, model: Path | None, generator: random.Random) -> Iterator[Population]:
    notes = list(read_notes(data / "meddocan" / "dev"))
    if model:
        crf = store.load(model)
    else:
        crf = engines.train(
            list(read_notes(data / "meddocan" / "train")), language="es", scheme=BUILTIN["meddocan"], measure=False
        )
    yield from from_notes("CRF", counted(notes, pipeline(crf)), generator)
    yield from from_notes("Rules", counted(notes, pipeline(engines.rule_tagger("es"))), generator)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data; without it, only simulated leaks")
    parser.add_argument("--model", type=Path, help="a CRF trained on meddocan/train, to save training one")
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--clustered", action="store_true", help="only the clustered leaks and the repeated looks")
    given = parser.parse_args()
    generator = random.Random(given.seed)
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")

    def show(populations: Iterator[Population]) -> None:
        for population in populations:
            print(f"| {' | '.join(row(population, given.draws, generator))} |", flush=True)

    if not given.clustered:
        if given.data:
            show(real(given.data, given.model, generator))
        show(simulated(generator))
    generator.seed(given.seed)  # So that the rest comes out the same, with or without what went before.
    show(clustered(generator))
    print(repeated_looks(given.draws, generator))
    print(f"{time.process_time():.0f} CPU-seconds")


if __name__ == "__main__":
    main()
