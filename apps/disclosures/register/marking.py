"""Marks a release for one recipient, and stores what will trace it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from apps.corpora.people import patient_records
from apps.corpora.reading import PATIENTS_AT_ONCE
from apps.disclosures.core.fingerprints.marking import mark_patient
from apps.disclosures.core.fingerprints.matching import MarkedNote, probes
from apps.disclosures.core.fingerprints.reading import Pair
from apps.disclosures.core.fingerprints.sites import Piece
from apps.disclosures.core.fingerprints.tenth import Tenth
from apps.disclosures.core.fingerprints.variants import Variant
from apps.disclosures.models import Copy, CopyNote, Marking, Probe
from apps.jobs.run import Run
from apps.releases.models import AnswerKey, Release
from apps.releases.services.keys import release_key


@dataclass(frozen=True, slots=True)
class _Outcome:
    marking: Marking
    notes: list[tuple[CopyNote, set[int]]]


class Marker:
    def __init__(self, run: Run, copy: Copy, release: Release) -> None:
        self._run, self._copy, self._release = run, copy, release
        self._key, self._recipient = release_key(run.project), str(copy.disclosure.approval.recipient_id)

    def mark(self) -> int:
        """Returns the number of notes that can be traced."""
        corpus, last, done, traceable = self._release.corpus, 0, 0, 0
        patients = corpus.notes.order_by("patient_id").values_list("patient_id", flat=True).distinct()
        while ids := list(patients.filter(patient_id__gt=last)[:PATIENTS_AT_ONCE]):
            self._run.progress("Giving the copy its fingerprint", done, corpus.patient_count)
            while (outcomes := self._batch(ids)) is None:
                pass
            last, done = ids[-1], done + len(ids)
            traceable += sum(bool(digests) for outcome in outcomes for _, digests in outcome.notes)
        return traceable

    def _batch(self, ids: list[int]) -> list[_Outcome] | None:
        """None if another copy has marked one of these patients meanwhile, which this one must then agree with."""
        keys: dict[int, list[AnswerKey]] = defaultdict(list)
        for key in self._release.answer_keys().filter(note__patient__in=ids).order_by("note__external_id"):
            keys[key.note.patient_id].append(key)
        before, records = Marking.objects.in_bulk(ids), patient_records(ids)
        outcomes = []
        for patient, own in keys.items():
            earlier = before.get(patient)
            variants = earlier.variants if earlier else {}
            marked = mark_patient(
                [Pair(key.original.text, key.released()) for key in own],
                key=self._key,
                patient=own[0].original.as_core().patient_key,
                recipient=self._recipient,
                language=self._run.project.language,
                policy=self._release.rules,
                known=records.get(patient),
                tenth=Tenth.from_dict(earlier.tenth) if earlier else None,
                variants={Piece.parse(p): Variant(*one) for p, one in variants.get(self._recipient, {}).items()},
            )
            drawn = {self._recipient: {str(piece): one for piece, one in marked.variants.items()}}
            marking = Marking(patient_id=patient, tenth=marked.tenth.as_dict(), variants=variants | drawn)
            marking.revision = earlier.revision + 1 if earlier else 1
            notes = [
                (
                    CopyNote(copy=self._copy, answer_key=key, data=marks),
                    probes(MarkedNote.of(key.note.text, marks).windows(), self._key),
                )
                for key, marks in zip(own, marked.marks, strict=True)
                if marks
            ]
            outcomes.append(_Outcome(marking, notes))
        with self._run.write():
            self._run.project.take_turn()
            now = dict(Marking.objects.filter(pk__in=ids).values_list("pk", "revision"))
            if now != {patient: marking.revision for patient, marking in before.items()}:
                return None
            _store(outcomes)
        return outcomes


def _store(outcomes: Sequence[_Outcome]) -> None:
    Marking.objects.bulk_create(
        [outcome.marking for outcome in outcomes],
        update_conflicts=True,
        unique_fields=["patient"],
        update_fields=["tenth", "variants", "revision"],
    )
    notes = [note for outcome in outcomes for note in outcome.notes]
    CopyNote.objects.bulk_create(note for note, _ in notes)
    Probe.objects.bulk_create(Probe(note=note, digest=digest) for note, digests in notes for digest in digests)
