"""The words of dates: months, weekdays, seasons, quarters, holidays, and days and years that are spelt out."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from apps.surrogates.core.counting import any_cardinal, cardinals, in_words
from apps.surrogates.core.language import any_of, languages, phrases, value
from apps.surrogates.core.spelling import fold, tokens

_SHORTEST_ABBREVIATION, _SHORTEST_SLIP = 4, 5


class Word(NamedTuple):
    """A month, weekday, season or day in words. `form` is 0 in full, and higher when abbreviated."""

    language: str
    number: int
    form: int


@cache
def forms(language: str, field: str) -> list[list[str]]:
    """The ways to write each month, weekday, season, quarter, day, or year from 2000 on."""
    if field == "years":
        openings, numbers = phrases(language, "dates.year_words"), phrases(language, "dates.numbers")
        return [[openings[0]], *([f"{opening} {number}" for opening in openings] for number in numbers)]
    written = [
        phrase.split("/" if field in ("days", "quarters") else " ") for phrase in phrases(language, f"dates.{field}")
    ]
    if field == "days" and value(language, "dates.counted_days"):
        return [[*own, in_words(day, language)] for day, own in enumerate(written, 1)]
    return written


@cache
def vocabulary(language: str, field: str) -> dict[str, Word]:
    """Notes mix languages, and users forget to name one, so the others' words are known too."""
    found: dict[str, Word] = {}
    for source in languages(language):
        for number, written in enumerate(forms(source, field)):
            for form, word in enumerate(written):
                # Not their abbreviations: the "ago" of "two days ago" is not the Spanish August.
                if source == language or form == 0 or field == "years":
                    found.setdefault("º".join(map(fold, word.split("º"))), Word(source, number, form))
    return found


def word_of(written: str, language: str, field: str) -> Word:
    """For folded text that was read as this field."""
    word = vocabulary(language, field).get(written) or odd_month(written, language)
    assert word
    return word


@lru_cache(maxsize=4096)
def odd_month(word: str, language: str) -> Word | None:
    """The one month that this is a slip for, a rare abbreviation of, or a neighbouring language's word for."""
    if len(word) < _SHORTEST_ABBREVIATION or word in vocabulary(language, "months"):
        return None
    for number, others in enumerate(forms(language, "other_months")):
        if word in map(fold, others):
            return Word(language, number, 0)
    near = [
        Word(language, number, int(month.startswith(word)))
        for number, month in enumerate(fold(own[0]) for own in forms(language, "months"))
        if month.startswith(word) or (len(word) >= _SHORTEST_SLIP and _is_slip(word, month))
    ]
    return near[0] if len(near) == 1 else None


def _is_slip(typed: str, meant: str) -> bool:
    """One letter after the first is added, dropped, changed, or swapped with the next."""
    at = next((at for at, pair in enumerate(zip(typed, meant, strict=False)) if pair[0] != pair[1]), len(meant))
    typed, meant = typed[at:], meant[at:]
    return at > 0 and (meant in (typed[1:], typed[1::-1] + typed[2:]) or meant[1:] in (typed, typed[1:]))


@cache
def _centuries(language: str) -> dict[str, int]:
    named = [phrase.rpartition(" ") for phrase in phrases(language, "dates.centuries")]
    return {name: int(number) for name, _, number in named}


@cache
def spoken_years(language: str) -> re.Pattern[str]:
    """ "nineteen eighty-four" and "twenty twenty-one", but not the day "twenty one"."""
    century, zero = any_of(_centuries(language)) or "(?!)", value(language, "dates.year_zero")
    late = any_cardinal(language, lowest=10)
    rest = f"{zero}[ -](?:{any_cardinal(language)})|{late}" if zero else any_cardinal(language)
    return re.compile(rf"(?<![a-z-])(?P<century>{century})[ -](?P<rest>(?>{rest})(?![a-z]))(?! (?:{late})\b)")


def year_of(written: str, language: str) -> int:
    """For a folded year in words."""
    if word := vocabulary(language, "years").get(written):
        return 2000 + word.number
    found = spoken_years(language).match(written)
    assert found
    rest = " ".join(word for word in tokens(found["rest"]) if word != value(language, "dates.year_zero"))
    return 100 * _centuries(language)[found["century"]] + cardinals(language)[rest]


def spoken_year(year: int, language: str) -> str | None:
    """By its hundreds and the rest, where the language says this year so."""
    century = next((name for name, number in _centuries(language).items() if number == year // 100), None)
    if not century or not year % 100 or 2000 <= year < 2010:
        return None
    zero = value(language, "dates.year_zero") if year % 100 < 10 else ""
    return " ".join(filter(None, (century, zero, in_words(year % 100, language))))


@cache
def holidays(language: str) -> dict[str, tuple[str, int]]:
    """Each folded holiday's name and month."""
    named = [phrase.rpartition(" ") for phrase in phrases(language, "dates.holidays")]
    return {fold(name): (name, int(month)) for name, _, month in named}
