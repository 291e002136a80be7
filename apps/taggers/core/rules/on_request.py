"""Ages under 90 and bare years. They are no identifiers under Safe Harbor, but some policies change them."""

import re
from collections.abc import Iterator

from apps.corpora.core.kinds import Kind
from apps.taggers.core.rules.finds import CERTAIN, LIKELY, POSSIBLE, Find, has_unit, words_before
from apps.taggers.core.rules.landmarks import Landmarks

_UNITS = "one|two|three|four|five|six|seven|eight|nine"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_NUMBER_WORDS = frozenset(f"{_UNITS}|{_TEENS}|{_TENS}".split("|"))
_AGE = re.compile(
    r"(?i)(?<![\d.,/:])[1-8]?\d(?:\.\d| 1/2|½)?(?!\d)"
    rf"|\b(?:(?:{_TENS})(?:[- ](?:{_UNITS}))?|{_TEENS}|{_UNITS})\b"
)
_OLD = re.compile(
    r"(?i)\s?[-–]?\s?(?:(?:years?|yrs?|y|months?|mos?|weeks?|wks?|days?)\.?\s?[-–]?\s?(?:old|of age)\b"
    r"|(?:years?|yrs?|y)\.?[- ]?(?:young|male|female|man|woman|boy|girl|[mf])\b|y[./ ]?o[mf]?\b|años de edad\b)"
    r"|(?:th|st|nd|rd) birthday"
)
_AGE_IS = re.compile(r"(?i)(?<!gestational )(?<!bone )\b(?:age[ds]?(?: of| is| was)?|edad)[\s:=]{0,4}$")
_SPANISH_PERSON = re.compile(r"(?i)\b(?:varón|mujer|hombre|paciente|niñ[oa]) de $")
_PERSON_IS = re.compile(
    r"(?i)\b(?:(?:s?he|patient|who|mother|father|son|daughter|sister|brother|wife|husband) (?:is|was|turn(?:s|ed))"
    r"(?: now)?|(?:died|passed away|diagnosed) at) $"
)
_ENDS_CLAUSE = re.compile(r"(?i)(?: years)?(?:[.,;)](?!\d)|\s{0,3}$| (?:and|with|of|from|now|today|but)\b(?! \d))")
_AND_SEX = re.compile(r"(?i) ?[mf],? (?:w/|with|who|p/w|present|s/p|h/o|hx|pmh|f/u|here|admit|seen)")
_DECADE = re.compile(r"(?i)\b(?:his|her|their) (?:early |mid[- ]|late )?$")
_DECADE_IN_WORDS = re.compile(r"(?i)\b(?:twen|thir|for|fif|six|seven|eigh)ties\b")
_SIZED = frozenset({"t", "temp", "temperature", "a", "an", "size", "#"})  # A 16F with a balloon is a catheter.

_YEAR = re.compile(r"(?<![\w$#])(?<!\d[.,:/])(?:19\d\d|20[0-4]\d)(?:'?s)?(?![\w]|[.,:/]\d)")
_MEASURED = frozenset(
    {"at", "x", "to", "wbc", "ck", "cpk", "bnp", "ldh", "alt", "ast", "lipase", "ferritin", "hcg", "dimer", "count"}
    | {"level", "total", "output", "intake", "volume", "weight", "dose", "ebl", "room", "ext", "was", "is", "time"}
)


def find_young_ages(marks: Landmarks) -> Iterator[Find]:
    text = marks.text
    for match in marks.matches(_AGE, marks.numbers + marks.starts_of(_NUMBER_WORDS)):
        start, end = match.span()
        window = max(start - 24, 0), start
        if _OLD.match(text, end):
            yield Find(start, end, Kind.AGE, CERTAIN)
        elif (
            _AGE_IS.search(text, *window)
            or (re.match(r"'?s\b", text[end : end + 3]) and _DECADE.search(text, *window))
            or (_PERSON_IS.search(text, *window) and _ENDS_CLAUSE.match(text, end))
            or (_SPANISH_PERSON.search(text, *window) and text.startswith((" años", " meses"), end))
        ):
            yield Find(start, end, Kind.AGE, LIKELY)
        elif _AND_SEX.match(text, end) and "." not in match[0] and not _is_size(text, start, end):
            yield Find(start, end, Kind.AGE, POSSIBLE)
    for match in _DECADE_IN_WORDS.finditer(text) if marks.has_letters("ties") else ():
        if _DECADE.search(text, max(match.start() - 24, 0), match.start()):
            yield Find(*match.span(), Kind.AGE, LIKELY)


def _is_size(text: str, start: int, end: int) -> bool:
    before = words_before(text, start, 2)
    return before[1] in _SIZED and before[0] != "is" and "f" in text[end : end + 2].lower()


def find_bare_years(marks: Landmarks) -> Iterator[Find]:
    """A number that could be a year is taken for one, unless it has a unit or follows what is measured or timed."""
    text = marks.text
    for match in marks.at_numbers(_YEAR):
        if has_unit(text, match.end()):
            continue
        earlier, last = words_before(text, match.start(), 2)
        ends_range = last == "to" and (earlier == "back" or earlier == "prior" or _YEAR.fullmatch(earlier))
        if ends_range or not (last in _MEASURED or (last == "of" and earlier in _MEASURED)):
            yield Find(*match.span(), Kind.DATE, POSSIBLE)
