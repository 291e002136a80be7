"""Releases whose every leak is known, to draw audit samples from."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import BUILTIN
from apps.oversight.core.audit_bounds import Counts
from apps.releases.core.gold import LeakCount
from apps.releases.core.release import release_patient
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import DEFAULT_POLICY
from benchmarks.tagging import Tag

PATIENTS = 20_000

Patient = list[Counts]
Draft = list[dict[str, list[int]]]
Shape = Callable[[Draft, random.Random], None]
Sizes = Callable[[random.Random], int]


@dataclass(frozen=True, slots=True)
class Population:
    name: str
    patients: Sequence[Patient]
    cap: int = 1
    drawn: int = 300


def one_note(_: random.Random) -> int:
    return 1


def several_notes(generator: random.Random) -> int:
    """Six on average."""
    return 1 + int(generator.expovariate(1 / 5.5))


def long_records(generator: random.Random) -> int:
    """Half have up to four, and one in a hundred has over fifty."""
    return 1 + int(generator.lognormvariate(1.3, 1.15))


def counted(notes: Sequence[Note], tag: Tag) -> list[Counts]:
    """What a release with this tagger leaks in each MEDDOCAN note."""
    scheme, found = BUILTIN["meddocan"], []
    for note in notes:
        tagged = [replace(note, spans=tuple(tag(note)))]
        (done,) = release_patient(
            tagged, key=Key(bytes(range(32))), scheme=scheme, language="es", policy=DEFAULT_POLICY
        )
        count = LeakCount(scheme, DEFAULT_POLICY, "es")
        count.add(0, note.text, note.spans or (), done.replacements)
        found.append({kind: (one["spans"], one["leaks"]) for kind, one in count.figures()["by_kind"].items()})
    return list(found)


def from_notes(name: str, notes: Sequence[Counts], generator: random.Random) -> Iterator[Population]:
    """There are fewer notes than a sample has patients, so the large releases repeat them."""
    yield Population(f"{name}: 100 of the {len(notes)} notes", [[note] for note in notes], drawn=100)
    yield Population(f"{name}: a note each", [[note] for note in notes] * (PATIENTS // len(notes)))
    dealt = [generator.choices(notes, k=several_notes(generator)) for _ in range(PATIENTS)]
    yield Population(f"{name}: several notes", dealt, cap=3)


def _miss(notes: Draft, kind: str | None = None) -> None:
    for counts in (counts for note in notes for key, counts in note.items() if kind in (None, key)):
        counts[1] = counts[0]


def _scattered(notes: Draft, generator: random.Random, chance: float = 0.01) -> None:
    for counts in (counts for note in notes for counts in note.values()):
        counts[1] = sum(generator.random() < chance for _ in range(counts[0]))


SHAPES: dict[str, Shape] = {
    "1% of identifiers, scattered": _scattered,
    "Every name of 5% of patients": lambda notes, luck: _miss(notes if luck.random() < 0.05 else [], "name"),
    "One note of 10% of patients": lambda notes, luck: _miss(notes[:1] if luck.random() < 0.1 else []),
    "Everything of 2% of patients": lambda notes, luck: _miss(notes if luck.random() < 0.02 else []),
    "One note, in long records only": lambda notes, luck: _miss(notes[:1] if len(notes) * luck.random() > 8 else []),
}


def _made(sizes: Sizes, shape: Shape, generator: random.Random) -> list[Patient]:
    patients: list[Patient] = []
    for _ in range(PATIENTS):
        notes = [
            {"name": [generator.randint(1, 7), 0], "date": [generator.randint(2, 20), 0]}
            | ({"phone": [1, 0]} if generator.random() < 0.1 else {})
            for _ in range(sizes(generator))
        ]
        shape(notes, generator)
        patients.append(list(notes))
    return patients


def simulated(generator: random.Random) -> Iterator[Population]:
    """With a note a patient, or with leaks that do not cluster."""
    scattered = "1% of identifiers, scattered"
    for name in (scattered, "Everything of 2% of patients"):
        yield Population(f"{name}; a note each", _made(one_note, SHAPES[name], generator))
    rare = _made(one_note, partial(_scattered, chance=0.0002), generator)
    yield Population("0.02% of identifiers, scattered; a note each", rare)
    yield Population(f"{scattered}; several notes", _made(several_notes, _scattered, generator), cap=3)
    yield Population(f"{scattered}; long records", _made(long_records, _scattered, generator), cap=5)


def clustered(generator: random.Random) -> Iterator[Population]:
    """Leaks that cluster in patients with many notes, under a cap."""
    for name, records, sizes, caps in (
        ("Everything of 2% of patients", "long records", long_records, (5, 20)),
        ("Every name of 5% of patients", "long records", long_records, (5,)),
        ("One note, in long records only", "long records", long_records, (5,)),
        ("One note of 10% of patients", "several notes", several_notes, (3,)),
        ("Everything of 2% of patients", "several notes", several_notes, (3, 10)),
    ):
        patients = _made(sizes, SHAPES[name], generator)
        yield from (Population(f"{name}; {records}", patients, cap) for cap in caps)
