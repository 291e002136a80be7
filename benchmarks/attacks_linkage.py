"""Inference and linkage on a release of MEDDOCAN's gold spans, its two controls, and linking at scale."""

import random
import resource
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from apps.attacks.core.linkage import groups
from apps.attacks.core.linkage.attack import attack
from apps.attacks.core.linkage.cases import case_of, own_people
from apps.attacks.core.linkage.design import Case, Design
from apps.attacks.core.linkage.population import Population, read_people
from apps.attacks.verdicts import linkage_cautions, linkage_summary, ranged
from apps.formats.core.people import read_patients
from apps.formats.core.reading import read_notes
from benchmarks.attacks_defences import Row, Timer, release

ATTRIBUTES = ("sex", "age_band", "province", "admission_year", "admission_month")
PEOPLE, NOTES = 1_000_000, 10_000
# Each attribute's classes, and its largest k. With "any", these make 2 × 5 × 5 × 5 × 2 × 2 = 1,000 combinations.
AT_SCALE = {"sex": (2, 1), "area": (200, 4), "year": (80, 4), "month": (12, 4), "income": (5, 1), "insurer": (6, 1)}
_SCANNED = 3


def _cases(data: Path) -> list[Case]:
    notes = [note for part in ("train", "dev") for note in read_notes(data / part)]
    records = {record.id: record for record in read_patients(data / "patients.csv")}
    released = release(notes, [note.spans for note in notes])
    return [
        case_of(new, note, records[note.id], note.id, "icd10") for note, (new, _) in zip(notes, released, strict=True)
    ]


def _rows(name: str, cases: list[Case], design: Design) -> Iterator[Row]:
    figures = attack(cases, Population.of(design.attributes, own_people([], cases, design.attributes)), design).figures
    for one in figures["attributes"]:
        aucs = {
            source: "{value:.3f} ({low:.2f} to {high:.2f})".format(**own["auc"])
            for source, own in one["by_source"].items()
        }
        own = one["by_source"]["release"]
        accuracies = (own["accuracy"]["value"], own["majority_accuracy"], own["uniform_accuracy"])
        words = "; ".join(
            f"{w['value']}: {' '.join(each['word'] for each in w['words'][:4])}" for w in one["words"][:3]
        )
        yield [name, one["name"], str(aucs), *(f"{share:.1%}" for share in accuracies), words]
    linkage = figures["linkage"]
    yield [name, linkage_summary(figures).sentence, f"p = {linkage['p']}", str(figures["uniqueness"])]
    yield [name, *(f"{size['notes']} notes: {ranged(size['chance'], 2)}" for size in linkage["by_size"])]
    yield [name, f"{len(linkage['combinations'])} combinations", str(linkage["chosen"]), *linkage_cautions(figures)]


def on_meddocan(data: Path, work: Path, timed: Timer) -> Iterator[Row]:
    cases = _cases(data)
    with timed(f"the quick attack on {len(cases)} notes"):
        yield from _rows("gold release", cases, Design(ATTRIBUTES))


def controls(data: Path, work: Path, timed: Timer) -> Iterator[Row]:
    cases, generator = [replace(case, original=None, diagnoses=None) for case in _cases(data)], random.Random(0)
    others = generator.sample(cases, len(cases))
    shuffled = [replace(case, values=other.values) for case, other in zip(cases, others, strict=True)]
    yield from _rows("shuffled", shuffled, Design(ATTRIBUTES[:3], shares=(1.0,)))
    insurers = generator.choices(["Adeslas", "Asisa", "Mapfre", "Sanitas"], k=len(cases))
    planted = [
        replace(case, text=f"{case.text}\nAsegurado en {insurer}.", values={"insurer": insurer})
        for case, insurer in zip(cases, insurers, strict=True)
    ]
    yield from _rows("planted", planted, Design(("insurer",), shares=(1.0,)))


def at_scale(data: Path, work: Path, timed: Timer) -> Iterator[Row]:
    """Invented people in a file, with 2% of each attribute missing; and guesses that are right half the time."""
    generator, path = np.random.default_rng(0), work / "population.csv"
    drawn = np.column_stack([generator.integers(1, count + 1, PEOPLE) for count, _ in AT_SCALE.values()])
    drawn[generator.random(drawn.shape) < 0.02] = 0
    if not path.exists():
        with path.open("w") as file:
            file.write(f"id,{','.join(AT_SCALE)}\n")
            file.writelines(f"p{at},{','.join(str(v or '') for v in row.tolist())}\n" for at, row in enumerate(drawn))
    with timed(f"reading {PEOPLE:,} people"):
        population = Population.of(list(AT_SCALE), read_people(path, list(AT_SCALE)))
    persons, ks, ranked = generator.choice(PEOPLE, NOTES, replace=False), [k for _, k in AT_SCALE.values()], []
    for column, (count, k) in enumerate(AT_SCALE.values()):
        chances = generator.random((NOTES, count + 1))
        chances[np.arange(NOTES), population.codes[persons, column]] += generator.random(NOTES) < 0.5
        ranked.append(1 + np.argsort(-chances[:, 1:], axis=1)[:, :k])
    guesses = groups.Guesses(ranked, persons)
    with timed(f"linking {NOTES:,} notes"):
        totals = groups.totals(population, guesses, np.arange(NOTES) % 2, ks)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    started = time.process_time()
    scanned = [
        int(np.all([np.isin(population.codes[:, at], [0, *own[note]]) for at, own in enumerate(ranked)], axis=0).sum())
        for note in range(_SCANNED)
    ]
    hours = (time.process_time() - started) / _SCANNED * NOTES * totals.hits[0].size / 3600
    assert scanned == groups.groups_at(population, guesses.of(slice(_SCANNED)), tuple(ks))[1].tolist()
    yield [
        f"{totals.hits[0].size:,} combinations",
        f"peak {peak:.0f} MB",
        f"a scan for each would take {hours:.0f} CPU-hours",
    ]
