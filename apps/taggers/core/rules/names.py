"""People's names, and the initials under a dictated note."""

import re
from collections.abc import Iterator

from apps.taggers.core.rules.capitals import Word, look_up
from apps.taggers.core.rules.finds import DOUBTFUL, Find
from apps.taggers.core.rules.introduced_names import introduced
from apps.taggers.core.rules.listed_names import from_lists
from apps.taggers.core.rules.name_shapes import CLINICIAN, DEGREE_AFTER

# The author's initials and then the typist's, as the last thing on one of a note's last lines.
_TYPED_BY = re.compile(r"(?m)(?<!\S)([A-Z]{2,3})/([a-z]{2,3})[ \t\r]{0,9}$")
_UNITS = frozenset({"ml", "dl", "hr", "min", "kg", "day", "hpf", "sec", "wk", "no", "yes", "nl", "neg", "pos", "wnl"})


def find_names(text: str, words: list[Word], *, by_lists: bool) -> Iterator[Find]:
    at = 0
    while at < len(words):
        found = introduced(text, words, at) or (from_lists(text, words, at) if by_lists else None)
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
