"""Applies a cohort to a corpus, and settles each patient's id and shift."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from typing import Any

from django.db.models import Q

from apps.base.core.errors import InputError
from apps.base.templatetags.figures import counted
from apps.corpora.core import notes as core
from apps.corpora.core.kinds import Kind
from apps.corpora.core.people import PatientRecord
from apps.corpora.models import Note
from apps.corpora.people import patient_records
from apps.corpora.reading import between
from apps.releases.core.cohort import Exclusion, day_of
from apps.releases.core.metadata import given_shift
from apps.releases.making.patients import directory_of
from apps.releases.models import AnswerKey, Plan
from apps.surrogates.core import language, rewriting
from apps.surrogates.core.keys import Key
from apps.surrogates.core.patient import Patient
from apps.surrogates.core.policies import Action

_LONGEST_SHIFT = 52 * 7  # Days.
_UNKNOWN_IDS_KEPT = 1000
_BLANK = core.Note("", "")


@dataclass(frozen=True, slots=True)
class Member:
    """A patient of the cohort. With no `released_id` the key, or chance, gives one; with no shift, dates stay put."""

    patient: int
    notes: list[int]
    released_id: str | None
    shift_days: int | None


@dataclass(slots=True)
class Census:
    """Counts of some patients and their notes, which add up over a corpus."""

    facts: Counter[str] = field(default_factory=Counter)
    excluded: Counter[str] = field(default_factory=Counter)
    newest: int = 0  # The latest note's day, as an ordinal.

    def as_dict(self) -> dict[str, Any]:
        return {"facts": self.facts, "excluded": self.excluded, "newest": self.newest}

    def add(self, other: dict[str, Any]) -> None:
        self.facts.update(other["facts"])
        self.excluded.update(other["excluded"])
        self.newest = max(self.newest, other["newest"])


class Selector:
    def __init__(self, plan: Plan, key: Key, as_of: datetime | None = None) -> None:
        """Notes that are imported after `as_of` are left out, so that every part sees the same corpus."""
        self._plan, self._key, self._cohort, self._language = plan, key, plan.criteria, plan.project.language
        self._shifts = plan.rules.actions[Kind.DATE] == Action.SURROGATE
        order = plan.rules.date_order
        self._day_first = order == "day-first" or (
            order == "auto" and language.value(self._language, "dates.day_first")
        )
        notes = plan.source.notes.filter(Q(job=None) | Q(job__finished_at__lte=as_of) if as_of else Q())
        listed = None if plan.corrects else self._cohort.patients
        self._listed = None if listed is None else directory_of(notes).surely(listed)
        self._failed = set(plan.left_out)
        self._series = list(plan.earlier.in_series().values_list("corpus", flat=True)) if plan.earlier else []
        self.originals = plan.corrects.originals() if plan.corrects else notes

    @property
    def basis(self) -> list[int] | None:
        return sorted(self._listed.patients) if self._listed else None

    def select(self, patients: tuple[int, int]) -> tuple[list[Member], Census]:
        """The cohort's members in a range of patients."""
        notes = self.originals.filter(between(*patients))
        if corrects := self._plan.corrects:  # Or SQLite would list the whole release for each range.
            copies = Note.with_drafts.filter(between(*patients), corpus=corrects.corpus_id)
            notes = Note.objects.filter(id__in=copies.values("source"))
        rows = list(notes.defer("text", "folded").order_by("patient", "id"))
        grouped = {patient: list(own) for patient, own in groupby(rows, key=lambda row: row.patient_id)}
        records, crosswalk = patient_records(grouped) if self._plan.use_table else {}, self._crosswalk(list(grouped))
        settled, members, census = self._settled(rows), [], Census()
        for patient, own in grouped.items():
            record = records.get(patient) or PatientRecord("")
            given = record.study_id if own[0].patient_ref is not None else None, self._given_shift(own, record)
            released_id, shift = crosswalk.get(patient) or (given[0], self._shift(own[0], given[1]))
            reasons = [(row, self._exclusion(row, shift, settled.get(row.id), census)) for row in own]
            census.excluded.update(reason.value for _, reason in reasons if reason)
            if kept := [row.id for row, reason in reasons if not reason]:
                members.append(Member(patient, kept, released_id, shift))
                census.facts.update(notes=len(kept), patients=1)
                census.facts["returning"] += patient in crosswalk
                census.facts["study_ids"] += bool(given[0]) and given[0] == released_id
                census.facts["given_shifts"] += given[1] is not None and given[1] == shift
                census.facts["overruled"] += given[0] not in (None, released_id) or given[1] not in (None, shift)
        return members, census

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

    def _exclusion(self, row: Note, shift: int | None, settled: Exclusion | None, census: Census) -> Exclusion | None:
        is_new = not self._plan.corrects
        reasons = {
            settled,
            Exclusion.NOT_LISTED if self._listed and row.patient_id not in self._listed.patients else None,
            Exclusion.OTHER_METADATA if is_new and not self._cohort.selects(row.meta) else None,
            self._by_date(row, shift, census) if is_new and self._cohort.has_window else None,
            Exclusion.OPTED_OUT if row.withheld_at else None,
            Exclusion.EXCLUDED_TYPE if is_new and self._cohort.excludes(row.meta) else None,
            Exclusion.FAILED if row.id in self._failed else None,
        }
        return next((reason for reason in Exclusion if reason in reasons), None)

    def _by_date(self, row: Note, shift: int | None, census: Census) -> Exclusion | None:
        day = day_of(row.meta.get(self._cohort.date_field), day_first=bool(self._day_first))
        if day is None:
            return Exclusion.UNDATED
        census.newest = max(day.toordinal(), census.newest)
        return None if self._cohort.covers(day, shift or 0) else Exclusion.OUTSIDE_WINDOW

    def tally(self, census: Census) -> dict[str, Any]:
        own = {name: census.facts[name] for name in ("notes", "patients", "study_ids", "given_shifts")}
        unknown = self._listed.unknown if self._listed else []
        if self._plan.corrects:
            before = self._plan.corrects.selection
            return {**before, **own, "excluded": dict(Counter(before["excluded"]) + census.excluded)}
        return {
            **own,
            "total": own["notes"] + census.excluded.total(),
            "returning": census.facts["returning"],
            "excluded": dict(census.excluded),
            "unknown_count": len(unknown),
            "unknown_ids": unknown[:_UNKNOWN_IDS_KEPT],
            "cautions": list(filter(None, self._cautions(census))),
        }

    def _cautions(self, census: Census) -> list[str | None]:
        cohort, overruled = self._cohort, census.facts["overruled"]
        hides_dates = not self._plan.rules.keeps(Kind.DATE)
        by_real_date = cohort.has_window and (cohort.by_real_date or not self._shifts)
        is_recent = bool(cohort.last_day and 0 < census.newest < cohort.last_day.toordinal() + _LONGEST_SHIFT)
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
