"""Filtering a corpus's notes."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.corpora.access import entries_for
from apps.corpora.core.folding import fold
from apps.corpora.metadata import HasMeta
from apps.corpora.models import Corpus, Layer, Note
from apps.projects.access import Access

SHOW = {
    "": "All notes",
    "with": "Notes with spans",
    "without": "Notes with no spans",
    "unseen": "Notes that the layer never saw",
}


@dataclass(frozen=True, slots=True)
class Filter:
    query: str = ""
    identifier: str = ""  # Of a note or of a patient.
    label: str = ""
    show: str = ""
    field: str = ""
    value: str = ""


def find_notes(access: Access, corpus: Corpus, layer: Layer | None, wanted: Filter) -> QuerySet[Note]:
    notes = corpus.notes.order_by(corpus.note_order).defer("folded")
    if wanted.query:
        notes = notes.filter(folded__contains=fold(wanted.query))
    if wanted.identifier:
        notes = notes.filter(Q(external_id=wanted.identifier) | Q(patient_ref=wanted.identifier))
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
