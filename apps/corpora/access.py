"""Which corpora, layers and spans a person may reach, and the record that they read them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from apps.audit.actions import Action
from apps.base.queries import among
from apps.base.remembering import once_a_page
from apps.corpora.models import Corpus, Entry, Layer, Note, Protection
from apps.projects.access import OVERSEERS, Access

NOTE_READ = Action("note.read", "Read a note")
NOTES_LISTED = Action("note.list", "Saw notes in a list")

Blinder = Callable[[Access], QuerySet[Any]]


@dataclass(frozen=True, slots=True)
class Sight:
    """Notes that someone is about to be shown, alone or in a list, with a layer's spans or none."""

    access: Access
    notes: Sequence[Note]
    layer: Layer | None
    is_list: bool


Watcher = Callable[[Sight], None]

_BLINDERS: list[Blinder] = []
_WATCHERS: list[Watcher] = []


def blinder(notes: Blinder) -> Blinder:
    """Register a `values` query for the primary keys of notes whose spans a person must not see, in any role."""
    _BLINDERS.append(notes)
    return notes


def blind_to(access: Access, field: str = "pk") -> Q:
    """Matches the rows whose `field` is a note on which this person is to stay blind."""
    # Listed first: as a subquery, it would be planned anew in each query, and hide from the planner how few they are.
    notes = _blind_notes(access)
    return Q(**{f"{field}__in": among(notes) if notes else []})


@once_a_page
def _blind_notes(access: Access) -> list[int]:
    queries = [query.order_by() for notes in _BLINDERS if not (query := notes(access)).query.is_empty()]
    return [pk for row in queries[0].union(*queries[1:]) for pk in row.values()] if queries else []


def is_blind(access: Access, notes: QuerySet[Note]) -> bool:
    return notes.filter(blind_to(access)).exists()


def corpora_for(access: Access) -> QuerySet[Corpus]:
    access.require(OVERSEERS)
    return access.project.corpora.all()


def originals_for(access: Access) -> QuerySet[Corpus]:
    return corpora_for(access).filter(origin=Corpus.Origin.IMPORTED)


def layers_for(access: Access) -> QuerySet[Layer]:
    return Layer.objects.filter(corpus__in=corpora_for(access)).select_related("corpus")


def reference_layers_for(access: Access) -> QuerySet[Layer]:
    """The layers that can stand as the truth, to train on or to score against."""
    layers = layers_for(access).exclude(corpus__protection=Protection.SEALED)
    return layers.filter(origin__in=[Layer.Origin.IMPORTED, Layer.Origin.GOLD], note_count__gt=0)


def notes_for(access: Access, corpus: Corpus) -> QuerySet[Note]:
    """A released note, beside its original, shows what a tagger found. So it is hidden as the original's spans are."""
    is_released = corpus.origin == Corpus.Origin.RELEASED
    return corpus.notes.exclude(blind_to(access, "source")) if is_released else corpus.notes.all()


def entries_for(access: Access, layer: Layer) -> QuerySet[Entry]:
    return layer.entries.exclude(blind_to(access, "note"))


def watcher(watch: Watcher) -> Watcher:
    """Register a check on each sight of notes, before it is recorded. It raises to refuse it."""
    _WATCHERS.append(watch)
    return watch


def record_reading(access: Access, note: Note, layer: Layer | None = None) -> None:
    for watch in _WATCHERS:
        watch(Sight(access, [note], layer, is_list=False))
    NOTE_READ.record(actor=access.user, project=access.project, target=note.uid)


def record_listing(
    access: Access, corpus: Corpus, notes: Iterable[Note], *, searched: bool = False, layer: Layer | None = None
) -> None:
    record_listings(access, {corpus.id: list(notes)}, searched=searched, layer=layer)


def record_listings(
    access: Access, by_corpus: Mapping[UUID, Sequence[Note]], *, searched: bool = False, layer: Layer | None = None
) -> None:
    """One list with notes of several corpora, each of which gets its own entry."""
    shown = [note for notes in by_corpus.values() for note in notes]
    for watch in _WATCHERS if shown else ():
        watch(Sight(access, shown, layer, is_list=True))
    events = [
        (corpus, {"notes": [note.uid for note in notes], "searched": searched})
        for corpus, notes in by_corpus.items()
        if notes or searched
    ]
    NOTES_LISTED.record_each(events, actor=access.user, project=access.project)
