"""Releases a batch of patients in step with their series, and finds the places that deserve a look."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from uuid import UUID

from apps.corpora.core import notes as core
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import Scheme
from apps.corpora.models import Note
from apps.corpora.people import patient_records, staff_records
from apps.releases.core.continuity import Delivered, release_in_step
from apps.releases.core.failures import sifted
from apps.releases.core.release import Released, release_patient
from apps.releases.core.scan import Scan, sought_staff
from apps.releases.making.corrections import Corrections
from apps.releases.making.selection import Member
from apps.releases.making.spans import Failure
from apps.releases.models import AnswerKey, Finding, Plan
from apps.releases.models.review import LOW_SCORE
from apps.surrogates.core.keys import Key
from apps.taggers.tagging import TaggedPatient

# Below this, a tagger thinks it likelier than not that it is wrong.
UNSURE_BELOW = 0.5


@dataclass(frozen=True, slots=True)
class Outcome:
    """One note, released and not yet stored."""

    original: Note
    released: Released
    scores: list[float | None]
    shift_days: int | None
    findings: list[Finding]


class Replacing:
    def __init__(self, plan: Plan, key: Key, scheme: Scheme) -> None:
        self._plan, self._key, self._scheme = plan, key, scheme
        self._corrections = Corrections(plan, scheme)
        self._staff = sought_staff(staff_records(plan.project), scheme, plan.rules)
        self._series = list(plan.earlier.in_series().values_list("corpus", flat=True)) if plan.earlier else []
        self.failures: list[Failure] = []

    @property
    def basis(self) -> list[UUID]:
        return [*self._series, *(fix.id for fix in self._corrections.fixes)]

    def __call__(self, batch: Sequence[TaggedPatient], members: Sequence[Member]) -> list[Outcome]:
        """A patient with a note that fails gives no outcome at all."""
        ids, member = [patient.rows[0].patient_id for patient in batch], {one.patient: one for one in members}
        records, history = patient_records(ids), self._history(ids)
        self._corrections.prepare([row for patient in batch for row in patient.rows])
        return [
            outcome
            for one, patient in zip(ids, batch, strict=True)
            for outcome in self._patient(patient, member[one], records.get(one), history[one])
        ]

    def _history(self, patients: list[int]) -> Mapping[int, list[Delivered]]:
        """Each note that the series has released for these patients, in its newest version."""
        keys = AnswerKey.objects.filter(note__corpus__in=self._series, note__patient__in=patients)
        keys = keys.select_related("note__source").defer("note__folded", "note__source__folded").order_by("pk")
        history = defaultdict(list)
        for key in {key.original.id: key for key in keys}.values():
            history[key.original.patient_id].append(key.delivered())
        return history

    def _patient(
        self, patient: TaggedPatient, member: Member, record: PatientRecord | None, earlier: list[Delivered]
    ) -> list[Outcome]:
        first, plan = patient.rows[0], self._plan
        record = record or PatientRecord(first.patient_ref or first.external_id)
        known = replace(record, study_id=member.released_id, shift_days=member.shift_days)
        release = partial(
            release_patient,
            key=self._key,
            scheme=self._scheme,
            language=plan.project.language,
            policy=plan.rules,
            keep_meta=plan.keep_meta,
            known=known,
        )
        pairs = [(row, self._corrections.applied(row, n)) for row, n in zip(patient.rows, patient.notes, strict=True)]
        in_step = partial(
            release_in_step, earlier=earlier, release=release, is_consistent=plan.rules.repeats == "consistent"
        )
        results, failed = sifted(pairs, lambda some: in_step([note for _, note in some]), "releasing it")
        self.failures += [(row.id, cause) for (row, _), cause in failed]
        if results is None:
            return []
        done = [(row, note, one.keeping_meta(plan.keep_meta)) for (row, note), one in zip(pairs, results, strict=True)]
        scores = [_scores(one, note.spans or ()) for _, note, one in done]
        # What the tagger itself doubted is mostly a harmless word, whose other mentions would drown the real finds.
        sure = [
            (note.text[change.start : change.end], change)
            for (_, note, one), own in zip(done, scores, strict=True)
            for change, score in zip(one.replacements, own, strict=True)
            if not _is_unsure(score)
        ]
        remade = {(note.id, note.text) for _, note in pairs}
        sure += [
            (old.original.text[span.start : span.end], change)
            for old in earlier
            if (old.original.id, old.original.text) not in remade
            for span, change in zip(old.original.spans or (), old.released.replacements, strict=True)
            if not _is_unsure(span.score)
        ]
        scan = Scan(sure, record, self._staff, plan.project.language)
        return [
            Outcome(row, one, own, member.shift_days, _findings(scan, row, one, own))
            for (row, _, one), own in zip(done, scores, strict=True)
        ]


def _is_unsure(score: float | None) -> bool:
    return score is not None and score < UNSURE_BELOW


def _scores(released: Released, spans: Sequence[core.Span]) -> list[float | None]:
    """Overlapping spans are replaced as one, which is as sure as the surest of them. A person's span has no score."""
    waiting, scores = sorted(spans, reverse=True), []
    for change in released.replacements:
        inside = []
        while waiting and waiting[-1].start < change.end:
            inside.append(waiting.pop().score)
        known = [score for score in inside if score is not None]
        scores.append(round(max(known), 4) if known and len(known) == len(inside) else None)
    return scores


def _findings(scan: Scan, row: Note, released: Released, scores: Sequence[float | None]) -> list[Finding]:
    found = [
        Finding(group=Finding.Group.SCAN, reason=hit.basis.value, field=hit.field, **hit.span.as_dict())
        for hit in scan.hits(released, row.meta)
    ]
    for change, score in zip(released.replacements, scores, strict=True):
        place = {"start": change.start, "end": change.end, "label": change.label}
        if change.doubt:
            found.append(Finding(group=Finding.Group.DOUBTS, reason=change.doubt.value, **place))
        elif _is_unsure(score) and not change.kept:
            found.append(Finding(group=Finding.Group.UNSURE, reason=LOW_SCORE, score=score, **place))
    return found
