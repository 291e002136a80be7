"""Who sees a sample's leaks, and what its annotators stay blind to."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from apps.annotation.access import audits_ahead
from apps.corpora.access import blind_to
from apps.corpora.models import Corpus, Note
from apps.oversight.models import AuditSample, SampledNote
from apps.oversight.samples.scoring import close_if_done, samples_of
from apps.projects.access import OVERSEERS, Access


def samples_for(access: Access) -> QuerySet[AuditSample]:
    access.require(OVERSEERS)
    return samples_of(access.project)


def sample_for(access: Access, sample_id: UUID) -> AuditSample:
    sample = get_object_or_404(samples_for(access), id=sample_id)
    close_if_done(sample)
    return sample


def leaking_notes(access: Access, sample: AuditSample) -> QuerySet[SampledNote]:
    """None before the sample is finished: nobody is to steer its annotators, or give up, by how it is going."""
    rows = sample.notes.filter(has_leak=True, note__erased_at=None).exclude(blind_to(access, "note"))
    return rows.select_related("note").defer("note__folded", "spans") if sample.finished_at else rows.none()


def blind_notes(access: Access) -> QuerySet[Any]:
    """All notes of the patients whom a person has yet to audit: spans on one give away the names in the others."""
    patients = audits_ahead(access).values("item__note__patient")
    notes: QuerySet[Any] = Note.with_drafts.filter(patient__in=patients, source=None)
    return notes.values("pk")


def is_auditing(access: Access, released: Corpus) -> bool:
    return released.notes.filter(source__in=blind_notes(access)).exists()
