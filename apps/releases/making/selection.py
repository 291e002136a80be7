"""Applies a cohort to a corpus, and settles each patient's id and shift."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from apps.base.core.errors import InputError
from apps.base.core.progress import Progress, unwatched
from apps.base.templatetags.figures import counted
from apps.corpora.core import notes as core
from apps.corpora.core.kinds import Kind
from apps.corpora.core.people import PatientRecord
from apps.corpora.models import Note
from apps.corpora.people import patient_records
from apps.corpora.reading import by_patient
from apps.releases.core.cohort import Exclusion, day_of
from apps.releases.core.metadata import given_shift
from apps.releases.making.patients import directory_of, opted_out
from apps.releases.models import AnswerKey, Plan
from apps.surrogates.core import language, rewriting
from apps.surrogates.core.keys import Key
from apps.surrogates.core.patient import Patient
from apps.surrogates.core.policies import Action

_LONGEST_SHIFT = timedelta(weeks=52)
_UNKNOWN_IDS_KEPT = 1000
_BLANK = core.Note("", "")


@dataclass(frozen=True, slots=True)
class Member:
    """A patient of the cohort. With no `released_id` the key, or chance, gives one; with no shift, dates stay put."""

    patient: int
    notes: list[int]
    released_id: str | None
    shift_days: int | None


@dataclass(frozen=True, slots=True)
class Selection:
    members: list[Member]
    tally: dict[str, Any]


def select(plan: Plan, key: Key, progress: Progress = unwatched) -> Selection:
    originals = plan.corrects.originals() if plan.corrects else plan.source.notes.all()
    selector, done = _Selector(plan, key), 0
    for patients in by_patient(originals.defer("text")):
        progress("Selecting notes", done, plan.source.note_count)
        selector.consider(patients)
        done += sum(map(len, patients))
    return Selection(selector.members, selector.tally())


class _Selector:
    def __init__(self, plan: Plan, key: Key) -> None:
        self._plan, self._key, self._cohort, self._language = plan, key, plan.criteria, plan.project.language
        self._shifts = plan.rules.actions[Kind.DATE] == Action.SURROGATE
        order = plan.rules.date_order
        self._day_first = order == "day-first" or (
            order == "auto" and language.value(self._language, "dates.day_first")
        )
        notes = plan.source.notes.all()
        listed = None if plan.corrects else self._cohort.patients
        self._listed = None if listed is None else directory_of(notes).surely(listed)
        self._opted_out, self._failed = opted_out(plan.project, notes), set(plan.left_out)
        self._series = list(plan.earlier.in_series().values_list("corpus", flat=True)) if plan.earlier else []
        self._excluded: Counter[str] = Counter()
        self._facts: Counter[str] = Counter()
        self._newest: date | None = None
        self.members: list[Member] = []

    def consider(self, patients: Sequence[Sequence[Note]]) -> None:
        ids, rows = [own[0].patient_id for own in patients], [row for own in patients for row in own]
        records, crosswalk = patient_records(ids) if self._plan.use_table else {}, self._crosswalk(ids)
        settled = self._settled(rows)
        for own in patients:
            patient = own[0].patient_id
            record = records.get(patient) or PatientRecord("")
            given = record.study_id if own[0].patient_ref is not None else None, self._given_shift(own, record)
            released_id, shift = crosswalk.get(patient) or (given[0], self._shift(own[0], given[1]))
            reasons = [(row, self._exclusion(row, shift, settled.get(row.id))) for row in own]
            self._excluded.update(reason.value for _, reason in reasons if reason)
            if kept := [row.id for row, reason in reasons if not reason]:
                self.members.append(Member(patient, kept, released_id, shift))
                self._facts["returning"] += patient in crosswalk
                self._facts["study_ids"] += bool(given[0]) and given[0] == released_id
                self._facts["given_shifts"] += given[1] is not None and given[1] == shift
                self._facts["overruled"] += given[0] not in (None, released_id) or given[1] not in (None, shift)

    def _crosswalk(self, patients: list[int]) -> dict[int, tuple[str | None, int | None]]:
        keys = AnswerKey.objects.filter(note__corpus__in=self._series, note__patient__in=patients)
        rows = keys.values_list("note__patient", "note__patient_ref", "shift_days").distinct()
        return {patient: (released_id, shift) for patient, released_id, shift in rows}

    def _settled(self, rows: Sequence[Note]) -> dict[int, Exclusion]:
        """The exclusions that the database knows of."""
        plan, found = self._plan, {}
        if plan.layer and not plan.corrects:
            seen = set(plan.layer.entries.filter(note__in=rows).values_list("note", flat=True))
            found = {row.id: Exclusion.UNSEEN for row in rows if row.id not in seen}
        if plan.follows:
            # Next month's file may repeat this month's notes, so they are known by what they are.
            copies = Note.objects.filter(corpus__in=self._series, source__digest__in={row.digest for row in rows})
            sent = set(copies.values_list("source__patient_ref", "source__external_id", "source__digest"))
            found |= {r.id: Exclusion.RELEASED for r in rows if (r.patient_ref, r.external_id, r.digest) in sent}
        return found

    def _given_shift(self, notes: Sequence[Note], record: PatientRecord) -> int | None:
        """The first that is given, even by a note outside the cohort. A note that disagrees will fail."""
        for row in notes if self._shifts else ():
            with suppress(InputError):
                shift = given_shift([] if row.id in self._failed else [replace(_BLANK, meta=row.meta)], record)
                if shift is not None:
                    return shift
        return record.shift_days if self._shifts else None

    def _shift(self, row: Note, given: int | None) -> int | None:
        if not self._shifts or given is not None:
            return given
        name = replace(_BLANK, id=row.external_id, patient=row.patient_ref).patient_key
        policy, rewrite = self._plan.rules, rewriting.rewrite
        return Patient([], key=self._key, name=name, language=self._language, policy=policy, rewrite=rewrite).shift_days

    def _exclusion(self, row: Note, shift: int | None, settled: Exclusion | None) -> Exclusion | None:
        is_new = not self._plan.corrects
        reasons = {
            settled,
            Exclusion.NOT_LISTED if self._listed and row.patient_id not in self._listed.patients else None,
            Exclusion.OTHER_METADATA if is_new and not self._cohort.selects(row.meta) else None,
            self._by_date(row, shift) if is_new and self._cohort.has_window else None,
            Exclusion.OPTED_OUT if row.patient_id in self._opted_out else None,
            Exclusion.EXCLUDED_TYPE if is_new and self._cohort.excludes(row.meta) else None,
            Exclusion.FAILED if row.id in self._failed else None,
        }
        return next((reason for reason in Exclusion if reason in reasons), None)

    def _by_date(self, row: Note, shift: int | None) -> Exclusion | None:
        day = day_of(row.meta.get(self._cohort.date_field), day_first=bool(self._day_first))
        if day is None:
            return Exclusion.UNDATED
        self._newest = max(day, self._newest or day)
        return None if self._cohort.covers(day, shift or 0) else Exclusion.OUTSIDE_WINDOW

    def tally(self) -> dict[str, Any]:
        notes, unknown = sum(len(member.notes) for member in self.members), self._listed.unknown if self._listed else []
        own = {
            "notes": notes,
            "patients": len(self.members),
            **{n: self._facts[n] for n in ("study_ids", "given_shifts")},
        }
        if self._plan.corrects:
            before = self._plan.corrects.selection
            return {**before, **own, "excluded": dict(Counter(before["excluded"]) + self._excluded)}
        return {
            **own,
            "total": notes + self._excluded.total(),
            "returning": self._facts["returning"],
            "excluded": dict(self._excluded),
            "unknown_count": len(unknown),
            "unknown_ids": unknown[:_UNKNOWN_IDS_KEPT],
            "cautions": list(filter(None, self._cautions())),
        }

    def _cautions(self) -> list[str | None]:
        cohort, overruled = self._cohort, self._facts["overruled"]
        hides_dates = not self._plan.rules.keeps(Kind.DATE)
        by_real_date = cohort.has_window and (cohort.by_real_date or not self._shifts)
        is_recent = bool(cohort.last_day and self._newest and self._newest - cohort.last_day < _LONGEST_SHIFT)
        return [
            f"The patient table or the notes now give {counted(overruled, 'returning patient')} another study id or "
            "shift. They keep those of the earlier deliveries."
            if overruled
            else None,
            "The notes were cut by real date, so a recipient who knows the window can narrow down their real dates."
            if hides_dates and by_real_date
            else None,
            "The last day is less than 52 weeks before the newest note, so for some patients the delivery ends where "
            "their real notes do. Repeated, that narrows down their shifts."
            if self._shifts and not by_real_date and is_recent
            else None,
            "This delivery has no last day, so it ends where the real notes do. A recipient who gets one every month "
            "can work out most patients' shifts."
            if self._shifts and self._plan.follows and not cohort.last_day and not by_real_date
            else None,
        ]
