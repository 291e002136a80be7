"""Dates. All of a patient's move by one secret shift, and keep the form in which they were written."""

import re
from datetime import date, timedelta
from functools import cache, cached_property

from apps.surrogates.core.date_parsing import Found, Reading, read_dates
from apps.surrogates.core.date_words import holidays, vocabulary
from apps.surrogates.core.date_writing import DateWriter
from apps.surrogates.core.language import any_of, has_cue, languages, words
from apps.surrogates.core.patient import Doubt, Mention, Patient, Rewrite
from apps.surrogates.core.replacers.ages import FOLDED_AGE, Ages
from apps.surrogates.core.replacers.shapes import Shapes
from apps.surrogates.core.spelling import TOKEN, Edit, cased_like, fold, fold_passage, spliced, tokens
from apps.surrogates.core.split_dates import Piece, split_dates
from apps.surrogates.core.timeline import Meant, Timeline, number_in, padding_lead

# What databases store for "unknown". Everybody knows these, so shifting one would publish the shift.
_PLACEHOLDER_DAYS = frozenset({date(1900, 1, 1), date(1899, 12, 30), date(1899, 12, 31), date(1840, 12, 31)})
_UNDATED = frozenset({"weekday", "holiday"})
_BESIDE = 24


class Dates:
    def __init__(self, patient: Patient) -> None:
        self._patient, self._language = patient, patient.language
        self._timeline = patient.use(Timeline)

    def surrogate(self, mention: Mention) -> Rewrite:
        dates = read_dates(mention.text, self._language).dates
        if not (dates and len(dates[0].fields) > 2) and (piece := self._pieces.get(mention)):
            edits, entity, doubt = self._shifted(piece.whole)
            own = [(start - piece.start, end - piece.start, new) for start, end, new in edits]
            own = [edit for edit in own if edit[1] > 0 and edit[0] < len(mention.text)]
            # A range that now runs into another month is one edit, which no piece can hold.
            if all(start >= 0 and end <= len(mention.text) for start, end, _ in own):
                return Rewrite(spliced(mention.text, own), entity, doubt)
        edits, entity, doubt = self._shifted(mention)
        return Rewrite(spliced(mention.text, edits), entity, doubt)

    @cached_property
    def _pieces(self) -> dict[Mention, Piece]:
        return split_dates(self._patient.mentions, self._language)

    def _shifted(self, mention: Mention) -> tuple[list[Edit], str, Doubt | None]:
        reading = read_dates(mention.text, self._language)
        writer = DateWriter(mention.text, reading.plain, self._language)
        edits = self._unread(mention.text, reading)
        doubt = Doubt.UNPARSED if edits else None
        dates = self._dates(mention, reading)
        shift = self._patient.shift_days
        if self._is_public(mention, dates):
            shift, doubt = self._decoy_shift(mention.text), Doubt.PUBLIC_DATE
        elif edits and not any("year" in meant.fields for meant in dates):
            shift = self._decoy_shift(mention.text)  # As likely a name, such as "Hospital 12 de Octubre".
        for meant in dates:
            edits += self._moved(meant, shift, mention, writer)
            doubt = doubt or (Doubt.UNPARSED if meant.impossible else None)
        for found in reading.dates:
            if place := found.fields.get("weekday"):
                weekday = vocabulary(self._language, "weekdays")[reading.plain[slice(*place)]].number
                edits.append((*place, writer.word("weekdays", place, (weekday + shift) % 7)))
            elif "holiday" in found.fields:
                edits.append(self._other_holiday(mention.text, reading, found))
                doubt = Doubt.PUBLIC_DATE
        return edits, _entity(mention, dates), doubt

    def generalised(self, mention: Mention) -> Rewrite | None:
        """The year, unless it shows an age over 89."""
        dates = self._dates(mention, read_dates(mention.text, self._language))
        years = sorted({(self._timeline.birth(m.day) or m.day).year for m in dates if "year" in m.fields})
        if not years:
            return None
        if self._patient.policy.fold_ages:
            now = self._timeline.latest or date.today()
            if now.year - years[0] >= FOLDED_AGE:
                return None
        return Rewrite("-".join(map(str, years)), _entity(mention, dates))

    def _dates(self, mention: Mention, reading: Reading) -> list[Meant]:
        dated = [found for found in reading.dates if found.fields and not _UNDATED & found.fields.keys()]
        if len(dated) == 1:
            return [self._timeline.meant(mention, dated[0])]
        near = next((self._timeline.meant(mention, found).day for found in dated if "year" in found.fields), None)
        dates = [self._timeline.meant(mention, found, near) for found in dated]
        # A day that stands alone, as in "March 3, 5 and 9", is in the month of the nearest date that has one.
        months = [at for at, found in enumerate(dated) if len(found.fields.keys() - {"year", "day"}) > 0]
        for at, found in enumerate(dated):
            if months and found.fields.keys() == {"day"}:
                beside = dates[min(months, key=lambda other: abs(other - at))].day
                dates[at] = self._timeline.meant(mention, found, beside)
        return dates

    def _moved(self, meant: Meant, shift: int, mention: Mention, writer: DateWriter) -> list[Edit]:
        fields = meant.fields
        moved = meant.day + timedelta(days=shift)
        if "year" in fields and (years := self._birth_years(meant, mention)):
            moved = _years_later(moved, years)
        start, end = fields.get("year", (0, 0))
        # Most dates show their own padding, and the note's habit is slow to find.
        shows = any(name in fields and padding_lead(writer.plain[slice(*fields[name])]) for name in ("day", "month"))
        pads = (
            "month" in fields and (not shows or "last_day" in fields) and self._timeline.pads(mention.note, end - start)
        )
        if "last_day" not in fields:
            return writer.edits(fields, moved, pads=pads)
        days = number_in(mention.text[slice(*fields["last_day"])]) - meant.day.day
        if days < 0:  # "March 30-2" runs into April.
            days += ((meant.day.replace(day=28) + timedelta(days=4)).replace(day=1) - timedelta(days=1)).day
        return writer.range_edits(fields, moved, moved + timedelta(days=days), pads=pads)

    def _birth_years(self, meant: Meant, mention: Mention) -> int:
        """How many years later a birth date must be, to agree with an age that is folded or jittered."""
        ages, (start, end) = self._patient.use(Ages), meant.fields["year"]
        is_recent = end - start > 2 and self._timeline.last_possible_year - meant.day.year < FOLDED_AGE
        if is_recent and not ages.jitter and ages.oldest < FOLDED_AGE:
            return 0
        now, born = self._timeline.latest, self._timeline.birth(meant.day)
        if self._timeline.is_birth(mention):
            born = (born if meant.is_full else self._timeline.birth_in(meant.day.year)) or meant.day
        if born is None:
            # Whatever stands before it, a date that fits a stated age over 89 is taken for the birth date.
            if not (now and meant.is_full and now.year - meant.day.year >= FOLDED_AGE <= ages.oldest):
                return 0
            born = meant.day
        age = now.year - born.year - ((now.month, now.day) < (born.month, born.day)) if now else ages.oldest
        return age - ages.released(age)

    def _is_public(self, mention: Mention, dates: list[Meant]) -> bool:
        if not dates:
            return False
        context = mention.in_context()
        if dates[0].day in _PLACEHOLDER_DAYS or has_cue(self._language, "dates.public_cues", context):
            return True
        if not dates[0].is_full and has_cue(self._language, "dates.more_public_cues", context):
            return True
        # A holiday that is named beside its date, and that stays in the text, tells what the date was.
        if not _any_holiday(self._language).search(context):
            return False
        start = context.index("<")
        beside = context[max(start - _BESIDE, 0) : start] + "<>" + fold_passage(mention.gap[:_BESIDE])
        named = _holiday_beside(self._language).search(beside.replace("’", "'"))
        return bool(named and holidays(self._language)[named[1] or named[2]][1] == dates[0].day.month)

    def _decoy_shift(self, text: str) -> int:
        """A shift that says nothing about the patient's own."""
        return -self._patient.draw("decoy", fold(text)).between(1, 364)

    def _other_holiday(self, text: str, reading: Reading, found: Found) -> Edit:
        known, written = holidays(self._language), reading.plain[found.start : found.end]
        others = [name for name, month in known.values() if month != known[written][1]]
        other = self._patient.draw("holiday", written).choice(others)
        return found.start, found.end, cased_like(text[found.start : found.end], other)

    def _unread(self, text: str, reading: Reading) -> list[Edit]:
        """Whatever else the span holds is replaced by shape, but for words such as "last" and "of"."""
        edits: list[Edit] = []
        for token in TOKEN.finditer(reading.rest):
            if fold(token[0]) not in _plain_words(self._language):
                edits.append((*token.span(), self._unread_token(text[slice(*token.span())])))
        return edits

    def _unread_token(self, token: str) -> str:
        """A number that may be a day, month or year becomes another that could be."""
        if token.isdecimal() and (len(token) <= 2 or (len(token) == 4 and token[:2] in ("19", "20"))):
            near = range(1, 13 if len(token) == 2 else 5) if len(token) <= 2 else range(int(token) - 3, int(token))
            return str(self._patient.draw("unread", token).choice([n for n in near if n != int(token)])).zfill(
                len(token)
            )
        return self._patient.use(Shapes).text(token)


@cache
def _plain_words(language: str) -> frozenset[str]:
    fields = ("dates.fillers", "dates.links", "dates.ranges")
    return frozenset(word for source in languages(language) for word in words(source, *fields))


@cache
def _any_holiday(language: str) -> re.Pattern[str]:
    return re.compile(any_of(holidays(language)).replace("'", "['’]"))


@cache
def _holiday_beside(language: str) -> re.Pattern[str]:
    name = any_of(holidays(language))
    return re.compile(rf"\b({name})[ ,(:-]*(?:on |el )?<>|<>[ ,(-]*({name})\b")


def _years_later(day: date, years: int) -> date:
    return day.replace(year=day.year + years, day=min(day.day, 28) if day.month == 2 else day.day)


def _entity(mention: Mention, dates: list[Meant]) -> str:
    if dates and all(meant.is_full or "day" in meant.fields for meant in dates):
        return " ".join(meant.day.isoformat() for meant in dates)
    return " ".join(tokens(mention.text))
