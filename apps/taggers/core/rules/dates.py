"""Dates, told from fractions, scores and ranges. A bare year is no identifier under Safe Harbor."""

import re
from collections.abc import Iterator

from apps.corpora.core.kinds import Kind
from apps.taggers.core.rules.finds import CERTAIN, LIKELY, POSSIBLE, Find, has_unit, words_before
from apps.taggers.core.rules.landmarks import Landmarks

_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?!\d)(?i:st|nd|rd|th)?"
_ORDINAL = (
    r"(?i:(?:twenty|thirty)[- ])?(?i:first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teenth|twentieth|thirtieth)\b"
)
_YEAR = r"(?:19|20)\d\d(?!\d)"
_UNITS = "one|two|three|four|five|six|seven|eight|nine"
_TO_99 = (
    rf"(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[- ](?:{_UNITS}))?|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|ten|eleven|twelve)"
)
_SPELT_YEAR = (
    rf"(?i:(?:nineteen|twenty)[- ](?:{_TO_99}|oh[- ](?:{_UNITS}))|two thousand(?:(?: and)? (?:{_TO_99}|{_UNITS}))?)\b"
)
_SPACE = r"(?:[ \t\xa0]{1,3}|[ \t]?\r?\n[ \t]{0,8})"
_MONTH_NAMES = (
    "january|february|march|april|may|june|july|august|september|october|november|december"
    "|jan|feb|mar|apr|jun|jul|aug|sep|sept|oct|nov|dec"
    "|enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|setiembre|octubre|noviembre|diciembre"
)
_MONTH = re.compile(rf"(?i)(?<![^\W\d_])(?:{_MONTH_NAMES})(?![^\W\d_])")
_MONTHS = frozenset(_MONTH_NAMES.split("|"))
_DAY_BEFORE = re.compile(
    rf"(?:(?<![\d.,/:])(?:{_DAY} ?[-–] ?)?{_DAY}(?:{_SPACE}(?:(?:day )?of |de )?|[-/.])?|\b{_ORDINAL} of )$"
)
_DAY_AFTER = re.compile(
    rf"(?:\.?{_SPACE}?(?:the )?|[-/]){_DAY}(?:[-–]{_DAY}(?![-/]))?(?![^\W_]|[:.]\d)| (?:the )?{_ORDINAL}"
)
_YEAR_AFTER = re.compile(rf"\.?,?(?:{_SPACE}(?:of |del? )?|[-/])?(?:{_YEAR}|['’]\d\d(?!\d)|{_SPELT_YEAR})")
# Further days of the same month, which would give a shift away if they were left.
_MORE_DAYS = re.compile(rf"(?:, ?{_DAY}){{0,6}}(?:,? (?:and|&|or) {_DAY})?(?=,? {_YEAR})")
_SHORT_YEAR = re.compile(r"(?:[-/.]|,? )?\d\d(?![^\W_]|[:./-]\d(?!\d?[A-Za-z]{3}\d))")
# Months that are also words, names or shorthand: may, march, DEC for decreased, MAR for the medication record.
_AMBIGUOUS = frozenset({"may", "march", "mar", "dec", "oct", "mayo", "julio"})
_ALSO_NAMES = frozenset({"april", "may", "june", "august", "march", "jan"})
_BEFORE_MONTH = frozenset({"in", "since", "until", "till", "last", "next", "this", "early", "late", "mid", "during"})
_BEFORE_DATE = frozenset({"on", "since", "until", "dated", "date", "dob", "dos", "lmp", "edd", "edc", "due", "thru"})
_EVENTS = frozenset(
    {
        "admitted",
        "discharged",
        "seen",
        "born",
        "died",
        "appt",
        "appointment",
        "visit",
        "scheduled",
        "from",
        "through",
        "for",
        "in",
        "of",
        "by",
    }
)

# With its year, a holiday is a whole date.
_HOLIDAY = re.compile(
    r"(?i)\b(?:(?:christmas|new year['’]?s|thanksgiving|easter)(?: (?:eve|day|sunday))?|halloween"
    r"|(?:valentine['’]?s|memorial|labor|independence|veterans) day)(?:,| of)? $"
)
_YEAR_ALONE = re.compile(rf"{_YEAR}(?<= \d{{4}})")
_NUMERIC = re.compile(r"(?<!\d)(?<!\d\.)(\d{1,4})([-/.–\\])(\d{1,4})(?:\2(\d{1,4}))?(?!\d)")
_SCALE_AFTER = re.compile(
    r"(?i) ?(?:pain|strength|murmur|systolic|diastolic|holosystolic|sem|of|scale|power|in severity|bilaterally|ns"
    r"|normal saline|vision|nodes|cores|bottles|reflexes|pulses|peep|fio2)\b"
)
_DATE_FOLLOWS = re.compile(r" ?(?:[-–]|to) ?\d\d?/\d\d?/\d\d")
# Sat and sun are also words.
_WEEKDAY = re.compile(r"mon|tues?|wed|thu(?:rs?)?|fri|(?:mon|tues|wednes|thurs|fri|satur|sun)day")
_WEEKDAY_BEFORE = re.compile(r"(?i)\b(?:mon|tues|wednes|thurs|fri|satur|sun)day,? (?:the )?$")
_SCALES = frozenset({"pain", "strength", "score", "rated", "cpap", "bipap", "psv", "ps", "apgar", "apgars", "grade"})


def find_dates(marks: Landmarks) -> Iterator[Find]:
    """With the weekday before each, which would contradict a shift of anything but whole weeks, and give it away."""
    for find in _dates(marks):
        weekday = _WEEKDAY_BEFORE.search(marks.text, max(find.start - 16, 0), find.start)
        yield find._replace(start=weekday.start()) if weekday else find


def _dates(marks: Landmarks) -> Iterator[Find]:
    text = marks.text
    for match in marks.at_numbers(_NUMERIC):
        if score := _score_of_numeric(text, match):
            yield Find(*match.span(), Kind.DATE, score)
    for match in marks.at_words(_MONTH, _MONTHS):
        if find := _around_month(text, match):
            yield find
    for match in marks.at_numbers(_YEAR_ALONE):
        if holiday := _HOLIDAY.search(text, max(match.start() - 32, 0), match.start()):
            yield Find(holiday.start(), match.end(), Kind.DATE, LIKELY)


def _is_day_and_month(first: str, second: str) -> bool:
    low, high = sorted((int(first), int(second)))
    return len(first) <= 2 and len(second) <= 2 and 1 <= low <= 12 and high <= 31


def _is_year(digits: str) -> bool:
    return len(digits) == 4 and 1880 <= int(digits) <= 2199


def _score_of_numeric(text: str, match: re.Match[str]) -> float | None:
    first, separator, second, third = match.groups()
    if third is None:
        return _score_of_pair(text, match) if separator in "/-" else None
    if (_is_year(first) and _is_day_and_month(second, third)) or (_is_year(third) and _is_day_and_month(first, second)):
        return CERTAIN
    if len(third) != 2 or not _is_day_and_month(first, second) or has_unit(text, match.end()):
        return None
    # A longer series, as in readings of 10/12/14/16, a version or an address of a computer.
    around = text[max(match.start() - 1, 0) : match.start()], text[match.end() : match.end() + 2]
    if separator != "-" and (around[0] == separator or re.fullmatch(rf"{re.escape(separator)}\d", around[1])):
        return None
    before = words_before(text, match.start(), 2)
    if separator == ".":
        return None if {"v", "version", "section", "build", "release"}.intersection(before) else POSSIBLE
    return None if _SCALES.intersection(before) and before[-1] not in _BEFORE_DATE else LIKELY


def _score_of_pair(text: str, match: re.Match[str]) -> float | None:
    """Two numbers are more often a fraction, a score or a range than a date, so these need a reason."""
    first, separator, second, _ = match.groups()
    start, end = match.span()
    if has_unit(text, end) or re.match(r"[./]\d|[^\W_]", text[end : end + 2]) or text[start - 1 : start] == "/":
        return None
    before = words_before(text, start, 3)
    if _is_year(second) and len(first) <= 2 and 1 <= int(first) <= 12:
        dilution = (first, second) == ("1", "2000") and before[-1] not in _BEFORE_DATE | _EVENTS
        return None if dilution or int(second) > 2060 else LIKELY
    if _is_year(first) and len(second) == 2 and 1 <= int(second) <= 12:
        return POSSIBLE
    if separator == "-" or len(first) > 2 or _SCALE_AFTER.match(text, end):
        return None
    padded = (first[0] == "0" or second[0] == "0") and len(second) == 2
    if _is_day_and_month(first, second):
        fraction = (int(first) < int(second) <= 4) or (second in ("5", "10") and int(first) <= int(second))
        if _DATE_FOLLOWS.match(text, end):
            return LIKELY
        if padded or (before[-1] in _BEFORE_DATE and not {"cpap", "bipap", "psv"}.intersection(before)):
            return POSSIBLE if padded or int(second) > 4 or int(first) > 3 or before[-1] != "on" else None
        # No common scale or fraction ends in these numbers.
        telling = int(first) <= 12 < int(second) and int(second) not in (14, 15, 16, 18, 20, 24, 25, 27, 30)
        cued = before[-1] in _EVENTS - {"of"} or before[-2:] == ["f", "u"] or _WEEKDAY.fullmatch(before[-1])
        return POSSIBLE if (telling or (cued and not fraction)) and not _SCALES.intersection(before) else None
    is_month_and_year = 1 <= int(first) <= 12 and len(second) == 2
    return POSSIBLE if is_month_and_year and (padded or before[-1] in ("in", "since", "on")) else None


def _around_month(text: str, match: re.Match[str]) -> Find | None:
    start, end = match.span()
    month = match[0].lower()
    day_before = _DAY_BEFORE.search(text, max(start - 24, 0), start)
    day_after = _DAY_AFTER.match(text, end)
    if day_after and (has_unit(text, day_after.end()) or (day_before and not _YEAR_AFTER.match(text, day_after.end()))):
        day_after = None
    if day_before and text[start - 1].isdigit() and text[end : end + 1].isdigit():  # 04MAR21 has its day first.
        day_after = None
    if day_after:
        more_days = _MORE_DAYS.match(text, day_after.end())
        day_before, end = None, (more_days or day_after).end()
    year = _YEAR_AFTER.match(text, end)
    if not year and (day_before or (day_after and text[end : end + 1] in ("-", "/"))):
        year = _SHORT_YEAR.match(text, end)
    if year and has_unit(text, year.end()) and not (day_before or day_after):
        year = None
    start, end = day_before.start() if day_before else start, year.end() if year else end
    has_day, before = bool(day_before or day_after), words_before(text, start, 1)[0]
    plain = match[0].istitle() or month not in _AMBIGUOUS or match[0] == "oct" or before in _BEFORE_DATE | _BEFORE_MONTH
    if (year and (has_day or plain or month != "dec")) or (has_day and plain and month not in ("mayo", "julio")):
        return Find(start, end, Kind.DATE, CERTAIN if year else LIKELY)
    return Find(*match.span(), Kind.DATE, POSSIBLE) if _is_month_alone(text, match) else None


def _is_month_alone(text: str, match: re.Match[str]) -> bool:
    month, before = match[0].lower(), words_before(text, match.start(), 2)
    if month.endswith(("o", "bre", "abril")):
        return False
    if month in _ALSO_NAMES or (len(month) <= 4 and month != "july"):
        cued = before[-1] in _BEFORE_MONTH or before in (["end", "of"], ["beginning", "of"], ["middle", "of"])
        return cued and (match[0].istitle() or month not in _AMBIGUOUS)
    return True
