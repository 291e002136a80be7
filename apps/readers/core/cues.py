"""What makes an identifier look real to someone who has only the released text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from apps.corpora.core.coverage import WORD
from apps.corpora.core.folding import fold
from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.surrogates.core.date_parsing import read_dates
from apps.surrogates.core.date_words import vocabulary

RUN_TOGETHER = "It runs into the next word or the one before."
ODD_CAPITALS = "Its capitals are odd."
OTHER_NAME = "It differs from the name that this patient has elsewhere."
OUT_OF_SEQUENCE = "It is out of sequence with this patient's other dates."
OTHER_AGE = "It is a little off this patient's other ages."

_SAME_EPISODE, _LONGEST_SHIFT = 45, 400  # In days.
_LARGEST_JITTER = 5


@dataclass(frozen=True, slots=True)
class Sight:
    """An instance as a script is shown it: where it is and how it reads, but not whether it leaked."""

    note: int
    patient: int
    start: int
    end: int
    kind: str
    entity: int
    text: str
    before: str = ""
    after: str = ""


def cues(sights: Sequence[Sight], language: str) -> dict[Sight, list[str]]:
    found: dict[Sight, list[str]] = {sight: list(_in_itself(sight)) for sight in sights}
    together: defaultdict[tuple[int, str], list[Sight]] = defaultdict(list)
    for sight in sights:
        together[sight.patient, sight.kind].append(sight)
    for (_, kind), own in together.items():
        if kind == Kind.PATIENT_NAME:
            odd, cue = _other_names(own), OTHER_NAME
        elif kind == Kind.DATE:
            days = {sight: day for sight in own if (day := _day(sight.text, language)) is not None}
            odd, cue = _apart(days, _SAME_EPISODE, _LONGEST_SHIFT, company=2), OUT_OF_SEQUENCE
        elif kind == Kind.AGE:
            years = {sight: int(number[0]) for sight in own if (number := re.search(r"\d{1,3}", sight.text))}
            odd, cue = _apart(years, 0, _LARGEST_JITTER, company=1), OTHER_AGE
        else:
            continue
        for sight in odd:
            found[sight].append(cue)
    return found


def _in_itself(sight: Sight) -> Iterator[str]:
    if sight.before[-1:].isalnum() or sight.after[:1].isalnum():
        yield RUN_TOGETHER
    if sight.kind in NAME_KINDS or sight.kind == Kind.ORGANISATION:
        joined = any(word[at].islower() and word[at + 1].isupper() for word, at in _inner_letters(sight.text))
        if joined or (sight.text.islower() and not (sight.before + sight.after).islower()):
            yield ODD_CAPITALS


def _inner_letters(text: str) -> Iterator[tuple[str, int]]:
    """From the fourth on, since "McKay" and "MacRae" are not odd."""
    return ((word, at) for word in WORD.findall(text) for at in range(3, len(word) - 1))


def _other_names(own: Sequence[Sight]) -> list[Sight]:
    mentions = Counter(sight.entity for sight in own)
    usual = max(mentions.values())
    return [sight for sight in own if 2 * mentions[sight.entity] <= usual]


def _apart(values: dict[Sight, int], near: int, far: int, *, company: int) -> list[Sight]:
    """Those with no other value `near`, but with `company` no further than `far`: as a shift would leave a miss."""
    found = []
    for sight, value in values.items():
        gaps = [abs(other - value) for one, other in values.items() if one != sight]
        if gaps and min(gaps) > near and sum(gap <= far for gap in gaps) >= company:
            found.append(sight)
    return found


def _day(text: str, language: str) -> int | None:
    """Roughly, in days since the year 0. A date with no year or no month has none."""
    reading = read_dates(text, language)
    fields = {name: reading.plain[slice(*at)] for date in reading.dates[:1] for name, at in date.fields.items()}
    numbers = {name: int(digits[0]) for name, written in fields.items() if (digits := re.search(r"\d+", written))}
    if "a" in numbers and "b" in numbers:
        day_first = numbers["a"] > 12 or (language != "en" and numbers["b"] <= 12)
        numbers |= dict(
            zip(("day", "month") if day_first else ("month", "day"), (numbers["a"], numbers["b"]), strict=True)
        )
    if named := vocabulary(language, "months").get(fold(fields.get("month_name", ""))):
        numbers["month"] = named.number + 1
    if "year" not in numbers or "month" not in numbers:
        return None
    year = numbers["year"] + (2000 if numbers["year"] < 100 else 0)
    return round(365.25 * year + 30.4 * numbers["month"] + numbers.get("day", 15))
