"""Names as people write them in passing: of a family, run into a title, under a farewell, or in a list of names."""

import re
from collections.abc import Iterator, Sequence

from apps.taggers.core.eponyms import is_eponym
from apps.taggers.core.rules.capitals import LOWER, UPPER, Known, look_up
from apps.taggers.core.rules.finds import LIKELY, POSSIBLE, Find, no_noun_after
from apps.taggers.core.rules.landmarks import Landmarks
from apps.taggers.core.rules.name_shapes import CLINICIAN, DEGREE, OTHER, TITLES
from apps.taggers.core.wordlists import countries, own_list, regions

_NAME = rf"((?:O['’]|Ma?c)?{UPPER}{LOWER}{{1,24}}(?:-{UPPER}{LOWER}{{2,24}})?)(?!\w)"
_FAMILY = re.compile(r" (?:family|household)\b(?! (?:history|medicine|practice|health|clinic|of)\b)")
_BEFORE_FAMILY = re.compile(rf"\b(?i:the) {_NAME}$")
_PLURAL = re.compile(rf"he(?<=\b[Tt]he) {_NAME}(?<=s)")
_AS_PEOPLE = re.compile(r" (?:are|were|have|want|live|plan|agree|[a-z]{2,12}ed)\b|['’] ")
_WITH = re.compile(r"(?i)\b(?:with|to|and|for|called|told|updated) t$")
_IN_TITLE = re.compile(r"\b([Dd]r|[Mm]rs?)([A-Za-z]{3,20})\b")
_FAREWELL = re.compile(rf"(?:Thanks|Thank you|Best|Cheers|Warmly)[,!]\s{{1,6}}{_NAME}(?=[ \t]{{0,9}}(?:\r?\n|$))")
# Hebrew, Arabic, the scripts of India and East Asia, and others that have no capitals.
_CASELESS = "[\u0590-\u109f\u3040-\ud7af]{1,20}"
_WITHOUT_CAPITALS = re.compile(rf"\b(Dr|Mrs?|Ms|Miss|Prof)\.? ?({_CASELESS}(?: {_CASELESS}){{0,3}})")
_NEXT_IN_LIST = re.compile(rf"(?:,? (?:and|&)|,) {_NAME}")
_LONGEST_LIST = 12


def find_casual_names(marks: Landmarks, names: Sequence[Find]) -> Iterator[Find]:
    """`names` are those that the other rules found."""
    text = marks.text
    yield from _families(text)
    yield from _run_into_titles(marks)
    for match in () if text.isascii() else _WITHOUT_CAPITALS.finditer(text):
        yield Find(*match.span(2), TITLES[match[1].lower()], LIKELY)
    for match in _FAREWELL.finditer(text):
        if _could_be_name(look_up(match[1])):
            yield Find(*match.span(1), CLINICIAN, POSSIBLE)
    for name in names:
        yield from _rest_of_list(text, name)


def _could_be_name(known: Known) -> bool:
    if known.grammar or known.clinical or known.folded in TITLES or known.folded in own_list("relatives"):
        return False
    return known.common_name or not known.ordinary


def _families(text: str) -> Iterator[Find]:
    for noun in _FAMILY.finditer(text):
        match = _BEFORE_FAMILY.search(text, max(noun.start() - 56, 0), noun.start())
        if match and (known := look_up(match[1])).last is not None and _could_be_name(known):
            yield Find(*match.span(1), OTHER, LIKELY)
    for match in _PLURAL.finditer(text):
        (start, end), whole = match.span(1), look_up(match[1])
        acts = _AS_PEOPLE.match(text, end)
        met = _WITH.search(text, max(match.start() - 10, 0), match.start()) and no_noun_after(text, end)
        if not (acts or met) or whole.ordinary or whole.folded in own_list("eponyms"):
            continue
        # The ending is left, so that the surrogate reads as a family too. Instruments have plurals as well: the Kellys.
        for ending in ("s", "es"):
            known = look_up(match[1].removesuffix(ending))
            if known.last is not None and _could_be_name(known) and known.folded not in own_list("eponyms"):
                yield Find(start, end - len(ending), OTHER, POSSIBLE)
                break


def _run_into_titles(marks: Landmarks) -> Iterator[Find]:
    for match in marks.matches(_IN_TITLE, marks.starts_with("dr") + marks.starts_with("mr")):
        whole = look_up(match[0])
        if whole.zipf >= 2 or whole.listed:
            continue
        for length in (2, 3) if match[1].lower() == "mrs" else (2,):  # "mrsmith" and "mrsjones".
            rest = look_up(match[0][length:])
            if rest.common_name or (match[0][length:].istitle() and _could_be_name(rest)):
                yield Find(match.start() + length, match.end(), TITLES[match[0][:length].lower()], LIKELY)
                break


def _rest_of_list(text: str, name: Find) -> Iterator[Find]:
    end = name.end
    for _ in range(_LONGEST_LIST):
        if not (match := _NEXT_IN_LIST.match(text, end)):
            return
        known, (start, end) = look_up(match[1]), match.span(1)
        if not known.listed or not _could_be_name(known) or DEGREE.match(text, start) or not no_noun_after(text, end):
            return
        others = regions("en"), countries("en"), own_list("months"), own_list("eponyms")
        if is_eponym(text, start, end) or any(known.folded in words for words in others):
            return
        yield Find(start, end, name.kind, POSSIBLE)
