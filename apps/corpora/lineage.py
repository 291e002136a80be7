"""What a row was made from, in any app."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import models
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.lookups import IsNull

from apps.corpora.models import Corpus, Entry, Note, Provenance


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
        found += Corpus.with_drafts.filter(id__in=source_of(row))
    return [one for one in found if one is not None]


def source_of(released: Corpus) -> QuerySet[Any]:
    """The id of the corpus that its notes were made from."""
    first = Note.with_drafts.filter(corpus=released).order_by("pk").values("pk")[:1]
    sources: QuerySet[Any] = Note.with_drafts.filter(pk__in=first).values_list("source__corpus", flat=True)
    return sources


def saw_a_source_of(released: Any) -> IsNull:
    """For a query of layers: whether one has an entry for the original of any note in this released corpus.

    No join, and the order of an index, so that the database goes through the layer's entries and stops at the first.
    """
    derived = Note.with_drafts.filter(source=OuterRef("note"), corpus=released).values("pk")[:1]
    entries = Entry.objects.filter(IsNull(Subquery(derived), False), layer=OuterRef("pk"))
    return IsNull(Subquery(entries.order_by("labels", "note").values("pk")[:1]), False)
