"""People's names, and the initials under a dictated note."""

import re
from collections.abc import Iterator

from apps.taggers.core.eponyms import certain_eponyms
from apps.taggers.core.rules.capitals import LOWER, UPPER, Word, look_up
from apps.taggers.core.rules.finds import DOUBTFUL, LIKELY, Find
from apps.taggers.core.rules.introduced_names import introduced
from apps.taggers.core.rules.landmarks import Landmarks
from apps.taggers.core.rules.listed_names import from_lists
from apps.taggers.core.rules.name_shapes import CLINICIAN, DEGREE_AFTER, OTHER

# The author's initials and then the typist's, as the last thing on one of a note's last lines.
_TYPED_BY = re.compile(r"(?m)(?<!\S)([A-Z]{2,3})/([a-z]{2,3})[ \t\r]{0,9}$")
# Simulated patients and people's accounts have a number after each name.
_NUMBERED = re.compile(rf"({UPPER}(?:{LOWER}|['’]?{UPPER}(?={LOWER})){{1,30}}+)(\d{{1,3}})(?![\w%]|[./]\d)")
_NUMBERED_RUN = re.compile(rf"(?<!\w){_NUMBERED.pattern}(?: {_NUMBERED.pattern}){{0,4}}")
_NUMBER_ON_WORD = re.compile(rf"(?<={LOWER})\d")
_UNITS = frozenset({"ml", "dl", "hr", "min", "kg", "day", "hpf", "sec", "wk", "no", "yes", "nl", "neg", "pos", "wnl"})


def find_names(marks: Landmarks, words: list[Word], *, by_lists: bool) -> Iterator[Find]:
    text = marks.text
    if by_lists and any(marks.at_numbers(_NUMBER_ON_WORD)):
        yield from _numbered_names(text)
    at, eponyms = 0, None
    while at < len(words):
        found = introduced(text, words, at)
        if not found and by_lists and (found := from_lists(text, words, at)):
            # With nothing to say that it is a person's, a name is what the note uses it as elsewhere.
            stop, kind, _ = found
            if kind == OTHER and (words[at].known.first or 0) < 0.003:
                eponyms = certain_eponyms(text) if eponyms is None else eponyms
                found = None if words[stop - 1].typed in eponyms else found
        if found:
            stop, kind, score = found
            end = words[stop - 1].end
            yield Find(words[at].start, end, CLINICIAN if DEGREE_AFTER.match(text, end) else kind, score)
            at = stop
        else:
            at += 1
    for match in _TYPED_BY.finditer(text, max(len(text) - 300, 0)):
        if match[2] not in _UNITS and not look_up(match[1]).clinical:
            yield from (Find(*match.span(part), CLINICIAN, DOUBTFUL) for part in (1, 2))


def _numbered_names(text: str) -> Iterator[Find]:
    for run in _NUMBERED_RUN.finditer(text):
        parts = [(look_up(word), digits) for word, digits in _NUMBERED.findall(run[0])]
        given = [known for known, digits in parts if known.first is not None and len(known.folded) > 2 and digits[1:]]
        # Gravida2 Para1 and Max25 are shorthand.
        if any(not known.clinical and (len(parts) > 1 or not known.ordinary) for known in given):
            yield Find(*run.span(), OTHER, LIKELY)
