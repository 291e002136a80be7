"""What a row was made from, in any app."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import models

from apps.corpora.models import Corpus, Note, Provenance


def lineage(row: models.Model) -> Iterator[models.Model]:
    """The row, and all that it leads to by foreign keys, by its provenance, or by the sources of its notes."""
    seen: set[tuple[str, Any]] = set()
    waiting = [row]
    while waiting:
        one = waiting.pop()
        if (key := (one._meta.label, one.pk)) not in seen:
            seen.add(key)
            yield one
            waiting += _parents(one)


def _parents(row: models.Model) -> list[models.Model]:
    found = [getattr(row, field.name) for field in row._meta.concrete_fields if isinstance(field, models.ForeignKey)]
    if isinstance(row, Provenance):
        found += [apps.get_model(one["model"])._base_manager.filter(pk=one["id"]).first() for one in row.inputs]
    if isinstance(row, Corpus) and row.origin == Corpus.Origin.RELEASED:
        found += Corpus.with_drafts.filter(id__in=Note.with_drafts.filter(corpus=row).values("source__corpus")[:1])
    return [one for one in found if one is not None]
