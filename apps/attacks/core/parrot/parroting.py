"""The parrot (Carrell et al., JAMIA 2019): a tagger that learns from half of a release, and accuses what it misses."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from apps.attacks.core.parrot.instances import Instance, Target
from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import Scheme
from apps.stats.splits import grouped_folds
from apps.taggers.core import engines, training
from apps.taggers.core.findings import Findings
from apps.taggers.core.processes import run_tasks
from apps.taggers.core.protocol import Learner

# Marking notes is the attacker's own labour, and a tagger gains little from more.
MOST_MARKED_NOTES = 1000
_STEPS = 1000


class Look(NamedTuple):
    """What the parrot made of an instance. `suspicion` is how sure it was that some part is no identifier."""

    misses_part: bool
    misses_all: bool
    suspicion: float


@dataclass(frozen=True, slots=True)
class Parrot:
    """The attacker's engine. `seed` decides which patients fall in which half."""

    engine: str = "crf"
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0

    def checked_settings(self) -> dict[str, Any]:
        values = engines.check_settings(self.engine, self.settings)
        if not engines.learns(self.engine, values):
            raise ClinSynthError(f"a parrot learns from the release, and {self.engine} learns nothing as it is set")
        return values


def parrot_looks(
    targets: Sequence[Target],
    parrot: Parrot,
    *,
    language: str,
    scheme: Scheme,
    progress: Progress = unwatched,
    workers: int | None = None,
) -> list[list[Look]]:
    """A look at each instance of each note. Each half is attacked by a parrot of the other, so every leak is tried."""
    values = parrot.checked_settings()
    links = [[("patient", note.patient), ("text", note.text)][: 2 if note.instances else 1] for note in targets]
    halves = grouped_folds(links, 2, seed=parrot.seed)
    if len(halves) < 2 or not all(any(targets[at].instances for at in half) for half in halves):
        raise ClinSynthError(
            "the parrot learns from half of the patients and attacks the other half, and here one half would have no "
            "identifiers; it needs gold for more patients"
        )
    marked = [_marked(note) for note in targets]
    progress("Loading word lists")
    learn = engines.ENGINES[parrot.engine].module.learner(language, training.scheme_of(marked, scheme), values)
    tasks = [
        partial(_attack, learn, [marked[at] for at in _sampled(own, parrot.seed)], [targets[at] for at in other])
        for own, other in (halves[::-1], halves)
    ]
    members = values.get("members", [parrot.engine])
    in_turn = any(engines.ENGINES[name].uses_torch for name in members)

    def report(step: str, done: int = 0, total: int | None = None) -> None:
        progress("Training the parrot", done, total)

    looks: dict[int, list[Look]] = {}
    for half, own in zip(halves, run_tasks(tasks, "", report, workers, in_turn=in_turn), strict=True):
        looks |= dict(zip(half, own, strict=True))
    return [looks[at] for at in range(len(targets))]


def _marked(note: Target) -> Note:
    """The attacker marks leaks and surrogates alike, being unable to tell them apart."""
    return Note(note.id, note.text, note.patient, tuple(Span(one.start, one.end, one.label) for one in note.instances))


def _sampled(half: list[int], seed: int) -> list[int]:
    return sorted(random.Random(seed).sample(half, MOST_MARKED_NOTES)) if len(half) > MOST_MARKED_NOTES else half


def _attack(learn: Learner, marked: Sequence[Note], targets: Sequence[Target], progress: Progress) -> list[list[Look]]:
    def while_training(step: str, done: int = 0, total: int | None = None) -> None:
        progress(step, round(0.8 * _STEPS * min(done / total, 1)) if total else 0, _STEPS)

    tagger, looks = learn(marked, while_training), []
    for done, note in enumerate(targets):
        progress("Tagging", round(_STEPS * (0.8 + 0.2 * done / len(targets))), _STEPS)
        looks.append(looks_at(note, tagger.find(note.text)))
    return looks


def looks_at(note: Target, findings: Findings) -> list[Look]:
    tagged, chances = bytearray(len(note.text)), [0.0] * len(note.text)
    for doubt in findings.doubts:
        chances[doubt.start : doubt.end] = [doubt.score or 0.0] * (doubt.end - doubt.start)
    for span in findings.spans:
        tagged[span.start : span.end] = b"\1" * (span.end - span.start)

    def look(instance: Instance) -> Look:
        letters = [at for at in range(instance.start, instance.end) if note.text[at].isalnum()]
        missed = [at for at in letters if not tagged[at]]
        if not missed:
            return Look(False, False, 0.0)
        # Of two instances with a part that it surely missed, the one missed more wholly is the odder.
        least, mean = min(chances[at] for at in missed), sum(chances[at] for at in missed) / len(missed)
        return Look(True, len(missed) == len(letters), 1 - (least + mean) / 2)

    return [look(instance) for instance in note.instances]
