"""Running a project's taggers over its stored notes."""

from collections import deque
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Avg, Q, QuerySet
from django.db.models.functions import Length

from apps.base.core.progress import Progress
from apps.corpora.consent import willing
from apps.corpora.core import notes as core
from apps.corpora.core.kinds import Kind
from apps.corpora.core.people import PatientRecord
from apps.corpora.models import Note
from apps.corpora.people import patient_records, staff_records
from apps.corpora.reading import PATIENTS_AT_ONCE, by_patient
from apps.corpora.schemes import scheme_of
from apps.ml.devices import choose_device, tagging_precision
from apps.projects.models import Project
from apps.taggers.core import engines, store
from apps.taggers.core.pool import Patient, PatientTagger, TaggerPool
from apps.taggers.core.processes import available_cores
from apps.taggers.core.site_rules import SiteRules
from apps.taggers.known import known_people
from apps.taggers.models import RuleSet, Tagger
from apps.taggers.rule_sets import rule_set_of

# A worker takes some seconds to start and to load its word lists, which less text than this would not repay.
CHARACTERS_FOR_A_WORKER = 3_000_000


@dataclass(frozen=True, slots=True)
class TaggedPatient:
    rows: list[Note]
    notes: list[core.Note]  # One for each row, with the tagger's spans.
    known: PatientRecord | None = None


def inputs_of(project: Project, tagger: Tagger | None) -> list[Tagger | RuleSet]:
    """What a result's provenance should list. Ask before loading, so that a change in between leaves it stale."""
    return [tagger or rule_set_of(project)]


def chosen_tagger(arguments: dict[str, Any]) -> Tagger | None:
    """The one that a job names. None stands for the rules."""
    return Tagger.objects.get(id=arguments["tagger"]) if arguments["tagger"] else None


def load_tagger(
    project: Project, tagger: Tagger | None, *, every_age: bool = False, bare_years: bool = False
) -> engines.Tagger:
    """`every_age` and `bare_years` are for the rules, alone or in an ensemble, under a policy that changes those."""
    if tagger:
        stored = store.load(tagger.folder)
        engines.adjust_rules(stored, every_age=every_age, bare_years=bare_years)
        return stored
    site = rule_set_of(project).rules
    return engines.rule_tagger(
        project.language, scheme_of(project), site=site, every_age=every_age, bare_years=bare_years
    )


def tagging_basis(project: Project, tagger: Tagger | None, engine: engines.Tagger | None) -> list[Any]:
    """All that two workers must have in common to find the same spans."""
    basis: list[Any] = [known_people(project), tagger and tagger.fingerprint]
    if engine:
        basis += [engine.version, engine.scheme.kinds, getattr(engine, "site", SiteRules()).fingerprint]
    if engine and uses_torch(engine):
        basis += [(device := choose_device()).type, tagging_precision(device)]
    return basis


class NoteTagger:
    """Tags a project's stored notes. After `spread` it may do so on several cores, and must be closed."""

    def __init__(
        self,
        project: Project,
        engine: engines.Tagger,
        max_leak_rate: float | None = None,
        budget_kinds: Collection[Kind] | None = None,
    ) -> None:
        kinds = None if budget_kinds is None else frozenset(budget_kinds)
        self._tag = PatientTagger(engine, staff_records(project), max_leak_rate, kinds)
        self._pool: TaggerPool | None = None
        self._crew = 0

    def spread(self, sample: QuerySet[Note], count: int, crew: int = 1) -> None:
        """Take the cores that `count` notes like these repay, of those that `crew` workers on this machine share."""
        if crew == self._crew or uses_torch(self._tag.tagger):
            return
        if (length := sample.aggregate(mean=Avg(Length("text")))["mean"]) is None:
            return
        self.close()
        self._crew, cores = crew, int(min(available_cores(), length * count / CHARACTERS_FOR_A_WORKER) // crew)
        self._pool = TaggerPool(self._tag, cores) if cores > 1 else None

    def __call__(self, notes: QuerySet[Note], progress: Progress) -> Iterator[list[TaggedPatient]]:
        """Batches of whole patients, each small enough to store in one transaction, less those who have opted out."""
        notes = willing(notes)
        waiting: deque[TaggedPatient] = deque()

        def read() -> Iterator[Patient]:
            for patients in by_patient(notes):
                records = patient_records(rows[0].patient_id for rows in patients)
                for rows in patients:
                    own, known = [row.as_core() for row in rows], records.get(rows[0].patient_id)
                    waiting.append(TaggedPatient(rows, own, known))
                    yield own, known

        done, total = 0, notes.count()
        progress("Tagging notes", done, total)
        batch = []
        for found in self._pool.map(read()) if self._pool else map(self._tag, read()):
            one = waiting.popleft()
            batch.append(replace(one, notes=[replace(n, spans=own) for n, own in zip(one.notes, found, strict=True)]))
            done += len(found)
            progress("Tagging notes", done, total)
            if len(batch) == PATIENTS_AT_ONCE:
                yield batch
                batch = []
        if batch:
            yield batch

    def close(self) -> None:
        if self._pool:
            self._pool.close()
        self._pool, self._crew = None, 0


def tag_notes(
    tagger: engines.Tagger,
    notes: QuerySet[Note],
    *,
    progress: Progress,
    max_leak_rate: float | None = None,
    budget_kinds: Collection[Kind] | None = None,
) -> Iterator[list[TaggedPatient]]:
    """All at once, on this machine. The notes are of one project."""
    if project := Project.objects.filter(id__in=notes.values("corpus__project")).first():
        with closing(NoteTagger(project, tagger, max_leak_rate, budget_kinds)) as tag:
            tag.spread(notes, notes.count())
            yield from tag(notes, progress)


def uses_torch(tagger: engines.Tagger) -> bool:
    """Then it takes every core, or the GPU, by itself, and copies of its model might not fit."""
    return engines.ENGINES[tagger.engine].uses_torch or any(map(uses_torch, getattr(tagger, "members", ())))


def patients_seen_in_training(tagger: Tagger | None, notes: QuerySet[Note]) -> int:
    return patients_among(tagger.training_notes(), notes) if tagger else 0


def patients_among(trained: QuerySet[Note], notes: QuerySet[Note]) -> int:
    """How many patients of `notes` are met in `trained`, by their id or by a text."""
    seen = notes.filter(Q(patient__in=trained.values("patient")) | Q(digest__in=trained.values("digest")))
    return seen.values("patient").distinct().count()
