"""Running a project's taggers over its stored notes."""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import Length

from apps.base.core.progress import Progress
from apps.corpora.core import notes as core
from apps.corpora.core.kinds import Kind
from apps.corpora.core.people import PatientRecord
from apps.corpora.models import Note
from apps.corpora.people import patient_records, staff_records
from apps.corpora.reading import PATIENTS_AT_ONCE, by_patient
from apps.corpora.schemes import scheme_of
from apps.projects.models import Project
from apps.taggers.core import engines, store
from apps.taggers.core.pool import Patient, PatientTagger, tag_on_workers
from apps.taggers.core.processes import available_cores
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


def tag_notes(
    tagger: engines.Tagger,
    notes: QuerySet[Note],
    *,
    progress: Progress,
    max_leak_rate: float | None = None,
    budget_kinds: Collection[Kind] | None = None,
) -> Iterator[list[TaggedPatient]]:
    """Batches of whole patients, each small enough to store in one transaction. The notes are of one project."""
    project = Project.objects.filter(id__in=notes.values("corpus__project")).first()
    if project is None:
        return
    kinds = None if budget_kinds is None else frozenset(budget_kinds)
    tag = PatientTagger(tagger, staff_records(project), max_leak_rate, kinds)
    waiting: deque[TaggedPatient] = deque()

    def read() -> Iterator[Patient]:
        for patients in by_patient(notes):
            records = patient_records(rows[0].patient_id for rows in patients)
            for rows in patients:
                waiting.append(TaggedPatient(rows, [row.as_core() for row in rows], records.get(rows[0].patient_id)))
                yield waiting[-1].notes, waiting[-1].known

    done, total, workers = 0, notes.count(), _workers(tagger, notes)
    progress("Tagging notes", done, total)
    batch = []
    for found in tag_on_workers(tag, read(), workers) if workers > 1 else map(tag, read()):
        one = waiting.popleft()
        batch.append(replace(one, notes=[replace(n, spans=spans) for n, spans in zip(one.notes, found, strict=True)]))
        done += len(found)
        progress("Tagging notes", done, total)
        if len(batch) == PATIENTS_AT_ONCE:
            yield batch
            batch = []
    if batch:
        yield batch


def _workers(tagger: engines.Tagger, notes: QuerySet[Note]) -> int:
    if _uses_torch(tagger):  # It takes every core, or the GPU, by itself, and copies of its model might not fit.
        return 1
    characters = notes.aggregate(all=Sum(Length("text")))["all"] or 0
    return int(min(available_cores(), characters // CHARACTERS_FOR_A_WORKER))


def _uses_torch(tagger: engines.Tagger) -> bool:
    return engines.ENGINES[tagger.engine].uses_torch or any(map(_uses_torch, getattr(tagger, "members", ())))


def patients_seen_in_training(tagger: Tagger | None, notes: QuerySet[Note]) -> int:
    return patients_among(tagger.training_notes(), notes) if tagger else 0


def patients_among(trained: QuerySet[Note], notes: QuerySet[Note]) -> int:
    """How many patients of `notes` are met in `trained`, by their id or by a text."""
    seen = notes.filter(Q(patient__in=trained.values("patient")) | Q(digest__in=trained.values("digest")))
    return seen.values("patient").distinct().count()
