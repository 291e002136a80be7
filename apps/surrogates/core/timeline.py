"""What one patient's written dates mean: the order of day and month, and the year where it is left out."""

import re
from calendar import monthrange
from collections import Counter
from datetime import date
from functools import cached_property
from typing import NamedTuple

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.date_parsing import ROMAN_MONTHS, Found, read_dates
from apps.surrogates.core.date_words import vocabulary, word_of, year_of
from apps.surrogates.core.language import has_cue, value
from apps.surrogates.core.patient import Mention, Patient
from apps.surrogates.core.spelling import fold_passage

_LATEST_SHORT_YEAR = 35  # '35 is 2035, and '36 is 1936.
_NO_ANCHOR = date(2022, 7, 15)
_LONG_YEAR = re.compile(r"(?=(2[01]\d\d))")
_NUMBER = re.compile(r"\d+")


class Meant(NamedTuple):
    """A written date's day, or its midpoint if it is partial, with `a` and `b` settled as day and month."""

    day: date
    fields: dict[str, tuple[int, int]]
    impossible: bool = False

    @property
    def is_full(self) -> bool:
        return "year" in self.fields and ("day" in self.fields or "day_word" in self.fields)


class Timeline:
    def __init__(self, patient: Patient) -> None:
        self._patient, self._language = patient, patient.language
        self._mentions = [mention for mention in patient.mentions if mention.kind == Kind.DATE]

    def meant(self, mention: Mention, found: Found, near: date | None = None) -> Meant:
        """`near` is a date in the same span, which says more about a missing year than the rest of the note does."""
        fields, written = self._written(mention, found)
        month, day = self._month_and_day(written)
        if "year" in written:
            year = self._year(written["year"], mention)
            month, day = (month, day or 15) if month else (7, 2)
        else:
            anchor = near or self._anchors.get(mention.note) or self.latest or _NO_ANCHOR
            month, day = month or anchor.month, day or 15
            year = anchor.year + (anchor.month - month > 6) - (month - anchor.month > 6)
            if (month, day) == (2, 29):
                year -= year % 4
        last = 28 if day <= 28 else monthrange(year, month)[1]
        return Meant(date(year, month, min(day, last)), fields, day > last)

    def _written(self, mention: Mention, found: Found) -> tuple[dict[str, tuple[int, int]], dict[str, str]]:
        """Where each field is, and its text."""
        plain = read_dates(mention.text, self._language).plain
        fields = self._ordered(found.fields, plain, mention.note)
        return fields, {name: plain[start:end] for name, (start, end) in fields.items()}

    def _month_and_day(self, written: dict[str, str]) -> tuple[int, int]:
        """Zero for what is not written."""
        month = day = 0
        if "month" in written:
            month = int(written["month"])
        elif "month_name" in written:
            month = word_of(written["month_name"], self._language, "months").number + 1
        elif "roman" in written:
            month = ROMAN_MONTHS.index(written["roman"]) + 1
        elif "season" in written:
            month = 3 * vocabulary(self._language, "seasons")[written["season"]].number + 1
        elif part := written.get("quarter") or written.get("half"):
            number = int(part) - 1 if part.isdecimal() else vocabulary(self._language, "quarters")[part].number
            month, day = (3 * number + 2, 0) if "quarter" in written else (6 * number + 4, 1)
        if "day" in written:
            day = number_in(written["day"])
        elif "day_word" in written:
            day = vocabulary(self._language, "days")[written["day_word"]].number + 1
        return month, day

    def _written_year(self, written: str) -> int:
        if written[0].isdecimal():
            return int(written.replace(".", ""))
        return year_of(written, self._language)

    def _year(self, written: str, mention: Mention) -> int:
        year = self._written_year(written)
        if len(written) > 2:
            return year
        year += 2000 if year <= _LATEST_SHORT_YEAR else 1900
        return year - 100 if self.is_birth(mention) and self.latest and year > self.latest.year else year

    def _ordered(self, fields: dict[str, tuple[int, int]], plain: str, note: str) -> dict[str, tuple[int, int]]:
        if "a" not in fields:
            return fields
        ordered = dict(fields)
        first, second = ordered.pop("a"), ordered.pop("b")
        lead = _day_first_lead(fields, plain) or self._usual_lead(note)
        ordered["day"], ordered["month"] = (first, second) if lead > 0 else (second, first)
        return ordered

    def _usual_lead(self, note: str) -> int:
        """The policy decides, or else the note's unambiguous dates, the patient's, and last the language."""
        if (order := self._patient.policy.date_order) != "auto":
            return 1 if order == "day-first" else -1
        leads = self._habits[0]
        return leads[note] or leads.total() or (1 if value(self._language, "dates.day_first") else -1)

    def pads(self, note: str, year_digits: int) -> bool:
        """Whether this note's writer would put a zero before a month or day, for a date that does not show it."""
        lead = self._habits[1][note, year_digits]
        return lead > 0 if lead else year_digits > 0

    @cached_property
    def _habits(self) -> tuple[Counter[str], Counter[tuple[str, int]]]:
        orders: Counter[str] = Counter()
        padding: Counter[tuple[str, int]] = Counter()
        for mention in self._mentions:
            reading = read_dates(mention.text, self._language)
            for found in reading.dates:
                if "a" in found.fields:
                    # A pair with no year may be a score or a fraction, and says nothing of the order.
                    orders[mention.note] += "year" in found.fields and _day_first_lead(found.fields, reading.plain)
                    start, end = found.fields.get("year", (0, 0))
                    padding[mention.note, end - start] += sum(
                        padding_lead(reading.plain[slice(*found.fields[n])]) for n in "ab"
                    )
        return orders, padding

    @cached_property
    def last_possible_year(self) -> int:
        """No date of the patient's is later. This is much quicker to find than `latest`."""
        years = _LONG_YEAR.findall(" ".join([mention.text for mention in self._mentions]))
        return max([2000 + _LATEST_SHORT_YEAR, *map(int, years)])

    def birth_in(self, year: int) -> date | None:
        return min((day for day in self._births.values() if day.year == year), default=None)

    def birth(self, day: date) -> date | None:
        """The birth date that this is, in whichever century, if the patient table or any mention says so."""
        return self._births.get((day.year % 100, day.month, day.day))

    @cached_property
    def _births(self) -> dict[tuple[int, int, int], date]:
        known = self._patient.known
        days = [self.meant(mention, found).day for mention, found in self._dated if self.is_birth(mention)]
        days = [*sorted(days, reverse=True), *([known.birth_date] if known and known.birth_date else [])]
        return {(day.year % 100, day.month, day.day): day for day in days}

    def is_birth(self, mention: Mention) -> bool:
        if "(" in mention.after[:2] and has_cue(self._language, "dates.birth_cue_after", fold_passage(mention.after)):
            return True
        return has_cue(self._language, "dates.birth_cue", fold_passage(mention.before[-20:]) + "<")

    @cached_property
    def _dated(self) -> list[tuple[Mention, Found]]:
        """The dates that have a year."""
        read = [(mention, read_dates(mention.text, self._language)) for mention in self._mentions]
        return [(mention, found) for mention, reading in read for found in reading.dates if "year" in found.fields]

    @cached_property
    def _anchors(self) -> dict[str, date]:
        """The latest full date in each note, other than a birth date."""
        known = self._patient.known.birth_date if self._patient.known else None
        births = {self._short(mention, found) for mention, found in self._dated if self.is_birth(mention)}
        if known:
            births.add((known.year % 100, known.month, known.day))
        anchors: dict[str, date] = {}
        for mention, found in self._dated:
            if len(found.fields) > 2 and self._short(mention, found) not in births:
                day = self.meant(mention, found).day
                anchors[mention.note] = max(day, anchors.get(mention.note, day))
        return anchors

    def _short(self, mention: Mention, found: Found) -> tuple[int, int, int]:
        """A date without its century, which for a birth date is not known until the other dates are."""
        _, written = self._written(mention, found)
        return self._written_year(written["year"]) % 100, *self._month_and_day(written)

    @cached_property
    def latest(self) -> date | None:
        return max(self._anchors.values(), default=None)


def number_in(written: str) -> int:
    """3 for "3rd"."""
    return int(written) if written.isdecimal() else int(_NUMBER.findall(written)[0])


def padding_lead(written: str) -> int:
    """1 for "03", -1 for "3", and 0 for "13", which does not show."""
    return 1 if written[0] == "0" else -1 if number_in(written) < 10 else 0


def _day_first_lead(fields: dict[str, tuple[int, int]], plain: str) -> int:
    first, second = int(plain[slice(*fields["a"])]), int(plain[slice(*fields["b"])])
    return 1 if first > 12 else -1 if second > 12 else 0
