"""One sample by itself, for its page and the API."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from apps.corpora.access import record_listing
from apps.corpora.core.notes import Span
from apps.corpora.models import Note
from apps.oversight.core.audit_bounds import Figures, figures_of
from apps.oversight.models import AuditSample, SampledNote
from apps.oversight.samples.bearing import patients_in, unread_share
from apps.projects.access import Access


@dataclass(frozen=True, slots=True)
class LeakingNote:
    note: Note
    released: UUID
    leaks: list[Span]


def own_figures(sample: AuditSample) -> Figures | None:
    if sample.finished_at is None:
        return None
    notes = list(sample.notes.defer("spans", "leaks"))
    figures = figures_of(patients_in(notes), sample.frame, sample.cap, sample.confidence)
    return figures.with_unread(unread_share(notes, sample.release))


def shown(access: Access, sample: AuditSample, rows: Sequence[SampledNote]) -> list[LeakingNote]:
    """The trail records that these notes were listed."""
    notes = [row.note for row in rows]
    record_listing(access, sample.release.source, notes)
    released = Note.with_drafts.filter(corpus=sample.release.corpus_id, source__in=notes)
    ids = dict(released.values_list("source", "uid"))
    return [LeakingNote(row.note, ids[row.note_id], row.leak_spans) for row in rows]
