"""Numbers in words, as dictation writes ages, years and phone numbers."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from apps.surrogates.core.language import any_of, groups, phrases, value
from apps.surrogates.core.spelling import DIGITS, REMEMBERED, TOKEN, cased_like, fold, fold_in_place, tokens

_FEWEST_DIGITS = 3


class Counted(NamedTuple):
    start: int
    end: int
    number: int


@cache
def _spellings(language: str) -> dict[int, list[str]]:
    """From 1 to 99, with the right one first."""
    found = {number: [word] for number, word in enumerate(phrases(language, "dates.numbers"), 1)}
    joiner = value(language, "counting.joiner")
    for tens, written in enumerate(phrases(language, "counting.tens"), 3):
        found[10 * tens] = written.split("/")
        for unit in range(1, 10):
            found[10 * tens + unit] = [f"{word}{joiner}{found[unit][0]}" for word in written.split("/")]
    return found


def in_words(number: int, language: str, *, before_noun: bool = False) -> str:
    written = _spellings(language).get(number, [str(number)])[0]
    return _before_noun(written, language) if before_noun else written


def _before_noun(written: str, language: str) -> str:
    head, space, last = written.rpartition(" ")
    short = groups(language, "counting.before_nouns").get(fold(last))
    return head + space + short[0][1] if short else written


@cache
def cardinals(language: str) -> dict[str, int]:
    """By their folded words, with spaces for hyphens."""
    return {
        " ".join(tokens(form)): number
        for number, spellings in _spellings(language).items()
        for written in spellings
        for form in (written, _before_noun(written, language))
    }


def any_cardinal(language: str, lowest: int = 1) -> str:
    """A regular expression for folded text."""
    return any_of(word for word, number in cardinals(language).items() if number >= lowest).replace("\\ ", "[ -]")


@cache
def _pattern(language: str) -> re.Pattern[str]:
    hundred = any_of(phrases(language, "counting.hundred")).replace("\\ ", "[ -]") or "(?!)"
    ranks = any_of(set(phrases(language, "dates.days")[:9]) - cardinals(language).keys())
    number = any_cardinal(language)
    # The "sixty" of "sixty-first" is not a number by itself.
    return re.compile(rf"\b(?:(?:{hundred})(?:[ -](?P<more>{number}))?|(?P<small>{number}))\b(?![ -](?:{ranks})\b)")


@lru_cache(maxsize=REMEMBERED)
def numbers_in(text: str, language: str) -> tuple[Counted, ...]:
    """Up to 199."""
    counted = []
    for found in _pattern(language).finditer(fold_in_place(text)):
        number = cardinals(language).get((found["small"] or found["more"] or "").replace("-", " "), 0)
        counted.append(Counted(*found.span(), number if found["small"] else 100 + number))
    return tuple(counted)


@cache
def _digits(language: str) -> dict[str, str]:
    single = {word: str(number) for word, number in cardinals(language).items() if number < 10}
    return single | dict.fromkeys(value(language, "counting.zero").split(), "0")


def in_figures(text: str, language: str) -> tuple[str, Callable[[str], str]] | None:
    """ "6 1 7" for "six one seven", and what turns other figures back into such words."""
    if not text[:1].isalpha():
        return None
    digits, own = _digits(language), tokens(text)
    if len(own) < _FEWEST_DIGITS or not all(word in digits for word in own):
        return None
    zero = next((word for word in own if digits[word] == "0"), "") or value(language, "counting.zero").partition(" ")[0]

    def spoken(figures: str) -> str:
        said = DIGITS.sub(lambda digit: in_words(int(digit[0]), language) if int(digit[0]) else zero or "0", figures)
        return cased_like(text, said)

    return TOKEN.sub(lambda word: digits[fold(word[0])], text), spoken
