"""Tagging, releasing and scanning one patient's notes, in a form that can be sent to a worker process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from apps.base.core.loading import Load
from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import Scheme
from apps.releases.core.continuity import Delivered, release_in_step
from apps.releases.core.crosswalk import Link
from apps.releases.core.earlier import EarlierNote
from apps.releases.core.failures import sifted
from apps.releases.core.release import Released, patient_shift, release_patient
from apps.releases.core.scan import Hit, Scan, Sought
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import Policy
from apps.surrogates.core.rewriting import surrogate_lists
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

    def __call__(self, notes: Sequence[Note]) -> Sequence[Done | Stopped | None]:
        """None for each `EarlierNote`."""
        earlier = [note.delivered for note in notes if isinstance(note, EarlierNote) and note.delivered]
        new = [note for note in notes if not isinstance(note, EarlierNote)]
        outcomes = iter(self._outcomes(new, earlier) if new else ())
        return [None if isinstance(note, EarlierNote) else next(outcomes) for note in notes]

    def _outcomes(self, notes: Sequence[Note], earlier: Sequence[Delivered]) -> Sequence[Done | Stopped]:
        known = self.record_of(notes[0])
        results, failed = sifted(notes, lambda some: self._release(some, earlier, known), "tagging it")
        if results is None:
            causes = {id(note): cause for note, cause in failed}
            return [Stopped(note.id, causes.get(id(note), "")) for note in notes]
        pairs = list(zip(notes, results, strict=True))
        history = [*pairs, *((old.original, old.released) for old in earlier)]
        replaced = [(note.text[each.start : each.end], each) for note, own in history for each in own.replacements]
        record = known or PatientRecord(notes[0].patient or "")
        scan = Scan(replaced, record, Sought(self.scheme, self.policy), self.language)
        shift = patient_shift([note for note, _ in history], key=self.key, policy=self.policy, known=known)
        return [
            Done(own, Link(note.patient, own.note.patient, shift, note.id, own.note.id), scan.hits(own, note.meta))
            for note, own in pairs
        ]

    def _release(
        self, notes: Sequence[Note], earlier: Sequence[Delivered], known: PatientRecord | None
    ) -> list[Released]:
        # A random id cannot be drawn again.
        if earlier and (released_id := earlier[-1].released.note.patient):
            known = replace(known or PatientRecord(notes[0].patient or ""), study_id=released_id)
        release = partial(
            release_patient,
            key=self.key,
            scheme=self.scheme,
            language=self.language,
            policy=self.policy,
            keep_meta=self.keep_meta,
            known=known,
        )
        tagged = self.tagging(notes) if self.tagging else notes
        results = release_in_step(tagged, earlier, release, is_consistent=self.policy.repeats == "consistent")
        return [one.keeping_meta(self.keep_meta) for one in results] if earlier else results

    def lists(self) -> list[Load]:
        return [*(self.tagging.lists() if self.tagging else ()), *surrogate_lists(self.language, self.policy)]

    def record_of(self, note: Note) -> PatientRecord | None:
        # A note with no patient is its own patient, whom the table may list under the note's id.
        return self.patients.get(note.patient or note.id)


def in_release_order(outcome: Done | Stopped | None) -> str:
    """Failures come first, so that all are known before a line is written."""
    return outcome.released.note.id if isinstance(outcome, Done) else ""
