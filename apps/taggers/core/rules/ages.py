"""Ages over 89. Younger ages are no identifiers under Safe Harbor."""

import re
from collections.abc import Iterator

from apps.corpora.core.kinds import Kind
from apps.taggers.core.rules.finds import CERTAIN, LIKELY, POSSIBLE, Find, has_unit
from apps.taggers.core.rules.landmarks import Landmarks

_AGE = re.compile(
    r"(?i)(?:(?<![\d.,/])(?:9\d|1[01]\d)(?:\.\d)?(?!\d)"
    r"|\b(?:ninety|(?:one[- ])?hundred(?: and)?)(?:[- ](?:one|two|three|four|five|six|seven|eight|nine|ten))?\b)"
)
_AGE_STARTS = frozenset({"ninety", "one", "hundred"})
_AFTER_AGE = re.compile(
    r"(?i)\s?[-–]?\s?(?:(?:years?|yrs?|y)\.?\s?[-–]?\s?(?:old|of age|young|male|female|man|woman)\b"
    r"|y[./ ]?o[mf]?\b|años\b)"
    r"|(?:th|st|nd|rd) birthday"
)
_BEFORE_AGE = re.compile(r"(?i)\b(?:age[ds]?(?: of| is| was)?|edad|turned|turns|turning|lived to(?: be)?)[\s:=]{0,4}$")
_PERSON_IS = re.compile(r"(?i)\b(?:(?:s?he|patient|who|mother|father) (?:is|was)(?: now)?|(?:died|passed away) at) $")
_AGE_AND_SEX = re.compile(r" ?M\b(?![.:])|(?i: ?[mf],? (?:w/|with|who|p/w|present|s/p|h/o|hx|f/u|here|admit|seen))")
_DECADE = re.compile(r"(?i)\b(?:his|her|their) (?:early |mid[- ]|late )?$")
_TEMPERATURE = re.compile(r"(?i)\b(?:t|tmax|temp\w{0,8}|fevers?|febrile|to|of|was)\b[^.]{0,12}$")


def find_ages(marks: Landmarks) -> Iterator[Find]:
    text = marks.text
    for match in marks.matches(_AGE, marks.numbers + marks.starts_of(_AGE_STARTS)):
        start, end = match.span()
        window = max(start - 24, 0), start
        if _AFTER_AGE.match(text, end):
            yield Find(start, end, Kind.AGE, CERTAIN)
        elif text[end : end + 1] == "s" and _DECADE.search(text, *window):
            yield Find(start, end, Kind.AGE, LIKELY)
        elif _BEFORE_AGE.search(text, *window) or _PERSON_IS.search(text, *window):
            quantity = has_unit(text, end) or text[end : end + 1] == "/"
            if not quantity or text[end : end + 6].lower() == " years":
                yield Find(start, end, Kind.AGE, LIKELY)
        elif _AGE_AND_SEX.match(text, end) and not _TEMPERATURE.search(text, *window) and "." not in match[0]:
            yield Find(start, end, Kind.AGE, POSSIBLE)
