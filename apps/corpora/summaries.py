"""The counts and fingerprints kept on corpora and layers.

Each function reads the published rows and `job`'s drafts, and sets the fields without saving them: work them out before
the transaction that publishes, and save inside it.
"""

import hashlib
import json
from collections import Counter
from typing import Any

from django.db.models import QuerySet

from apps.base.models import in_batches
from apps.corpora.models import Corpus, Entry, Layer, Note
from apps.corpora.reading import in_patient_order
from apps.jobs.models import Job

MAX_FIELDS = 100
MAX_LISTED_VALUES = 50


def summarise_corpus(corpus: Corpus, job: Job | None) -> None:
    notes = Note.seen_by(job).filter(corpus=corpus, erased_at=None)
    fingerprint = hashlib.sha256(b"corpus 1")
    fields: dict[str, set[str] | None] = {}
    rows: QuerySet[Any] = notes.values_list("pk", "external_id", "patient_ref", "digest", "meta", named=True)
    for batch in in_patient_order(rows) if corpus.origin == Corpus.Origin.RELEASED else in_batches(rows, size=2000):
        for note in batch:
            fingerprint.update(_canonical([note.external_id, note.patient_ref, note.digest, note.meta]))
            _collect_values(fields, note.meta)
    corpus.fingerprint = fingerprint.hexdigest()
    corpus.meta_fields = {name: None if values is None else sorted(values) for name, values in fields.items()}
    corpus.note_count = notes.count()
    corpus.patient_count = notes.values("patient").distinct().count()
    corpus.notes_without_patient = notes.filter(patient__external_id=None).count()


class LayerSummary:
    """Takes a layer's entries in the order of their notes. Work that writes them so need not read them back."""

    def __init__(self) -> None:
        self._fingerprint = hashlib.sha256(b"layer 1")
        self._labels: Counter[str] = Counter()
        self._notes = self._suggested = self._uncertain = 0
        self.last_note_id = 0

    def add(self, entry: Entry) -> None:
        spans = [(span["start"], span["end"], span["label"]) for span in entry.data]
        self._fingerprint.update(json.dumps([entry.note_id, spans]).encode())
        self._labels.update([label for _, _, label in spans])
        self._notes += 1
        self._suggested += entry.suggested
        self._uncertain += entry.picked == Entry.Picked.UNCERTAINTY
        self.last_note_id = entry.note_id

    def apply_to(self, layer: Layer) -> None:
        layer.note_count, layer.suggested_count, layer.uncertain_count = self._notes, self._suggested, self._uncertain
        layer.fingerprint, layer.label_counts = self._fingerprint.hexdigest(), dict(self._labels.most_common())


def summarise_layer(layer: Layer, job: Job | None) -> None:
    summary = LayerSummary()
    entries = Entry.seen_by(job).filter(layer=layer).only("note_id", "data", "suggested", "picked")
    for batch in in_batches(entries, by="note_id"):
        for entry in batch:
            summary.add(entry)
    summary.apply_to(layer)


def _canonical(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True).encode()


def _collect_values(fields: dict[str, set[str] | None], meta: dict[str, Any]) -> None:
    for name, value in meta.items():
        if name not in fields and len(fields) < MAX_FIELDS:
            fields[name] = set()
        values = fields.get(name)
        if values is not None and value is not None:
            values.add(value if isinstance(value, str) else json.dumps(value))
            if len(values) > MAX_LISTED_VALUES or isinstance(value, list | dict) or len(str(value)) > 100:
                fields[name] = None
