# In the order in which they depend on each other, which the sweep of a failed job relies on.
from apps.corpora.models.labels import Colour, Label  # noqa: I001
from apps.corpora.models.provenance import Provenance
from apps.corpora.models.notes import Corpus, Note, Patient, Protection, Tombstone
from apps.corpora.models.index import Segment, Slice
from apps.corpora.models.layers import Entry, Layer
from apps.corpora.models.people import PatientRow, StaffRow

__all__ = [
    "Colour",
    "Corpus",
    "Entry",
    "Label",
    "Layer",
    "Note",
    "Patient",
    "PatientRow",
    "Protection",
    "Provenance",
    "Segment",
    "Slice",
    "StaffRow",
    "Tombstone",
]
