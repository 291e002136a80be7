"""Which corpora, layers and spans a person may reach, and the record that they read them."""

from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import Q, QuerySet

from apps.audit.actions import Action
from apps.corpora.models import Corpus, Entry, Layer, Note, Protection
from apps.projects.access import OVERSEERS, Access

NOTE_READ = Action("note.read", "Read a note")
NOTES_LISTED = Action("note.list", "Saw notes in a list")

Blinder = Callable[[Access], QuerySet[Any]]

_BLINDERS: list[Blinder] = []


def blinder(notes: Blinder) -> Blinder:
    """Register a query for the primary keys of notes whose spans a person must not see, whatever their other roles."""
    _BLINDERS.append(notes)
    return notes


def blind_to(access: Access, field: str = "pk") -> Q:
    """Matches the rows whose `field` is a note on which this person is to stay blind."""
    condition = Q(**{f"{field}__in": []})
    for notes in _BLINDERS:
        condition |= Q(**{f"{field}__in": notes(access)})
    return condition


def is_blind(access: Access, notes: QuerySet[Note]) -> bool:
    return notes.filter(blind_to(access)).exists()


def corpora_for(access: Access) -> QuerySet[Corpus]:
    access.require(OVERSEERS)
    return access.project.corpora.all()


def layers_for(access: Access) -> QuerySet[Layer]:
    return Layer.objects.filter(corpus__in=corpora_for(access)).select_related("corpus")


def reference_layers_for(access: Access) -> QuerySet[Layer]:
    """The layers that can stand as the truth, to train on or to score against."""
    layers = layers_for(access).exclude(corpus__protection=Protection.SEALED)
    return layers.filter(origin__in=[Layer.Origin.IMPORTED, Layer.Origin.GOLD], note_count__gt=0)


def entries_for(access: Access, layer: Layer) -> QuerySet[Entry]:
    return layer.entries.exclude(blind_to(access, "note"))


def record_reading(access: Access, note: Note) -> None:
    NOTE_READ.record(actor=access.user, project=access.project, target=note.uid)


def record_listing(access: Access, corpus: Corpus, notes: Iterable[Note], *, searched: bool = False) -> None:
    ids = [note.uid for note in notes]
    if ids or searched:
        NOTES_LISTED.record(actor=access.user, project=access.project, target=corpus, notes=ids, searched=searched)
