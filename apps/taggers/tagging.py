"""Running a project's taggers over its stored notes."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from apps.base.core.progress import Progress
from apps.corpora.core import notes as core
from apps.corpora.models import Note
from apps.corpora.reading import by_patient
from apps.corpora.schemes import scheme_of
from apps.projects.models import Project
from apps.taggers.core import engines, pipeline, store
from apps.taggers.models import Tagger


@dataclass(frozen=True, slots=True)
class TaggedPatient:
    rows: list[Note]
    notes: list[core.Note]  # One for each row, with the tagger's spans.


def load_tagger(project: Project, tagger: Tagger | None) -> engines.Tagger:
    return store.load(tagger.folder) if tagger else engines.rule_tagger(project.language, scheme_of(project))


def tag_notes(
    tagger: engines.Tagger, notes: QuerySet[Note], *, progress: Progress, max_leak_rate: float | None = None
) -> Iterator[list[TaggedPatient]]:
    """Batches of whole patients, each small enough to store in one transaction."""
    done, total = 0, notes.count()
    for patients in by_patient(notes):
        batch = []
        for rows in patients:
            progress("Tagging notes", done, total)
            tagged = pipeline.tag_patient(tagger, [row.as_core() for row in rows], max_leak_rate=max_leak_rate)
            batch.append(TaggedPatient(rows, tagged))
            done += len(rows)
        yield batch


def patients_seen_in_training(tagger: Tagger | None, notes: QuerySet[Note]) -> int:
    """How many of these notes' patients the tagger has met: by their id, or by a text that it was trained on."""
    if tagger is None:
        return 0
    trained = tagger.training_notes()
    seen = notes.filter(Q(patient__in=trained.values("patient")) | Q(digest__in=trained.values("digest")))
    return seen.values("patient").distinct().count()
