"""Where a plan's spans come from: a tagger, a layer, or the version that it corrects."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.schemes import Scheme
from apps.corpora.models import Note
from apps.corpora.reading import by_patient, spans_in
from apps.corpora.schemes import scheme_of
from apps.releases.core.failures import sifted
from apps.releases.making.selection import Member
from apps.releases.models import Plan
from apps.taggers.core.engines import Tagger
from apps.taggers.tagging import TaggedPatient, load_tagger, tag_notes

Failure = tuple[int, str]  # A note's primary key, and the cause.

_NOTES_A_QUERY = 10_000


class Spans:
    def __init__(self, plan: Plan, progress: Progress = unwatched) -> None:
        self._plan, self._progress = plan, progress
        self._done = self._total = 0
        self.failures: list[Failure] = []

    @cached_property
    def engine(self) -> Tagger | None:
        plan = self._plan
        if plan.layer or plan.corrects:
            return None
        every_age, bare_years = plan.rules.changes_every_age, plan.rules.changes_bare_years
        return load_tagger(plan.project, plan.tagger, every_age=every_age, bare_years=bare_years)

    @cached_property
    def scheme(self) -> Scheme:
        """A series keeps its labels' kinds, even if the project's scheme is edited."""
        own = scheme_of(self._plan.project).kinds
        earlier = self._plan.earlier.scheme.kinds if self._plan.earlier else {}
        return Scheme("project", {**own, **(self.engine.scheme.kinds if self.engine else {}), **own, **earlier})

    def described(self) -> dict[str, Any]:
        return {"engine": self.engine.engine, "engine_version": self.engine.version} if self.engine else {}

    def batches(self, members: Sequence[Member]) -> Iterator[list[TaggedPatient]]:
        """Whole patients with their spans. Those with a note that cannot be tagged are in `failures` instead."""
        ids: list[int] = []
        self._total = sum(len(member.notes) for member in members)
        for number, member in enumerate(members, 1):
            ids += member.notes
            if len(ids) >= _NOTES_A_QUERY or number == len(members):
                yield from self._tagged(ids) if self.engine else self._stored(ids)
                self._done, ids = self._done + len(ids), []

    def _stored(self, ids: list[int]) -> Iterator[list[TaggedPatient]]:
        done = 0
        for patients in by_patient(Note.objects.filter(id__in=ids)):
            self._report("Replacing identifiers", done)
            rows = [row for own in patients for row in own]
            done += len(rows)
            if self._plan.corrects:
                keys = self._plan.corrects.answer_keys().filter(note__source__in=rows)
                spans = {key.original.id: key.spans for key in keys}
            else:
                spans = spans_in(self._plan.layer, rows)
            yield [TaggedPatient(own, [row.as_core(spans.get(row.id)) for row in own]) for own in patients]

    def _tagged(self, ids: list[int]) -> Iterator[list[TaggedPatient]]:
        waiting, batches = set(ids), self._tag(ids)
        while waiting:
            try:
                batch = next(batches)
            except Exception:
                break  # Patient by patient, the error comes again and shows which notes are to blame.
            waiting -= {row.id for patient in batch for row in patient.rows}
            yield batch
        for patients in by_patient(Note.objects.filter(id__in=waiting)):
            for rows in patients:
                tagged, failed = sifted([row.id for row in rows], lambda some: next(self._tag(some)), "tagging it")
                self.failures += failed
                yield tagged or []

    def _tag(self, ids: Sequence[int]) -> Iterator[list[TaggedPatient]]:
        assert self.engine is not None
        return tag_notes(
            self.engine,
            Note.objects.filter(id__in=ids),
            progress=self._report,
            max_leak_rate=self._plan.max_leak_rate,
            budget_kinds=self._plan.rules.replaced_kinds,
        )

    def _report(self, step: str, done: int = 0, total: int | None = None) -> None:
        self._progress(step, self._done + done, self._total)
