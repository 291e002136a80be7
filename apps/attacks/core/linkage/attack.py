"""Attribute inference and linkage, from the notes to the figures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from apps.attacks.core.linkage import design as designs
from apps.attacks.core.linkage.design import Case, Design, Split
from apps.attacks.core.linkage.groups import exact_groups
from apps.attacks.core.linkage.growth import growth
from apps.attacks.core.linkage.inference import MISSING, Attribute, Inferred, Source, infer
from apps.attacks.core.linkage.linking import Linked, Linker
from apps.attacks.core.linkage.measures import skill
from apps.attacks.core.linkage.population import UNKNOWN, Integers, Population, class_of
from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress, unwatched
from apps.taggers.core.processes import run_tasks

VERSION = 1
MOST_AT_RISK = 100
SMALL_GROUP = 5
_CLASSES_WITH_WORDS = 30


class Trial(NamedTuple):
    attribute: str
    source: Source
    share: float


@dataclass(frozen=True, slots=True)
class AtRisk:
    """A patient's most telling note, by its place among the cases. `alike` counts who shares all their attributes."""

    case: int
    group_size: int
    alike: int


@dataclass(frozen=True, slots=True)
class Outcome:
    """`figures` is JSON. It holds words of the release and attributes' values, but names no patient."""

    figures: dict[str, Any]
    at_risk: list[AtRisk]


def attack(
    cases: Sequence[Case],
    population: Population,
    design: Design,
    *,
    progress: Progress = unwatched,
    workers: int | None = None,
    cross_validate_below: int = designs.CROSS_VALIDATE_BELOW,
) -> Outcome:
    split = designs.split(cases, design.seed, cross_validate_below)
    attributes = [Attribute.of(name, cases) for name in design.attributes]
    _check_shared_values(attributes, population)
    inferred = _infer_all(cases, attributes, split, design, progress, workers)
    _, patients = np.unique([case.patient for case in cases], return_inverse=True)
    persons = np.array([population.rows.get(case.patient, -1) for case in cases])
    sizes = [
        {"share": share, "notes": round(np.mean([len(split.training(at, share)) for at in range(len(split.learnt))]))}
        for share in design.sizes
    ]
    figures = {
        "version": VERSION,
        "notes": len(cases),
        "patients": int(patients.max()) + 1,
        "cross_validated": split.is_cross_validated,
        "tested_patients": len(set(patients[np.isin(split.sides, split.tested_sides)])),
        "notes_without_diagnoses": sum(class_of(case.diagnoses) is None for case in cases),
        "sizes": sizes,
        "attributes": [_described(one, cases, inferred, split, patients, population, persons) for one in attributes],
        "population": {
            "people": len(population),
            "repeated_rows": population.repeated,
            "absent_patients": len(set(patients[persons < 0])),
        },
        "uniqueness": None,
        "linkage": None,
    }
    present = np.unique(persons[persons >= 0])
    alike = exact_groups(population, present) if len(present) else present
    if len(present):
        small = int((alike <= SMALL_GROUP).sum())
        figures["uniqueness"] = {"patients": len(present), "unique": int((alike == 1).sum()), "in_small_groups": small}
    linker = Linker(population, attributes, split, persons)
    if not linker.can_link:
        return Outcome(figures, [])
    by_size = [
        linker.link([inferred[Trial(one.name, Source.RELEASE, share)].chances for one in attributes], progress)
        for share in design.sizes
    ]
    figures["linkage"] = _linkage(linker, by_size, linker.baseline(progress), sizes, split, len(population), alike)
    return Outcome(figures, _at_risk(linker, by_size[-1], alike[np.searchsorted(present, linker.persons)]))


def _check_shared_values(attributes: Sequence[Attribute], population: Population) -> None:
    """Otherwise nobody would fit, and the release would look safe."""
    for attribute, classes in zip(attributes, population.classes, strict=True):
        if classes.keys().isdisjoint(attribute.classes):
            raise ClinSynthError(
                f"nobody in the population has any of the patients' values of {attribute.name}; write them alike in "
                "both, or leave that attribute out"
            )


def _infer_all(
    cases: Sequence[Case],
    attributes: Sequence[Attribute],
    split: Split,
    design: Design,
    progress: Progress,
    workers: int | None,
) -> dict[Trial, Inferred]:
    steps = [(Source.RELEASE, share) for share in reversed(design.sizes)]
    steps += [(Source.ORIGINALS, 1.0)] * all(case.original is not None for case in cases)
    steps += [(Source.DIAGNOSES, 1.0)] * any(class_of(case.diagnoses) for case in cases)
    tasks = {
        Trial(one.name, source, share): partial(infer, cases, one, split, design.learner, source, share)
        for source, share in steps
        for one in attributes
    }

    def report(step: str, done: int = 0, total: int | None = None) -> None:
        progress("Training the attacker", done, total)

    report("")
    if design.uses_torch:
        return dict(zip(tasks, run_tasks(list(tasks.values()), "", report, workers, in_turn=True), strict=True))
    # Once, before forking; and on one thread each, since the tasks share out the cores.
    for module in ("sklearn.linear_model", "sklearn.feature_extraction.text", "sklearn.feature_selection"):
        import_module(module)
    with threadpool_limits(1):
        return dict(zip(tasks, run_tasks(list(tasks.values()), "", report, workers), strict=True))


def _described(
    attribute: Attribute,
    cases: Sequence[Case],
    inferred: dict[Trial, Inferred],
    split: Split,
    patients: Integers,
    population: Population,
    persons: Integers,
) -> dict[str, Any]:
    skills = {
        trial: asdict(skill(attribute, own.chances, split, patients))
        for trial, own in inferred.items()
        if trial.attribute == attribute.name
    }
    known, column = attribute.truth != MISSING, population.attributes.index(attribute.name)
    holders = Counter(value for value, _ in set(zip(attribute.truth[known].tolist(), patients[known], strict=True)))
    listed = np.where(persons >= 0, population.codes[persons, column], UNKNOWN)
    noted = population.codes_of(column, attribute.classes)[attribute.truth]
    words = inferred[Trial(attribute.name, Source.RELEASE, 1.0)].words
    return {
        "name": attribute.name,
        "classes": len(attribute.classes),
        "notes_missing": int((~known).sum()),
        "people_missing": int((population.codes[:, column] == UNKNOWN).sum()),
        "notes_disagreeing": int((known & (listed != UNKNOWN) & (listed != noted)).sum()),
        "classes_seen_once": sum(count == 1 for count in holders.values()),
        "classes_not_in_population": sum(name not in population.classes[column] for name in attribute.classes),
        "is_disclosed": any(class_of(case.disclosed.get(attribute.name)) for case in cases),
        "by_source": {
            source.value: own for source in Source if (own := skills.get(Trial(attribute.name, source, 1.0)))
        },
        "by_size": [{"share": one.share, **own} for one, own in skills.items() if one.source == Source.RELEASE][::-1],
        "words": [
            {"value": attribute.spellings[at], "patients": count, "words": list(map(asdict, words[at]))}
            for at, count in sorted(holders.items(), key=lambda pair: (-pair[1], pair[0]))[:_CLASSES_WITH_WORDS]
            if count > 1 and words.get(at)
        ],
    }


def _linkage(
    linker: Linker,
    by_size: Sequence[Linked],
    baseline: Linked,
    sizes: Sequence[dict[str, Any]],
    split: Split,
    people: int,
    alike: Integers,
) -> dict[str, Any]:
    linked, tested = by_size[-1], linker.tested
    return {
        "notes": int(tested.sum()),
        "chance": asdict(linker.chance(linked)),
        "baseline": asdict(linker.chance(baseline)),
        "p": linker.p_value(linked, baseline),
        "hit_rate": float(linked.hits[tested].mean()),
        "group_size": float(linked.sizes[tested].mean()),
        "chosen": [list(one) for one in dict.fromkeys(linked.chosen[side] for side in split.tested_sides)],
        "largest_k": linker.ks,
        "by_size": [size | {"chance": asdict(linker.chance(own))} for size, own in zip(sizes, by_size, strict=True)],
        "growth": growth(people, linked.hits[tested], linked.sizes[tested], alike),
        "combinations": linker.combinations(linked, baseline),
    }


def _at_risk(linker: Linker, linked: Linked, alike: Integers) -> list[AtRisk]:
    found: dict[int, AtRisk] = {}
    for at in np.lexsort((alike, linked.sizes)):
        if linked.hits[at] and len(found) < MOST_AT_RISK:
            worst = AtRisk(int(linker.notes[at]), int(linked.sizes[at]), int(alike[at]))
            found.setdefault(int(linker.persons[at]), worst)
    return list(found.values())
