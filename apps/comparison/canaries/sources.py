"""The notes that a trial reads. They are copied into memory, and nothing is ever written back."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from apps.base.core.errors import ClinSynthError
from apps.comparison.core.canaries.forecast import HELD_OUT_SHARE
from apps.comparison.core.sampling import hold_out, sample
from apps.comparison.models.canaries import Trial
from apps.corpora.consent import willing
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus
from apps.synthesis.sources import select

_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Drawn:
    """`patients` are the primary keys of the real patients behind all the notes."""

    real: list[Note]
    holdout: list[Note]
    patients: set[int]

    @property
    def basis(self) -> str:
        return hashlib.sha256(
            repr([[note.id for note in own] for own in (self.real, self.holdout)]).encode()
        ).hexdigest()


def draw(trial: Trial, most: int) -> Drawn:
    """By patient, and the same each time. Only a grid holds notes out. Only the notes that are drawn are fetched."""
    if trial.source is None:
        raise ClinSynthError("The corpus has been deleted.")
    allowed = set(select(trial.source, replace(trial.plan, label_field="", label_values=())).payers.ids)
    order = ("patient", "id") if trial.source.origin == Corpus.Origin.RELEASED else ("id",)
    rows = willing(trial.source.notes.filter(id__lte=trial.last_note)).order_by(*order)
    owners, stand_ins = {}, []
    for pk, patient, name, digest in rows.values_list("id", "patient", "patient__external_id", "digest"):
        if patient in allowed:
            owners[str(pk)] = patient
            # A digest stands in for its text, so that copies stay on one side.
            stand_ins.append(Note(str(pk), digest, None if name is None else str(patient)))
    sides = hold_out(stand_ins, HELD_OUT_SHARE) if trial.is_grid else (stand_ins, [])
    real, holdout = (_fetched(trial.source, sample(own, most, "trial")) for own in sides)
    return Drawn(real, holdout, {owners[note.id] for note in (*real, *holdout)})


def _fetched(source: Corpus, stand_ins: Sequence[Note]) -> list[Note]:
    notes = []
    for start in range(0, len(stand_ins), _AT_ONCE):
        batch = stand_ins[start : start + _AT_ONCE]
        rows = source.notes.only("text", "meta", "corpus").in_bulk([int(note.id) for note in batch])
        found = ((note, rows.get(int(note.id))) for note in batch)
        notes += [replace(note, text=row.text, meta=row.meta) for note, row in found if row and row.text.strip()]
    return notes
