"""Finds the dates in a span, and where each of their fields is written."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from apps.surrogates.core.language import any_of, languages, phrases, value
from apps.surrogates.core.spelling import fold

_TIME = (
    r"(?:(?<![\d/.:-])|(?<=\d{4}[:-]))(?:[01]?\d|2[0-4]):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?(?: (?=[+-]\d{4}\b))?)?"
    r"(?:[+-](?:0\d|1[0-4]):?[0-5]\d(?![\d/.-]))?|(?<![\d/.-])\d{1,2} ?[ap]\.?m\b"
)
_YEAR = r"(?:18|19|20|21)\d\d"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH = r"(?:1[0-2]|0?[1-9])"
_CLOCK = r"(?:[01]\d|2[0-3])[0-5]\d"
_MOST_LISTED = 6
_SEPARATOR = r"\s*[-/.\\_‐-―]+\s*"
ROMAN_MONTHS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_FREE = "\0"  # Stands where a date has been found already.


class Found(NamedTuple):
    """One written date. `a` and `b` are a day and a month in either order."""

    start: int
    end: int
    fields: dict[str, tuple[int, int]]


class Reading(NamedTuple):
    dates: tuple[Found, ...]
    plain: str  # The span in lower case and without accents, at the same offsets.
    rest: str  # The same, with dates and times of day blanked out.


class Word(NamedTuple):
    """A month, weekday, season or day in words. `form` is 0 in full, and higher when abbreviated."""

    language: str
    number: int
    form: int


@cache
def forms(language: str, field: str) -> list[list[str]]:
    """The ways to write each month, weekday, season, day, or year from 2000 on."""
    if field == "years":
        openings, numbers = phrases(language, "dates.year_words"), phrases(language, "dates.numbers")
        return [[openings[0]], *([f"{opening} {number}" for opening in openings] for number in numbers)]
    return [phrase.split("/" if field == "days" else " ") for phrase in phrases(language, f"dates.{field}")]


@cache
def vocabulary(language: str, field: str) -> dict[str, Word]:
    """Notes mix languages, and users forget to name one, so the others' words are known too."""
    found: dict[str, Word] = {}
    for source in languages(language):
        for number, written in enumerate(forms(source, field)):
            for form, word in enumerate(written):
                # Not their abbreviations: the "ago" of "two days ago" is not the Spanish August.
                if source == language or form == 0 or field == "years":
                    found.setdefault(fold(word), Word(source, number, form))
    return found


@cache
def holidays(language: str) -> dict[str, tuple[str, int]]:
    """Each folded holiday's name and month."""
    named = [phrase.rpartition(" ") for phrase in phrases(language, "dates.holidays")]
    return {fold(name): (name, int(month)) for name, _, month in named}


@cache
def _patterns(language: str) -> list[re.Pattern[str]]:
    """From the fullest form to the barest, since each takes its text away from those after it."""

    def everywhere(field: str) -> str:
        return any_of(word for source in languages(language) for word in fold(value(source, field)).split())

    def word(name: str, options: str) -> str:
        return rf"(?<![a-z])(?P<{name}>{options})(?![a-z])"

    suffix = rf"(?:{any_of(s for source in languages(language) for s in value(source, 'dates.ordinals') if s)}|°)"
    ordinal = rf"(?:{suffix}(?![a-z]))?"
    month = word("month_name", any_of(vocabulary(language, "months")))
    link = rf"[\s,./_‐-―-]*(?:(?:{everywhere('dates.links')})\s+){{0,2}}"
    until = rf"(?:\s*[-‐-―&]\s*|\s+(?:{everywhere('dates.ranges')})\s+(?:the\s+|el\s+)?)"
    day, last = rf"(?<!\d)(?P<day>{_DAY}{ordinal})(?!\d)", rf"(?P<last_day>{_DAY}{ordinal})(?![\d/])"
    day_word = word("day_word", any_of(vocabulary(language, "days")))
    year_word = rf"(?:{any_of(vocabulary(language, 'years'))})(?![a-z])"
    long_year = rf"{_YEAR}|1\.9\d\d|2\.0\d\d|{year_word}"
    year, any_year = rf"(?P<year>{long_year})(?!\d)", rf"['’]?(?P<year>{long_year}|\d\d)(?!\d)"
    a_b = rf"(?<!\d)(?P<a>{_DAY})(?P<mark>[-/.])(?P<b>{_DAY})"
    clock = rf"(?:(?:t|@|,? (?:at |@ ?)?)(?!{_YEAR}(?!\d)){_CLOCK}(?:[0-5]\d)?(?!\d))?"
    not_a_day = rf"(?!{link}(?:{any_of(vocabulary(language, 'months'))})(?![a-z]))"
    short_year = rf"{month}{link}(?P<year>\d\d)(?![\da-z])"
    sources = [
        rf"(?<![\d/])(?P<year>{_YEAR})(?P<mark>[-/. _])(?P<month>{_MONTH})(?P=mark)(?P<day>{_DAY})(?![\d/]){clock}",
        rf"{a_b}(?P=mark)(?P<year>{_YEAR}|\d\d)(?!\d){clock}",
        rf"(?<![\d/])(?P<month>{_MONTH})/{day}-(?P<last_day>{_DAY})/(?P<year>{_YEAR})(?!\d)"
        if not value(language, "dates.day_first")
        else "(?!)",
        rf"(?<!\d)(?P<a>0?{_DAY}){_SEPARATOR}(?P<b>0?{_DAY}){_SEPARATOR}{year}",
        rf"(?<!\d)(?P<a>{_DAY})\s*[/ ]\s*(?P<b>{_DAY})\s*[/ ]\s*(?P<year>{_YEAR}|\d\d)(?![\d/])",
        rf"(?<!\d)(?P<year>{_YEAR})(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)(?:t?{_CLOCK}(?:[0-5]\d)?(?:[+-]\d{{4}})?)?(?!\d)",
        rf"(?<!\d)(?P<a>[0-3]\d)(?P<b>[0-3]\d)(?P<year>{_YEAR}|\d\d)(?!\d)",
        rf"(?<!\d)(?P<year>{_YEAR})年(?P<month>{_MONTH})月(?:(?P<day>{_DAY})日)?",
        rf"{day}(?P<mark>[-/. ])(?P<roman>{any_of(ROMAN_MONTHS)})(?P=mark){any_year}",
        rf"(?<!\d)(?P<year>{_YEAR})[-/ ]?{month}[-/ ]?{day}",
        rf"(?<![a-z])(?<![a-z][-/])(?<!^\d-)(?<!^\d\d-){day}(?P<mark>[-/]?){month}(?P=mark){any_year}(?![/a-su-z]){clock}",
        rf"{month}{link}{day}{until}{last}{not_a_day}(?:{link}{year})?(?<![a-z]-\d\d-\d\d)",
        rf"{month}{link}{day}(?:{link}{year}|(?:,? ?['’]|[-/]|, )(?P<short_year>\d\d)(?!\d){not_a_day}){clock}",
        rf"{day}{until}{last}{link}{month}(?:{link}{year})?",
        rf"{day}{link}{month}(?:{link}{any_year}(?!{suffix}){not_a_day}){clock}",
        rf"{day}(?!\s*,){link}{month}(?!\.?\s*{_DAY}(?!\d){not_a_day})",
        rf"{day_word}{link}{month}(?:{link}{year})?",
        rf"{month}{link}{year}",
        rf"{month}\.?,? ?['’](?P<year>\d\d)(?!\d)",
        short_year if value(language, "dates.day_first") else "(?!)",
        rf"{month}{link}{day}",
        rf"{month}{link}{day_word}(?:{link}{year})?",
        short_year,
        rf"(?<![\d/])(?P<month>{_MONTH}){_SEPARATOR}{year}",
        rf"(?<!\d)(?P<year>{_YEAR})[-/.](?P<month>0[1-9]|1[0-2])(?![\d/])",
        rf"(?<![\d/])(?P<month>{_MONTH})/{day}-(?P<last_day>{_DAY})(?![\d/])"
        if not value(language, "dates.day_first")
        else "(?!)",
        rf"(?<![\d/])(?P<a>{_DAY})/(?P<b>{_DAY})(?![\d/])",
        rf"{a_b}(?![\d/])",
        rf"(?<![\d/])(?P<month>{_MONTH})[-/](?P<year>\d\d)(?![\d/])",
        rf"(?<![a-z])(?P<holiday>{any_of(holidays(language))})(?![a-z])",
        rf"{word('season', any_of(vocabulary(language, 'seasons')))}(?:{link}{any_year})?",
        month,
        word("weekday", any_of(vocabulary(language, "weekdays"))),
        rf"(?<![\d/])(?P<year>{_YEAR})(?![\d/]|['’]?s)",
        rf"(?<![a-z])(?P<year>{year_word})",
        rf"(?<={_FREE})(?:, |,? (?:{everywhere('dates.ranges')}) ){day}(?=,| |$)",
        rf"(?<!\d)(?:{_YEAR}|\d0)['’]?s\b",
        rf"(?:['’]|(?<={_FREE}[-/–]))(?P<year>\d\d)(?!\d)",
        rf"(?<!\d)(?P<day>{_DAY}{suffix})(?![a-z])",
        rf"^\W*(?:(?P<day>{_DAY})|(?P<year>\d\d))\W*$",
    ]
    # The pattern for a further day in a list takes one at a time.
    return [
        re.compile(source)
        for source in sources
        for _ in range(_MOST_LISTED if source.startswith(rf"(?<={_FREE})") else 1)
    ]


@lru_cache(maxsize=4096)
def read_dates(text: str, language: str) -> Reading:
    plain = text.lower() if text.isascii() else "".join(map(_plain_letter, text))
    rest = re.sub(_TIME, lambda time: _FREE * len(time[0]), plain) if ":" in plain or "m" in plain else plain
    dates = []
    for pattern in _patterns(language):
        for match in pattern.finditer(rest):
            fields = {
                name.removeprefix("short_"): match.span(name)
                for name, written in match.groupdict().items()
                if written is not None and name != "mark"
            }
            if "a" in fields and min(int(match["a"]), int(match["b"])) not in range(1, 13):
                continue
            dates.append(Found(match.start(), match.end(), fields))
            rest = rest[: match.start()] + _FREE * len(match[0]) + rest[match.end() :]
        if not rest.strip(_FREE):
            break
    return Reading(tuple(sorted(dates, key=lambda found: found.start)), plain, rest)


def _plain_letter(letter: str) -> str:
    if letter in "’\xa0":
        return "'" if letter == "’" else " "
    folded = fold(letter)
    return folded if len(folded) == 1 and letter != "º" else letter
