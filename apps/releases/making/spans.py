"""Where a plan's spans come from: a tagger, a layer, or the version that it corrects."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from apps.base.core.progress import Progress
from apps.corpora.core.schemes import Scheme
from apps.corpora.models import Note
from apps.corpora.reading import by_patient, spans_in
from apps.corpora.schemes import scheme_of
from apps.releases.core.failures import sifted
from apps.releases.making.selection import Member
from apps.releases.models import Plan
from apps.taggers.core.engines import Tagger
from apps.taggers.tagging import NoteTagger, TaggedPatient, load_tagger

Failure = tuple[int, str]  # A note's primary key, and the cause.


class Spans:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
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

    @cached_property
    def _tagger(self) -> NoteTagger | None:
        plan, engine = self._plan, self.engine
        return NoteTagger(plan.project, engine, plan.max_leak_rate, plan.rules.replaced_kinds) if engine else None

    def spread(self, sample: Sequence[Member], count: int, crew: int) -> None:
        """As `NoteTagger.spread`."""
        if self._tagger:
            self._tagger.spread(Note.objects.filter(id__in=_ids(sample)), count, crew)

    def close(self) -> None:
        if self._tagger:
            self._tagger.close()

    def batches(self, members: Sequence[Member], progress: Progress) -> Iterator[list[TaggedPatient]]:
        """Whole patients with their spans. Those with a note that cannot be tagged are in `failures` instead."""
        ids = _ids(members)
        return self._tagged(self._tagger, ids, progress) if self._tagger else self._stored(ids, progress)

    def _stored(self, ids: list[int], progress: Progress) -> Iterator[list[TaggedPatient]]:
        done = 0
        for patients in by_patient(Note.objects.filter(id__in=ids)):
            progress("Replacing identifiers", done, len(ids))
            rows = [row for own in patients for row in own]
            done += len(rows)
            if self._plan.corrects:
                keys = self._plan.corrects.answer_keys().filter(note__source__in=rows)
                spans = {key.original.id: key.spans for key in keys}
            else:
                spans = spans_in(self._plan.layer, rows)
            yield [TaggedPatient(own, [row.as_core(spans.get(row.id)) for row in own]) for own in patients]

    def _tagged(self, tagger: NoteTagger, ids: list[int], progress: Progress) -> Iterator[list[TaggedPatient]]:
        def tag(some: Sequence[int]) -> Iterator[list[TaggedPatient]]:
            return tagger(Note.objects.filter(id__in=some), progress)

        waiting, batches = set(ids), tag(ids)
        while waiting:
            try:
                batch = next(batches)
            except Exception:
                tagger.close()
                break  # Patient by patient, the error comes again and shows which notes are to blame.
            waiting -= {row.id for patient in batch for row in patient.rows}
            yield batch
        for patients in by_patient(Note.objects.filter(id__in=waiting)):
            for rows in patients:
                tagged, failed = sifted([row.id for row in rows], lambda some: next(tag(some), []), "tagging it")
                self.failures += failed
                yield tagged or []


def _ids(members: Sequence[Member]) -> list[int]:
    return [note for member in members for note in member.notes]
