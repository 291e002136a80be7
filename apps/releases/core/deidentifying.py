"""Tagging, releasing and scanning one patient's notes, in a form that can be sent to a worker process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import Scheme
from apps.releases.core.crosswalk import Link
from apps.releases.core.failures import sifted
from apps.releases.core.release import Released, patient_shift, release_patient
from apps.releases.core.scan import Hit, Scan, Sought
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import Policy
from apps.taggers.core.pipeline import Tagging


@dataclass(frozen=True, slots=True)
class Done:
    """`hits` are the patient's replaced or known identifiers that the scan still found in the released note."""

    released: Released
    link: Link
    hits: Sequence[Hit]


@dataclass(frozen=True, slots=True)
class Stopped:
    """A note of a patient who cannot be released. `cause` is empty where another of their notes is at fault."""

    note_id: str
    cause: str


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

    def __call__(self, notes: Sequence[Note]) -> Sequence[Done | Stopped]:
        results, failed = sifted(notes, self._release, "tagging it")
        if results is None:
            causes = {id(note): cause for note, cause in failed}
            return [Stopped(note.id, causes.get(id(note), "")) for note in notes]
        pairs, known = list(zip(notes, results, strict=True)), self.record_of(notes[0])
        replaced = [(note.text[each.start : each.end], each) for note, own in pairs for each in own.replacements]
        record = known or PatientRecord(notes[0].patient or "")
        scan = Scan(replaced, record, Sought(self.scheme, self.policy), self.language)
        shift = patient_shift(notes, key=self.key, policy=self.policy, known=known)
        return [
            Done(own, Link(note.patient, own.note.patient, shift, note.id, own.note.id), scan.hits(own, note.meta))
            for note, own in pairs
        ]

    def _release(self, notes: Sequence[Note]) -> list[Released]:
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


def in_release_order(outcome: Done | Stopped) -> str:
    """Failures come first, so that all are known before a line is written."""
    return outcome.released.note.id if isinstance(outcome, Done) else ""
