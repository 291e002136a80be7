"""Filtering a corpus's notes.

The database decides what matches, by `find_notes`. `Found` only spares it the notes that cannot, and asks it about no
more of the others than a page needs.
"""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.base.queries import among, distinct_values
from apps.corpora.access import blind_to, entries_for, notes_for
from apps.corpora.consent import withheld
from apps.corpora.core import sieve
from apps.corpora.core.folding import fold
from apps.corpora.indexing import Ids, Index, ids_of
from apps.corpora.metadata import HasMeta
from apps.corpora.models import Corpus, Entry, Layer, Note
from apps.projects.access import Access

SHOW = {
    "": "All notes",
    "with": "Notes with spans",
    "without": "Notes with no spans",
    "unseen": "Notes that the layer never saw",
}

# Where more notes than this may match, matches lie close together, and to list them all costs more than it saves.
MOST_LISTED = 30_000
_FIRST_CHECKED = 50
_CHECKED_TO_COUNT = 1500  # Once a page is full, no more candidates than this are read for the sake of its heading.


@dataclass(frozen=True, slots=True)
class Filter:
    query: str = ""
    identifier: str = ""  # Of a note or of a patient.
    label: str = ""
    show: str = ""
    field: str = ""
    value: str = ""


def find_notes(access: Access, corpus: Corpus, layer: Layer | None, wanted: Filter) -> QuerySet[Note]:
    notes = notes_for(access, corpus).order_by(corpus.note_order).defer("folded")
    if wanted.query:
        notes = notes.filter(folded__contains=fold(wanted.query))
    if wanted.identifier:
        notes = notes.filter(_called(wanted.identifier))
    if wanted.field:
        notes = notes.filter(HasMeta(wanted.field, wanted.value))
    if layer is not None:
        entries = entries_for(access, layer).filter(note=OuterRef("pk"))
        if wanted.label:
            notes = notes.filter(Exists(entries.filter(labels__contains=f"\n{wanted.label}\n")))
        shown = {
            "with": Exists(entries.exclude(labels="")),
            "without": Exists(entries.filter(labels="")),
            "unseen": ~Exists(entries),
        }
        if wanted.show:
            notes = notes.filter(shown[wanted.show])
    return notes


def _called(identifier: str) -> Q:
    return Q(external_id=identifier) | Q(patient_ref=identifier)


def may_hold(corpus: Corpus, text: str) -> Ids:
    """The primary keys of all of the corpus's notes that have this text, and of a few that do not."""
    index = Index(corpus)
    covered = index.covered[index.having(fold(text))]
    return np.concatenate([covered, index.uncovered()])


class Found:
    """The notes of `find_notes`, in the same order, for a paginator."""

    def __init__(self, access: Access, corpus: Corpus, layer: Layer | None, wanted: Filter) -> None:
        self._access, self._corpus, self._layer, self._wanted = access, corpus, layer, wanted
        self._index = Index(corpus)
        self._matches: list[int] = []
        self._checked = 0

    @cached_property
    def _notes(self) -> QuerySet[Note]:
        return find_notes(self._access, self._corpus, self._layer, self._wanted).order_by()

    @cached_property
    def _order(self) -> Ids:
        return np.concatenate([self._index.covered, self._index.uncovered()])

    @cached_property
    def _places(self) -> Ids:
        """Where in `_order` the candidates are. With no filter, they all match."""
        wanted, possible = self._wanted, np.ones(len(self._order), bool)
        buckets = sieve.value_buckets(wanted.field, wanted.value) if wanted.field else []
        possible[: len(self._index.covered)] = self._index.having(fold(wanted.query), buckets)
        for listed in self._lists():
            possible &= np.isin(self._order, listed)
        if wanted == Filter() and len(hidden := self._hidden()):
            possible &= ~np.isin(self._order, hidden)
        return np.flatnonzero(possible)

    def _hidden(self) -> Ids:
        notes = Note.with_drafts.filter(corpus=self._corpus)
        hidden = withheld(notes).exclude(erased_at=None)
        if self._corpus.origin == Corpus.Origin.RELEASED:
            return np.concatenate([ids_of(hidden), ids_of(notes.filter(blind_to(self._access, "source")))])
        return ids_of(hidden)

    def _lists(self) -> list[Ids]:
        """Short lists of notes, each of which holds every match."""
        wanted, layer, notes = self._wanted, self._layer, Note.with_drafts.filter(corpus=self._corpus)
        lists = [ids_of(notes.filter(_called(wanted.identifier)))] if wanted.identifier else []
        if layer is None:
            return lists
        entries, chosen = Entry.with_drafts.filter(layer=layer), []
        if wanted.label and layer.label_counts.get(wanted.label, 0) <= MOST_LISTED:
            used = [labels for labels in distinct_values(entries, "labels") if f"\n{wanted.label}\n" in labels]
            chosen.append(entries.filter(labels__in=used))
        if wanted.show == "without":
            chosen.append(entries.filter(labels=""))
        if wanted.show == "with" and min(layer.note_count, layer.span_count) <= MOST_LISTED:
            chosen.append(entries.filter(labels__gt=""))
        # To someone who is blind on a note, no layer has seen it.
        if wanted.show == "unseen" and self._saw_every_note(layer):
            lists.append(ids_of(notes.filter(blind_to(self._access))))
        found = [np.fromiter(one.values_list("note", flat=True)[: MOST_LISTED + 1], np.int64) for one in chosen]
        return lists + [one for one in found if len(one) <= MOST_LISTED]

    def _saw_every_note(self, layer: Layer) -> bool:
        return layer.corpus_id == self._corpus.id and layer.note_count == self._corpus.note_count

    def _check(self, places: Ids, needed: int) -> tuple[list[int], int]:
        """The first matches at these places, `needed` or more unless they run out, and how many places that took."""
        matches: list[int] = []
        checked, size = 0, max(_FIRST_CHECKED, needed + needed // 4)
        while len(matches) < needed and checked < len(places):
            ids = self._order[places[checked : checked + size]]
            matches += ids[np.isin(ids, ids_of(self._notes.filter(pk__in=among(ids.tolist()))))].tolist()
            checked += len(ids)
            likely = (needed - len(matches)) * checked // max(len(matches), 1)
            size = min(4 * size, _FIRST_CHECKED + likely + likely // 4)
        return matches, checked

    def _find(self, count: int, within: int | None = None) -> None:
        matches, checked = self._check(self._places[self._checked : within], count - len(self._matches))
        self._matches, self._checked = self._matches + matches, self._checked + checked

    def count_to(self, least: int, most: int = 0) -> tuple[int, bool]:
        """The number of matches, and whether that is all of them. It may stop anywhere from `least` to `most`."""
        if self._wanted == Filter():
            return len(self._places), True
        self._find(least)
        self._find(most, within=_CHECKED_TO_COUNT)
        is_all = self._checked == len(self._places)
        return len(self._matches) if is_all else min(len(self._matches), max(least, most)), is_all

    def count(self) -> int:
        if self._wanted != Filter() and len(self._places) > MOST_LISTED:
            return self._notes.count()
        return self.count_to(len(self._places))[0]

    def __getitem__(self, part: slice) -> list[Note]:
        self.count_to(part.stop)
        ids = self._order[self._places[part]].tolist() if self._wanted == Filter() else self._matches[part]
        notes = Note.objects.defer("folded").in_bulk(ids)
        return [notes[pk] for pk in ids if pk in notes]

    def neighbours(self, note: Note) -> dict[str, UUID | None]:
        """The matches on either side of a note, which need not be one itself."""
        place = np.flatnonzero(self._order == note.id)[0]
        sides = {"previous": self._places[self._places < place][::-1], "next": self._places[self._places > place]}
        if self._wanted == Filter():
            ids = {side: self._order[places[:1]].tolist() for side, places in sides.items()}
        else:
            ids = {side: self._check(places, 1)[0][:1] for side, places in sides.items()}
        uids = dict(Note.objects.filter(pk__in=[*ids["previous"], *ids["next"]]).values_list("pk", "uid"))
        return {side: uids.get(found[0]) if found else None for side, found in ids.items()}
