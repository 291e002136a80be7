"""Tagging on every core from a process that has threads and a database connection, and so must not fork."""

import multiprocessing
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass

from apps.base.core.errors import ClinSynthError
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.taggers.core.pipeline import tag_patient
from apps.taggers.core.processes import WORKER_DIED, follow_parent
from apps.taggers.core.protocol import Tagger

Patient = tuple[list[Note], PatientRecord | None]
Tagged = list[tuple[Span, ...]]  # For each of a patient's notes.

_CHARACTERS_AT_ONCE = 25_000
_own: "PatientTagger"


@dataclass(frozen=True, slots=True)
class PatientTagger:
    tagger: Tagger
    staff: Sequence[StaffRecord]
    max_leak_rate: float | None
    budget_kinds: frozenset[Kind] | None

    def __call__(self, patient: Patient) -> Tagged:
        notes, known = patient
        tagged = tag_patient(
            self.tagger,
            notes,
            max_leak_rate=self.max_leak_rate,
            known=known,
            staff=self.staff,
            budget_kinds=self.budget_kinds,
        )
        return [note.spans or () for note in tagged]


class TaggerPool:
    """Its processes stay, with what they have loaded, until it is closed."""

    def __init__(self, tag: PatientTagger, size: int) -> None:
        context = multiprocessing.get_context("spawn")
        self._size, self._pool = size, ProcessPoolExecutor(size, context, initializer=_start, initargs=(tag,))

    def map(self, patients: Iterable[Patient]) -> Iterator[Tagged]:
        """Each patient's spans, in order. Only a few patients are read ahead."""
        pending: deque[Future[list[Tagged]]] = deque()
        try:
            for some in _portions(patients):
                pending.append(self._pool.submit(_tag, some))
                if len(pending) > 2 * self._size:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        except BrokenProcessPool:
            raise ClinSynthError(WORKER_DIED) from None

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _portions(patients: Iterable[Patient]) -> Iterator[list[Patient]]:
    some: list[Patient] = []
    size = 0
    for patient in patients:
        some.append(patient)
        size += sum(len(note.text) + 100 for note in patient[0])  # An empty note is some work too.
        if size >= _CHARACTERS_AT_ONCE:
            yield some
            some, size = [], 0
    if some:
        yield some


def _start(tag: PatientTagger) -> None:
    global _own
    _own = tag
    follow_parent()


def _tag(patients: list[Patient]) -> list[Tagged]:
    return [_own(patient) for patient in patients]
