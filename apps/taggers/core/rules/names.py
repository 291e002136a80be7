"""People's names: after a title or a field's name, before a degree, and from lists where the context agrees."""

import re
from collections.abc import Iterator

from apps.corpora.core.kinds import Kind
from apps.taggers.core import wordlists
from apps.taggers.core.eponyms import is_eponym
from apps.taggers.core.rules.capitals import Word, gap, is_field_name, look_up
from apps.taggers.core.rules.finds import CERTAIN, LIKELY, POSSIBLE, Find, words_before
from apps.taggers.core.wordlists import own_list

_PATIENT, _CLINICIAN, _OTHER = Kind.PATIENT_NAME, Kind.CLINICIAN_NAME, Kind.OTHER_NAME
_TITLES = {
    **dict.fromkeys(("mr", "mrs", "ms", "mx", "miss", "mister", "sra", "srta"), _PATIENT),
    **dict.fromkeys(("dr", "drs", "dra", "doctor", "prof", "professor"), _CLINICIAN),
    **dict.fromkeys(("rev", "sr", "sgt", "capt"), _OTHER),
}
_DEGREES = (
    r"(?:M\.? ?D|D\.O|Ph\.?D|Pharm\.?D|R\.?N|N\.?P|PA-C|APRN|[ACDF]NP|CRNA|CNM|LPN|LCSW|MSW|DDS|DMD|DPM|DPT|MBBS)"
)
_DEGREE = re.compile(rf"{_DEGREES}\b")
_DEGREE_AFTER = re.compile(rf"\.?(?:,? ?{_DEGREES}|, ?(?:DO|PA|RD|PT|OT|RT|CNA|OD))(?![\w:])")
_SUFFIXES = frozenset({"jr", "sr", "ii", "iii"})
_PARTICLES = re.compile(
    r" (?:(?:de|del|della|la|los|las|da|dos|di|du|van|von|der|den|ter|bin|ibn|al|el) ){1,2}| [ae]l-"
)
_FIELDS = {
    **dict.fromkeys(("patient", "pt", "name", "surname", "client", "re", "insured", "subscriber", "aka"), _PATIENT),
    **dict.fromkeys(("nombre", "apellidos", "guarantor", "member", "baby", "infant"), _PATIENT),
    **dict.fromkeys(own_list("clinician-roles"), _CLINICIAN),
    **dict.fromkeys((*own_list("relatives"), "contact", "kin", "guardian", "proxy", "witness", "caregiver"), _OTHER),
    **dict.fromkeys(("friend", "neighbor", "roommate", "interpreter", "caller", "informant", "attn"), _OTHER),
}
_NAMED_THINGS = frozenset(
    {"drug", "test", "brand", "generic", "procedure", "medication", "study", "file", "plan", "exam"}
)
_INTRODUCERS = {"named": _PATIENT, "dear": _OTHER, "sincerely": _CLINICIAN, "regards": _CLINICIAN, "per": _CLINICIAN}
_DESCRIBED = re.compile(
    r"\.?(?:,| is| was|\s?\()\s?(?:an? )?(?:[a-z]{2,12},? ){0,3}\d{1,3}[- ]?(?:year|yr|y/?\.?o|month-)"
)
_ACTS = re.compile(
    r" (?:denies|denied|reports|reported|states|stated|says|said|agrees|agreed|presents|complains|endorses|feels|lives"
    r"|returns|declines|declined|understands|called|asked|wants|told|came|comes|(?:was|is) (?:seen|admitted|here))\b"
)
_IN_SMALL_LETTERS = re.compile(
    r"\b(?=[dmnpDMNP])(?:(?P<title>[Dd]r|[Mm]rs?|Ms)\.? {1,3}|(?i:(?:patient|pt)(?: name)?|name) ?: {0,3})"
    r"(?P<name>[a-z][^\W\d_]{1,20}(?:[ '-][a-z][^\W\d_]{1,20}){0,2})"
)
_LONGEST_NAME = 5


def find_names(text: str, words: list[Word], *, by_lists: bool) -> Iterator[Find]:
    at = 0
    while at < len(words):
        found = _introduced(text, words, at) or (_from_lists(text, words, at) if by_lists else None)
        if found:
            stop, kind, score = found
            last = words[stop - 1]
            if _DEGREE_AFTER.match(text, last.end):
                kind = _CLINICIAN
            yield Find(words[at].start, last.end, kind, score)
            at = stop
        else:
            at += 1
    yield from _in_small_letters(text)


def _may_be_name(word: Word) -> bool:
    known = word.known
    if known.folded in _TITLES or (known.clinical and not known.common_name):
        return False
    if known.grammar:
        return known.common_name and not word.in_capitals and known.zipf < 6.5
    return not known.ordinary or known.common_name or (known.listed and known.zipf < 4.6)


def _extent(text: str, words: list[Word], first: int, *, in_field: bool = False) -> int:
    """Where the name that starts at a word stops. A field may hold "Last, First", and words that are seldom names."""
    stop, comma_allowed = first + 1, in_field
    while stop < min(len(words), first + _LONGEST_NAME):
        last, word = words[stop - 1], words[stop]
        between = gap(text, last, word)
        if comma_allowed and between in (", ", ",", "^") and stop - first <= 2:
            comma_allowed = False
        elif not _joins(between, last, word):
            break
        if not _continues(text, last, word, in_field):
            break
        stop += 1
    return stop


def _joins(between: str, last: Word, word: Word) -> bool:
    if last.is_initial and between in (".", ". "):
        # The stop after an initial may also end a sentence.
        return word.is_initial or not word.known.ordinary or (word.known.common_name and not word.known.grammar)
    if between in ("\n", "\r\n", " \n"):  # A name that was wrapped.
        return last.known.first is not None and not word.in_capitals and word.known.listed and not word.known.ordinary
    return (
        between in (" ", ' "', '" ')
        or (last.known.folded == "st" and between == ". ")
        or bool(_PARTICLES.fullmatch(between))
    )


def _continues(text: str, last: Word, word: Word, in_field: bool) -> bool:
    after = text[word.end : word.end + 2]
    if _DEGREE.match(text, word.start) or after[:1].isdigit() or word.known.folded in _SUFFIXES:
        return False
    if is_field_name(text, word) and (word.known.ordinary or word.known.clinical or not word.known.listed):
        return False
    if word.is_initial:
        return after[:1] == "." or (after[:1] not in ("/", "-", "'", "’", "&") and word.typed not in ("I", "A"))
    if word.in_capitals and not (last.in_capitals or last.is_initial or in_field):
        return len(word.typed) > 3 and word.known.listed and not word.known.ordinary
    if word.known.folded in own_list("months") and re.match(r" \d", after):
        return False
    if word.known.folded in own_list("name-affixes") and word.known.folded not in _TITLES:
        return not word.in_capitals or word.known.folded != "pa"
    return _may_be_name(word) or (word.known.listed and not word.known.grammar and not word.known.clinical and in_field)


def _introduced(text: str, words: list[Word], at: int) -> tuple[int, Kind, float] | None:
    word = words[at]
    if word.known.folded in _TITLES and text[word.end : word.end + 1] in (".", " "):
        return None
    before = words_before(text, word.start, 2)
    cue = before[1]
    if cue not in _TITLES and cue not in _FIELDS and cue not in _INTRODUCERS and cue not in ("by", "and"):
        return None
    lead = re.search(rf"(?i:({re.escape(cue)}))(\W{{0,13}})$", text[max(word.start - 28, 0) : word.start])
    if not lead:
        return None
    if cue in _TITLES:
        return (_extent(text, words, at), _TITLES[cue], CERTAIN) if _is_titled(text, word, *lead.groups()) else None
    if cue == "and":
        plural = "drs" in words_before(text, word.start, 4)
        return (_extent(text, words, at), _CLINICIAN, LIKELY) if plural and _may_be_name(word) else None
    if ":" in lead[2] or (cue == "by" and before[0] in own_list("signing-verbs")):
        kind = _FIELDS.get(before[0] if cue == "name" and before[0] in _FIELDS else cue, _CLINICIAN)
        is_name_field = cue in ("name", "surname", "nombre", "apellidos") and before[0] not in _NAMED_THINGS
        return _field_value(text, words, at, kind, is_name_field) if cue != "name" or is_name_field else None
    if lead[2].strip() in ("", ",", "(") and ("\n" not in lead[2] or cue in ("sincerely", "regards")):
        return _after_noun(text, words, at, cue)
    return None


def _is_titled(text: str, word: Word, title: str, between: str) -> bool:
    if not re.fullmatch(r"\.?\s{0,6}", between) or between.count("\n") > 1:
        return False
    known = word.known
    if title.lower() in ("doctor", "professor", "miss", "sr", "rev"):
        return "." not in between * (len(title) > 3) and _may_be_name(word) and (title.istitle() or known.listed)
    if title.istitle():
        if known.grammar and not word.is_initial:
            return known.listed and known.folded not in ("the", "in", "on", "to", "she") and not word.in_capitals
        return not (is_field_name(text, word) and (known.ordinary or known.clinical))
    # MR, MS and DR are also mitral regurgitation, multiple sclerosis and diabetic retinopathy; ms is milliseconds.
    if title.lower() in ("mr", "ms") and not (word.in_capitals and "." in between):
        return known.listed and not known.ordinary and not known.clinical
    return (_may_be_name(word) or word.is_initial) and not is_field_name(text, word)


def _field_value(text: str, words: list[Word], at: int, kind: Kind, is_name: bool) -> tuple[int, Kind, float] | None:
    word = words[at]
    if is_field_name(text, word) or _DEGREE.match(text, word.start):
        return None
    stop = _extent(text, words, at, in_field=True)
    if word.is_initial:
        return (stop, kind, LIKELY) if stop > at + 1 and text[word.end] == "." else None
    if is_name and not word.known.clinical and (not word.known.grammar or word.known.listed):
        return stop, kind, CERTAIN
    if not _may_be_name(word) or is_eponym(text, word.start, word.end):
        return None
    # Family histories are fields too: "Mother: Lupus".
    if stop == at + 1 and not word.known.listed and (kind == _OTHER or len(word.typed) < 5):
        return None
    if kind == _OTHER and ((word.known.folded in own_list("eponyms") and stop == at + 1) or _none_listed(words[at:stop])):
        return None
    return stop, kind, CERTAIN if stop > at + 1 else LIKELY


def _none_listed(words: list[Word]) -> bool:
    return not any(word.known.listed or (word.known.zipf == 0 and not word.in_capitals) for word in words)


def _after_noun(text: str, words: list[Word], at: int, cue: str) -> tuple[int, Kind, float] | None:
    """A name in running text: "her daughter Ana", "nurse Okafor", "a boy named Tavi"."""
    word = words[at]
    if not _may_be_name(word) or word.in_capitals or word.is_initial or is_eponym(text, word.start, word.end):
        return None
    known, stop = word.known, _extent(text, words, at)
    if cue in ("by", "per", "re", "cc"):
        plausible = known.listed and not known.ordinary and known.folded not in own_list("eponyms")
    elif known.ordinary:
        plausible = (known.first or 0) >= 0.003 and not known.grammar
    else:
        plausible = known.listed or cue in _INTRODUCERS or cue in own_list("relatives") or stop > at + 1
    return (stop, _FIELDS.get(cue) or _INTRODUCERS.get(cue, _CLINICIAN), LIKELY) if plausible else None


def _from_lists(text: str, words: list[Word], at: int) -> tuple[int, Kind, float] | None:
    word = words[at]
    if not (word.is_initial or _may_be_name(word)) or text[max(word.start - 1, 0) : word.start].isdigit():
        return None
    stop = _extent(text, words, at)
    name, end = words[at:stop], words[stop - 1].end
    if word.is_initial and (text[word.end : word.end + 1] != "." or all(part.is_initial for part in name)):
        return None
    if _DESCRIBED.match(text, end) and (not word.in_capitals or stop > at + 1 or word.known.listed):
        return stop, _PATIENT, LIKELY
    if _DEGREE_AFTER.match(text, end) and (stop > at + 1 or (word.known.listed and not word.known.ordinary)):
        return stop, _CLINICIAN, LIKELY
    if _is_medical_term(text, name):
        return None
    if stop > at + 1:
        return (stop, _OTHER, LIKELY) if _is_full_name(text, name) else None
    if (
        at + 1 < len(words)
        and gap(text, word, words[at + 1]) in (", ", ",")
        and _is_inverted(text, word, words[at + 1])
    ):
        return _extent(text, words, at + 1), _OTHER, POSSIBLE
    return (stop, _OTHER, POSSIBLE) if _is_name_alone(text, word) else None


def _is_medical_term(text: str, name: list[Word]) -> bool:
    last = name[-1]
    if len(name) > 1 and (name[0].known.first or 0) >= 0.02 and name[0].known.folded not in own_list("eponyms"):
        return False
    return any(is_eponym(text, word.start, word.end) for word in (name[0], last)) and not last.is_initial


def _is_full_name(text: str, name: list[Word]) -> bool:
    first, last = name[0].known, name[-1].known
    if name[0].is_initial:
        spaced = text[max(name[0].start - 1, 0) : name[0].start] in ("", " ", "\n", "(")
        lettered = words_before(text, name[0].start, 1)[0] in own_list("lettered-things")
        return spaced and not lettered and last.last is not None and not last.ordinary
    if name[0].in_capitals and (
        (len(first.folded) < 4 and not first.common_name) or not (last.listed or first.common_name)
    ):
        return False
    if name[-1].is_initial:
        dotted = text[name[-1].end : name[-1].end + 1] == "."
        if first.first is None or first.folded in own_list("lettered-things"):
            return dotted and first.zipf < 3 and _CALLED.match(text, name[-1].end) is not None
        return not first.ordinary or (first.common_name and dotted)
    if first.first is not None:
        if not first.ordinary:
            return True
        return (first.first >= 0.002 and last.common_name) or (last.listed and not last.ordinary)
    rare = not first.ordinary and first.folded not in own_list("eponyms")
    if rare and _ACTS.match(text, name[-1].end):
        return True
    return rare and last.last is not None and not last.ordinary and last.folded not in own_list("eponyms")


_CALLED = re.compile(r"\.(?:,| \(| who\b| was\b| is\b)")


def _is_inverted(text: str, last: Word, first: Word) -> bool:
    if last.in_capitals != first.in_capitals or not _may_be_name(first) or is_eponym(text, first.start, first.end):
        return False
    is_surname = last.known.last is not None and not last.known.ordinary and len(last.typed) > 2
    is_given = (first.known.first or 0) >= 0.003 and not first.known.ordinary
    return is_surname and is_given and first.known.folded not in wordlists.regions("en")


def _is_name_alone(text: str, word: Word) -> bool:
    known = word.known
    if word.in_capitals or known.grammar or len(known.folded) < 3 or is_field_name(text, word):
        return False
    if _ACTS.match(text, word.end):
        return known.listed and (not known.ordinary or (known.first or 0) >= 0.003)
    if known.ordinary or known.first is None or known.folded in own_list("eponyms"):
        return False
    if known.folded in wordlists.regions("en") or known.folded in wordlists.countries("en"):
        return False
    return known.first > 0 or known.zipf >= 2.7


def _in_small_letters(text: str) -> Iterator[Find]:
    """Names typed without capitals, which only a title or a field's name gives away."""
    for match in _IN_SMALL_LETTERS.finditer(text):
        start = end = match.start("name")
        for part in re.finditer(r"[^ ]+", match["name"]):
            known = look_up(part[0])
            only_name = not known.ordinary and (known.listed or (known.zipf < 2.5 and match["title"] and end == start))
            if known.grammar or known.clinical or not (only_name or known.common_name):
                break
            end = start + part.end()
        if end > start:
            yield Find(start, end, _TITLES[match["title"].lower()] if match["title"] else _PATIENT, POSSIBLE)
