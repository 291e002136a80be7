"""Writes a date in the form of another: its order, padding, month names and ordinals."""

from datetime import date

from apps.surrogates.core.date_parsing import ROMAN_MONTHS
from apps.surrogates.core.date_words import forms, spoken_year, vocabulary, word_of
from apps.surrogates.core.language import languages, value
from apps.surrogates.core.spelling import Edit, cased_like, spliced
from apps.surrogates.core.timeline import padding_lead

Fields = dict[str, tuple[int, int]]


class DateWriter:
    """Makes the edits to one span. `plain` is its `text` in lower case and without accents."""

    def __init__(self, text: str, plain: str, language: str) -> None:
        self._text, self.plain, self._language = text, plain, language

    def edits(self, fields: Fields, day: date, *, pads: bool) -> list[Edit]:
        return [(*place, self._field(name, fields, day, pads)) for name, place in fields.items()]

    def range_edits(self, fields: Fields, first: date, last: date, *, pads: bool) -> list[Edit]:
        """For "March 3-5" or "3-5 March", which needs a second month if the shift carries it over a month's end."""
        opening = {name: place for name, place in fields.items() if name != "last_day"}
        closing = {**opening, "day": fields["last_day"]}
        if (first.year, first.month) == (last.year, last.month):
            return [*self.edits(opening, first, pads=pads), (*closing["day"], self._field("day", closing, last, pads))]
        (day_start, day_end), (last_start, last_end) = fields["day"], fields["last_day"]
        start, end = min(fields.values())[0], max(fields.values())[1]

        def whole(own: Fields, day: date, stop: int, unwanted: Edit) -> str:
            edits = [edit for edit in self.edits(own, day, pads=pads) if edit[1] <= stop]
            return spliced(self._text[:stop], [*edits, unwanted])[start:]

        # The first date needs the year only if the last one is in another.
        stop = end if first.year != last.year else max(last_end, fields.get("month_name", (0, 0))[1])
        opened = whole(opening, first, stop, (day_end, last_end, ""))
        closed = whole(closing, last, end, (day_start, last_start, ""))
        return [(start, end, opened + self._text[day_end:last_start] + closed)]

    def word(self, field: str, place: tuple[int, int], number: int) -> str:
        """Another month, weekday, season or day, in the language, length and case of the one written here."""
        written = self._text[slice(*place)]
        plain = self.plain[slice(*place)]
        old = word_of(plain, self._language, field)
        # What is only like a month may be a name, so that never stays.
        if number == old.number and plain in vocabulary(self._language, field):
            return written
        options = forms(old.language, field)[number]
        abbreviated = field in ("months", "weekdays") and len(written) < 6 and old.form > 0
        # "May" is its own abbreviation, which only what is around it can tell.
        if field == "months" and len(set(forms(old.language, field)[old.number])) == 1:
            abbreviated = self.plain[place[1] : place[1] + 1] in tuple(".-/0123456789")
            abbreviated |= self.plain[: place[0]].endswith(tuple(f"{digit}-" for digit in range(10)))
        is_counted = field == "days" and value(old.language, "dates.counted_days")
        new = options[old.form if is_counted or field == "quarters" else abbreviated]
        return cased_like(written, new.replace("-", " ") if "-" in plain and "-" not in written else new)

    def _field(self, name: str, fields: Fields, day: date, pads: bool) -> str:
        start, end = fields[name]
        match name:
            case "year":
                return self._year((start, end), day.year)
            case "roman":
                roman = ROMAN_MONTHS[day.month - 1]
                return roman if self._text[start:end].islower() else roman.upper()
            case "month":
                return f"{day.month:02}" if self._is_padded(name, fields, pads) else str(day.month)
            case "day":
                number = f"{day.day:02}" if self._is_padded(name, fields, pads) else str(day.day)
                return number + self._suffix(self._text[start:end].lstrip("0123456789"), day.day)
            case "month_name":
                return self.word("months", (start, end), day.month - 1)
            case "day_word":
                return self.word("days", (start, end), day.day - 1)
            case "quarter" | "half":
                part = (day.month - 1) // (3 if name == "quarter" else 6)
                return str(part + 1) if end - start == 1 else self.word("quarters", (start, end), part)
            case _:
                return self.word("seasons", (start, end), day.month % 12 // 3)

    def _year(self, place: tuple[int, int], year: int) -> str:
        written = self.plain[slice(*place)]
        if written.isdecimal():
            return f"{year:04}"[-len(written) :]
        if "." in written:
            return f"{year:,}".replace(",", ".")
        is_listed, spoken = written in vocabulary(self._language, "years"), spoken_year(year, self._language)
        in_words = 0 <= year - 2000 < len(forms(self._language, "years"))
        if is_listed and in_words:
            return self.word("years", place, year - 2000)
        new = spoken or (forms(self._language, "years")[year - 2000][0] if in_words else str(year))
        return cased_like(self._text[slice(*place)], new)

    def _is_padded(self, name: str, fields: Fields, pads: bool) -> bool:
        for shown_by in (name, "day", "month"):
            if shown_by in fields and (lead := padding_lead(self.plain[slice(*fields[shown_by])])):
                return lead > 0
        if "month" in fields:
            return pads or min(fields.values()) == fields.get("year") or self._is_compact(fields[name])
        # "12Sep2023" and "12-Sep-2023" come from machines, and "12 Sep" from people.
        return (
            "month_name" in fields
            and "year" in fields
            and " " not in self.plain[min(fields.values())[0] : max(fields.values())[1]]
        )

    def _is_compact(self, place: tuple[int, int]) -> bool:
        return self.plain[place[1] : place[1] + 1].isdecimal()

    def _suffix(self, written: str, day: int) -> str:
        written = written.lstrip(". ")
        if written.isdecimal() or not written:
            return ""
        for language in languages(self._language):
            suffixes: dict[str, list[int]] = value(language, "dates.ordinals")
            if written.lower().replace("°", "º") in suffixes:
                suffix = next(suffix for suffix, days in suffixes.items() if day in days or not days)
                return suffix.upper() if written.isupper() else suffix
        return ""
