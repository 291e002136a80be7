"""Which of a corpus's notes a release takes, and why it leaves the others out."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import StrEnum
from typing import Any

from apps.base.core.errors import ClinSynthError, InputError
from apps.formats.core.dates import order_shown, parse_date

COHORT_VERSION = 1

Values = Mapping[str, tuple[str, ...]]


class Exclusion(StrEnum):
    """A note counts under the first of these that fits it. The values are stored."""

    RELEASED = "already_released"
    NOT_LISTED = "not_listed"
    OTHER_METADATA = "other_metadata"
    UNDATED = "undated"
    OUTSIDE_WINDOW = "outside_window"
    OPTED_OUT = "opted_out"
    EXCLUDED_TYPE = "excluded_type"
    UNSEEN = "unseen_by_layer"
    FAILED = "failed"

    @property
    def caption(self) -> str:
        return _CAPTIONS[self]


_CAPTIONS = {
    Exclusion.RELEASED: "In an earlier delivery",
    Exclusion.NOT_LISTED: "Patient not on the list",
    Exclusion.OTHER_METADATA: "Metadata does not match",
    Exclusion.UNDATED: "No date that can be read",
    Exclusion.OUTSIDE_WINDOW: "Outside the dates",
    Exclusion.OPTED_OUT: "Patient opted out",
    Exclusion.EXCLUDED_TYPE: "Excluded note type or value",
    Exclusion.UNSEEN: "The layer never saw it",
    Exclusion.FAILED: "Failed, and was left out",
}


@dataclass(frozen=True, slots=True)
class Cohort:
    """Confidential: it holds patients' ids and metadata values. By default it takes every note.

    A note must have one of the values in `only` for each field there, and none of those in `without`. Both ends of
    the window are included.
    """

    patients: tuple[str, ...] | None = None
    date_field: str = ""
    first_day: date | None = None
    last_day: date | None = None
    by_real_date: bool = False
    only: Values = field(default_factory=dict)
    without: Values = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.has_window and not self.date_field:
            raise ClinSynthError("To select by date, name the metadata field that holds each note's date.")
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise ClinSynthError("The first day comes after the last.")
        if self.patients is not None and not self.patients:
            raise ClinSynthError("The patient list is empty.")

    @property
    def has_window(self) -> bool:
        return bool(self.first_day or self.last_day)

    @property
    def fields(self) -> list[str]:
        return [*([self.date_field] if self.has_window else []), *self.only, *self.without]

    def selects(self, meta: Mapping[str, Any]) -> bool:
        return all(_has(meta.get(name), values) for name, values in self.only.items())

    def excludes(self, meta: Mapping[str, Any]) -> bool:
        return any(_has(meta.get(name), values) for name, values in self.without.items())

    def covers(self, day: date, shift_days: int) -> bool:
        try:
            day += timedelta(days=0 if self.by_real_date else shift_days)
        except OverflowError:
            return False
        return (self.first_day or day) <= day <= (self.last_day or day)

    def as_dict(self) -> dict[str, Any]:
        return {
            "version": COHORT_VERSION,
            "patients": None if self.patients is None else list(self.patients),
            "date_field": self.date_field,
            "first_day": self.first_day and self.first_day.isoformat(),
            "last_day": self.last_day and self.last_day.isoformat(),
            "by_real_date": self.by_real_date,
            "only": {name: list(values) for name, values in self.only.items()},
            "without": {name: list(values) for name, values in self.without.items()},
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Cohort":
        if stored["version"] > COHORT_VERSION:
            raise ClinSynthError("This cohort was made by a newer ClinSynth; upgrade to use it.")
        first, last = (stored[end] and date.fromisoformat(stored[end]) for end in ("first_day", "last_day"))
        only, without = ({name: tuple(each) for name, each in stored[rule].items()} for rule in ("only", "without"))
        patients = None if stored["patients"] is None else tuple(stored["patients"])
        return cls(patients, stored["date_field"], first, last, stored["by_real_date"], only, without)


EVERY_NOTE = Cohort()


def _has(value: Any, wanted: tuple[str, ...]) -> bool:
    """Case and outer spaces do not count, since an excluded type must not slip through as "PSYCH "."""
    if isinstance(value, list):
        return any(_has(each, wanted) for each in value)
    shown = (value if isinstance(value, str) else json.dumps(value)).strip().casefold()
    return value is not None and any(shown == each.strip().casefold() for each in wanted)


def day_of(value: Any, *, day_first: bool) -> date | None:
    """The day that a metadata value gives, in any form that a table may have it."""
    if not isinstance(value, str | int):
        return None
    written = str(value).strip()
    if compact := re.fullmatch(r"(\d{8})\d{4,6}", written):
        written = compact[1]
    try:
        return parse_date(written, order_shown(written) or ("dmy" if day_first else "mdy"))
    except InputError:
        return None
