"""Tagging and releasing one patient's notes, in a form that can be sent to a worker process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import Scheme
from apps.releases.core.release import Released, release_patient
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import Policy
from apps.taggers.core.pipeline import Tagging


@dataclass(frozen=True, slots=True)
class Deidentifying:
    """With no `tagging`, the notes' own spans are replaced."""

    key: Key
    scheme: Scheme
    language: str
    policy: Policy
    keep_meta: Sequence[str] = ()
    patients: Mapping[str, PatientRecord] = field(default_factory=dict)
    tagging: Tagging | None = None

    def __call__(self, notes: Sequence[Note]) -> list[Released]:
        return release_patient(
            self.tagging(notes) if self.tagging else notes,
            key=self.key,
            scheme=self.scheme,
            language=self.language,
            policy=self.policy,
            keep_meta=self.keep_meta,
            known=self.record_of(notes[0]),
        )

    def record_of(self, note: Note) -> PatientRecord | None:
        # A note with no patient is its own patient, whom the table may list under the note's id.
        return self.patients.get(note.patient or note.id)
