"""Finds the dates in a span, and where each of their fields is written."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from apps.surrogates.core.date_words import holidays, odd_month, spoken_years, vocabulary
from apps.surrogates.core.language import any_of, languages, value
from apps.surrogates.core.spelling import fold, fold_in_place

_TIME = (
    r"(?:(?<![\d/.:-])|(?<=\d{4}[:-]))(?:[01]?\d|2[0-4]):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?(?: (?=[+-]\d{4}\b))?)?"
    r"(?:[+-](?:0\d|1[0-4]):?[0-5]\d(?![\d/.-]))?|(?<![\d/.-])\d{1,2} ?[ap]\.?m\b"
)
_YEAR = r"(?:18|19|20|21)\d\d"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH = r"(?:1[0-2]|0?[1-9])"
_CLOCK = r"(?:[01]\d|2[0-3])[0-5]\d"
# "14h30", or "14.30" where that cannot be a day and a month.
_LOOSE_CLOCK = r",? (?:at |a las )?(?:[01]?\d|2[0-3])(?:h[0-5]\d|\.(?:00|1[3-9]|[2-5]\d))(?![-/.]?\d)"
_MOST_LISTED = 6
_SEPARATOR = r"\s*[-/.\\_‐-―]+\s*"
ROMAN_MONTHS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_FREE = "\0"  # Stands where a date has been found already.
_SPOKEN_YEAR, _ODD_MONTH = "\1", "\2"
_UNKNOWN = r"(?:\?\??|xx|00|__|unk?)"
_LETTERS, _ANY_YEAR, _ANY_DAY = re.compile("[a-z]{4,}"), re.compile(_YEAR), re.compile(r"(?<!\d)\d\d?(?!\d)")


class Found(NamedTuple):
    """One written date. `a` and `b` are a day and a month in either order."""

    start: int
    end: int
    fields: dict[str, tuple[int, int]]


class Reading(NamedTuple):
    dates: tuple[Found, ...]
    plain: str  # The span in lower case and without accents, at the same offsets.
    rest: str  # The same, with dates and times of day blanked out.


@cache
def date_patterns(language: str) -> list[re.Pattern[str]]:
    """From the fullest form to the barest, since each takes its text away from those after it."""

    def everywhere(field: str) -> str:
        return any_of(word for source in languages(language) for word in fold(value(source, field)).split())

    def word(name: str, options: str) -> str:
        return rf"(?<![a-z])(?P<{name}>{options})(?![a-z])"

    suffixes = any_of(s for source in languages(language) for s in value(source, "dates.ordinals") if s)
    suffix = rf"(?:[. ]?(?:{suffixes}|°)|{any_of(value(language, 'dates.more_ordinals').split()) or '(?!)'})"
    ordinal = rf"(?:{suffix}(?![a-z]))?"
    months, links = any_of(vocabulary(language, "months")), everywhere("dates.links")
    month = word("month_name", f"{months}|{_ODD_MONTH}++")
    link = rf"[\s,./_‐-―-]*(?:(?:{links})\s+|d'){{0,2}}"
    until = rf"(?:\s*[-‐-―&]\s*|\s+(?:{everywhere('dates.ranges')})\s+(?:the\s+|el\s+)?)"
    day, last = rf"(?<!\d)(?P<day>{_DAY}{ordinal})(?!\d)", rf"(?P<last_day>{_DAY}{ordinal})(?![\d/])"
    day_word = word("day_word", any_of(vocabulary(language, "days")))
    year_word = rf"(?:{any_of(vocabulary(language, 'years'))}|{_SPOKEN_YEAR}++)(?![a-z])"
    long_year = rf"{_YEAR}|1\.9\d\d|2\.0\d\d|{year_word}"
    year, any_year = rf"(?P<year>{long_year})(?!\d)", rf"['’]?(?P<year>{long_year}|\d\d)(?!\d)"
    a_b = rf"(?<!\d)(?P<a>{_DAY})(?P<mark>[-/.])(?P<b>{_DAY})"
    clock = rf"(?:(?:t|@|,? (?:at |@ ?)?)(?!{_YEAR}(?!\d)){_CLOCK}(?:[0-5]\d)?(?!\d)|{_LOOSE_CLOCK})?"
    not_a_day = rf"(?!{link}(?:{months})(?![a-z]))"
    rank = word("quarter", any_of(vocabulary(language, "quarters")))
    half = word("half", any_of(name for name, own in vocabulary(language, "quarters").items() if own.number < 2))
    short_year = rf"{month}{link}(?P<year>\d\d)(?![\da-z])"
    sources = [
        rf"(?<![\d/])(?P<year>{_YEAR})(?P<mark>[-/. _])(?P<month>{_MONTH})(?P=mark)(?P<day>{_DAY})(?![\d/]){clock}",
        rf"{a_b}(?P=mark)(?P<year>{_YEAR}|\d\d)(?!\d){clock}",
        rf"(?<![\d/])(?P<month>{_MONTH})/{day}-(?P<last_day>{_DAY})/(?P<year>{_YEAR})(?!\d)"
        if not value(language, "dates.day_first")
        else "(?!)",
        rf"(?<![\d/])(?P<month>{_MONTH})[-/.]{_UNKNOWN}[-/.]{year}",
        rf"(?<![\d/]){_UNKNOWN}[-/.](?:(?P<month>{_MONTH})|{_UNKNOWN})[-/.]{year}",
        rf"(?<![\d/]){year}-(?:(?P<month>{_MONTH})|{_UNKNOWN})-{_UNKNOWN}(?!\w)",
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
        rf"{day}(?:{links})(?P<month_name>{months})(?:(?:{links})?{year}|(?![a-z]))",
        rf"{day} (?:{links}) (?P<month>{_MONTH}) (?:{links}) {year}",
        rf"{day}{until}{last}{link}{month}(?:{link}{year})?",
        rf"{day}{link}{month}(?:{link}{any_year}(?!{suffix}){not_a_day}){clock}",
        rf"{day}(?!\s*,){link}{month}(?!\.?\s*{_DAY}(?!\d){not_a_day})",
        rf"{day_word}{link}{month}(?:{link}{year})?",
        rf"{month}{link}{day_word}{link}{year}",
        rf"{month}{link}{year}",
        rf"(?<![a-z\d])[qt](?P<quarter>[1-4])(?!\d){link}(?:fy ?)?{any_year}",
        rf"(?<![a-z\d])(?P<quarter>[1-4])[qt]{link}{any_year}",
        rf"(?<!\d){year}[- ]?q(?P<quarter>[1-4])(?!\d)",
        rf"{rank} (?:{everywhere('dates.quarter_words')}){link}{year}",
        rf"{half} (?:{everywhere('dates.half_words')}){link}{year}",
        rf"(?<![a-z])(?P<roman>{any_of(ROMAN_MONTHS)})[-/.]{year}",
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
        rf"(?<![\d/])(?P<year>{_YEAR})(?=/(?:{_YEAR}|1[3-9]|[2-9]\d)(?![\d/]))",
        rf"(?:(?<![\d/])|(?<={_FREE}/))(?P<year>{_YEAR})(?![\d/]|['’]?s)",
        r"(?<![\d/.])(?P<year>1\.9\d\d|2\.0\d\d)(?!\d)",
        rf"(?<![a-z])(?:{value(language, 'dates.decade') or '(?!)'})(?!\w)",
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
    plain = fold_in_place(text)
    has_words = _LETTERS.search(plain)
    if has_words:
        plain = _spaced_compounds(language).sub("-", plain)
    rest = re.sub(_TIME, lambda time: _FREE * len(time[0]), plain) if ":" in plain or "m" in plain else plain
    # A note's own control characters must not pass for marks.
    rest = rest.replace(_SPOKEN_YEAR, "?").replace(_ODD_MONTH, "?")
    rest = _marked(rest, language) if has_words else rest
    dates = []
    for pattern in date_patterns(language):
        if not pattern.search(rest):
            continue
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
    if _SPOKEN_YEAR in rest or _ODD_MONTH in rest:
        rest = "".join(
            [old if new in (_SPOKEN_YEAR, _ODD_MONTH) else new for old, new in zip(plain, rest, strict=True)]
        )
    return Reading(tuple(sorted(dates, key=lambda found: found.start)), plain, rest)


def _marked(rest: str, language: str) -> str:
    """With marks in the place of the years and months that are too many to list in every pattern."""
    rest = spoken_years(language).sub(lambda year: _SPOKEN_YEAR * len(year[0]), rest)
    if not _ANY_YEAR.search(rest):
        return rest
    # With nothing but a year beside it, "Match" is more likely itself than a slip for "March".
    shortest = 4 if _ANY_DAY.search(rest) else 6
    return _LETTERS.sub(
        lambda word: (
            _ODD_MONTH * len(word[0]) if len(word[0]) >= shortest and odd_month(word[0], language) else word[0]
        ),
        rest,
    )


@cache
def _spaced_compounds(language: str) -> re.Pattern[str]:
    """The space in "twenty first"."""
    halves = [day.split("-") for day in vocabulary(language, "days") if "-" in day]
    tens = "|".join(f"(?<={word})" for word in sorted({first for first, _ in halves})) or "(?!)"
    return re.compile(rf"(?:{tens}) (?=(?:{any_of(second for _, second in halves)})\b)")
