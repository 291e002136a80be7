"""Scripted readers, as baselines. They are shown where the instances are, so none of their marks strays."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

from apps.readers.core.cues import Sight, cues
from apps.readers.core.keys import Keyed
from apps.readers.core.marks import Mark

SCRIPTS = {"random": "Random script", "heuristic": "Heuristic script"}
GUESSED_SHARE = 0.1

Marks = dict[int, list[Mark]]  # By the note's number.

_CONTEXT = 30


def sights_of(notes: Sequence[Keyed], kinds: Sequence[str]) -> list[Sight]:
    """The notes are numbered from 1, as they are given."""
    patients: dict[str, int] = {}
    return [
        Sight(
            number,
            patients.setdefault(note.patient, len(patients)),
            one.start,
            one.end,
            one.kind,
            one.entity,
            note.text[one.start : one.end],
            note.text[max(one.start - _CONTEXT, 0) : one.start],
            note.text[one.end : one.end + _CONTEXT],
        )
        for number, note in enumerate(notes, 1)
        for one in note.instances
        if one.kind in kinds
    ]


def random_reader(
    sights: Sequence[Sight], draw: random.Random, counts: Mapping[str, int] | None = None, *, whole: bool = True
) -> Marks:
    """Marks a tenth of each kind or, given the `counts` of stage 2, that many. `whole` marks entities together."""
    chosen = []
    for kind, own in _by_kind(sights).items():
        units: defaultdict[int, list[Sight]] = defaultdict(list)
        for at, sight in enumerate(own):
            units[sight.entity if whole else at].append(sight)
        order = draw.sample(list(units.values()), len(units))
        if counts is None:
            order = order[: max(1, round(GUESSED_SHARE * len(order)))]
        chosen += [sight for unit in order for sight in unit][: None if counts is None else counts[kind]]
    return _marks({sight: [] for sight in chosen})


def heuristic_reader(
    sights: Sequence[Sight], language: str, draw: random.Random, counts: Mapping[str, int] | None = None
) -> Marks:
    """Marks whatever looks odd or, given the `counts` of stage 2, that many from the oddest down."""
    found = cues(sights, language)
    if counts is None:
        return _marks({sight: reasons for sight, reasons in found.items() if reasons})
    chosen = []
    for kind, own in _by_kind(sights).items():
        chosen += sorted(draw.sample(own, len(own)), key=lambda sight: -len(found[sight]))[: counts[kind]]
    return _marks({sight: found[sight] for sight in chosen})


def run_scripts(
    notes: Sequence[Keyed], counts: Mapping[str, int], language: str, seed: int
) -> dict[str, tuple[Marks, Marks]]:
    """Each script's marks in stages 1 and 2."""
    sights, draw = sights_of(notes, list(counts)), random.Random(seed)
    return {
        "random": (random_reader(sights, draw), random_reader(sights, draw, counts)),
        "heuristic": (heuristic_reader(sights, language, draw), heuristic_reader(sights, language, draw, counts)),
    }


def _by_kind(sights: Sequence[Sight]) -> dict[str, list[Sight]]:
    kinds: defaultdict[str, list[Sight]] = defaultdict(list)
    for sight in sights:
        kinds[sight.kind].append(sight)
    return kinds


def _marks(chosen: Mapping[Sight, Sequence[str]]) -> Marks:
    marks: defaultdict[int, list[Mark]] = defaultdict(list)
    for sight, reasons in chosen.items():
        confidence = ("guess", "likely", "sure")[min(len(reasons), 2)]
        marks[sight.note].append(Mark(sight.start, sight.end, sight.kind, confidence, " ".join(reasons)))
    return dict(marks)
