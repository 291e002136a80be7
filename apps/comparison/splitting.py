"""Which real notes are held out, checked before anything is trained or measured. It fetches no text."""

from dataclasses import dataclass
from uuid import UUID

from apps.base.core.errors import ClinSynthError
from apps.comparison.core import inputs
from apps.corpora.consent import willing
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus

USUAL_SHARE, MOST_SHARE = 0.2, 0.5
_LOTS = 10_000


@dataclass(frozen=True, slots=True)
class Split:
    """In these notes a digest stands in for the text. `patients` are the primary keys of those who are held out."""

    real: list[Note]
    holdout: list[Note]
    patients: frozenset[int]


def is_held_out(patient: UUID, share: float) -> bool:
    """By the patient's own random id.

    So every sweep holds out the same patients, and nobody's notes decide who else is trained on, which would fall
    outside a generator's guarantee.
    """
    return patient.int % _LOTS < share * _LOTS


def split_of(real: Corpus, holdout: Corpus | None, share: float) -> Split:
    """Raises if the real notes are too few, or the held-out ones overlap them. Too few held-out notes count as none."""
    if any(corpus.origin != Corpus.Origin.IMPORTED for corpus in (real, holdout or real)):
        raise ClinSynthError("The real and the held-out notes must be imported corpora.")
    if holdout == real:
        raise ClinSynthError("The held-out notes are the real notes themselves. Hold out a share of their patients.")
    if not 0 <= share <= MOST_SHARE:
        raise ClinSynthError(f"At most {MOST_SHARE:.0%} of the patients can be held out.")
    kept: list[Note] = []
    held: list[Note] = []
    patients = set()
    fields = ("corpus", "external_id", "digest", "meta", "patient", "patient__uid")
    for corpus in filter(None, (real, holdout)):
        for corpus_id, name, digest, meta, patient, uid in willing(corpus.notes.all()).values_list(*fields):
            is_held = corpus_id != real.id if holdout else is_held_out(uid, share)
            (held if is_held else kept).append(Note(name, digest, str(patient), meta=meta))
            if is_held:
                patients.add(patient)
    inputs.require_notes(kept, "real")
    return Split(kept, inputs.Comparison(kept, (), held).sides.holdout, frozenset(patients))
