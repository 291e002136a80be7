"""What a row was made from, in any app."""

from collections.abc import Iterable
from typing import Any

from django.apps import apps
from django.db import models
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.lookups import IsNull

from apps.corpora.models import Corpus, Entry, Note, Provenance

_Key = tuple[type[models.Model], Any]


def lineage(row: models.Model) -> list[models.Model]:
    """The row, and all that it leads to by foreign keys, by its provenance, or by the sources of its notes."""
    return lineages([row])[row]


def lineages(rows: Iterable[models.Model]) -> dict[models.Model, list[models.Model]]:
    """Each row's. It makes a query for each kind of row at each remove, however many the rows are."""
    given = list(rows)
    loaded: dict[_Key, models.Model] = {}
    parents: dict[_Key, list[_Key]] = {}
    level = given
    while level:
        loaded |= {_key(one): one for one in level}
        parents |= _parents(level)
        level = _load({key for one in level for key in parents[_key(one)]} - loaded.keys())

    def reached(row: models.Model) -> list[models.Model]:
        keys = [_key(row)]
        for key in keys:
            keys += [one for one in dict.fromkeys(parents[key]) if one in loaded and one not in keys]
        return [loaded[key] for key in keys]

    return {row: reached(row) for row in given}


def _key(row: models.Model) -> _Key:
    return type(row), row.pk


def _parents(rows: list[models.Model]) -> dict[_Key, list[_Key]]:
    released = [one.pk for one in rows if isinstance(one, Corpus) and one.origin == Corpus.Origin.RELEASED]
    source = Note.with_drafts.filter(corpus=OuterRef("pk")).order_by("pk").values("source")[:1]
    firsts = Corpus.with_drafts.filter(pk__in=released).annotate(first=Subquery(source))
    originals = dict(firsts.values_list("pk", "first"))
    corpora = dict(Note.with_drafts.filter(pk__in=originals.values()).values_list("pk", "corpus"))

    def of(row: models.Model) -> list[_Key]:
        fields = (one for one in row._meta.concrete_fields if isinstance(one, models.ForeignKey))
        found: list[tuple[Any, Any]] = [(one.related_model, getattr(row, one.attname)) for one in fields]
        if isinstance(row, Provenance):
            found += [(apps.get_model(one["model"]), one["id"]) for one in row.inputs]
        if isinstance(row, Corpus) and row.pk in originals:
            found.append((Corpus, corpora.get(originals[row.pk])))
        return [(model, model._meta.pk.to_python(pk)) for model, pk in found if pk is not None]

    return {_key(one): of(one) for one in rows}


def _load(keys: set[_Key]) -> list[models.Model]:
    """An input that has been deleted is left out."""
    return [
        row
        for model in {model for model, _ in keys}
        for row in model._base_manager.filter(pk__in=[pk for own, pk in keys if own is model])
    ]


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
