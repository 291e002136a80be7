"""The counts and fingerprints kept on corpora and layers.

Each function reads the published rows and `job`'s drafts, and sets the fields without saving them: work them out before
the transaction that publishes, and save inside it.
"""

import hashlib
import json
from collections import Counter
from typing import Any

from apps.base.models import in_batches
from apps.corpora.models import Corpus, Entry, Layer, Note
from apps.jobs.models import Job

MAX_FIELDS = 100
MAX_LISTED_VALUES = 50


def summarise_corpus(corpus: Corpus, job: Job | None) -> None:
    notes = Note.seen_by(job).filter(corpus=corpus)
    fingerprint = hashlib.sha256(b"corpus 1")
    fields: dict[str, set[str] | None] = {}
    for batch in in_batches(notes.only("external_id", "patient_ref", "digest", "meta"), size=2000):
        for note in batch:
            fingerprint.update(_canonical([note.external_id, note.patient_ref, note.digest, note.meta]))
            _collect_values(fields, note.meta)
    corpus.fingerprint = fingerprint.hexdigest()
    corpus.meta_fields = {name: None if values is None else sorted(values) for name, values in fields.items()}
    corpus.note_count = notes.count()
    corpus.patient_count = notes.values("patient").distinct().count()
    corpus.notes_without_patient = notes.filter(patient__external_id=None).count()


def summarise_layer(layer: Layer, job: Job | None) -> None:
    fingerprint = hashlib.sha256(b"layer 1")
    labels: Counter[str] = Counter()
    layer.note_count = layer.suggested_count = layer.uncertain_count = 0
    for batch in in_batches(Entry.seen_by(job).filter(layer=layer), by="note_id"):
        for entry in batch:
            spans = [(span["start"], span["end"], span["label"]) for span in entry.data]
            fingerprint.update(_canonical([entry.note_id, spans]))
            labels.update(label for _, _, label in spans)
            layer.note_count += 1
            layer.suggested_count += entry.suggested
            layer.uncertain_count += entry.picked == Entry.Picked.UNCERTAINTY
    layer.fingerprint, layer.label_counts = fingerprint.hexdigest(), dict(labels.most_common())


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
