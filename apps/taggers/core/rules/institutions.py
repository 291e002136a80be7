"""Hospitals, clinics, schools and employers: by the noun that ends the name, or by what is said to happen there."""

import re
from collections.abc import Iterator

from apps.corpora.core.kinds import Kind
from apps.taggers.core import wordlists
from apps.taggers.core.eponyms import is_eponym
from apps.taggers.core.rules.capitals import Word, gap, is_field_name
from apps.taggers.core.rules.finds import LIKELY, POSSIBLE, Find, no_noun_after, words_before
from apps.taggers.core.rules.towns import town_at
from apps.taggers.core.wordlists import own_list

# These end the name of an institution whatever stands before them.
_NOUNS = own_list("institution-nouns")
# These do so only after the name of a person or a place, or where someone is said to be cared for.
_LOOSE_NOUNS = own_list("institution-endings")
_PAIRS = own_list("institution-pairs")
_ABBREVIATIONS = frozenset({"st", "mt", "ft", "med", "univ", "hosp", "gen"})
_TITLES = frozenset({"dr", "drs", "mr", "mrs", "ms", "miss", "doctor", "prof"})
_JOINS = (" ", "'s ", "' ", " & ", "'s & ", "-")
_NOUN_AFTER = re.compile(
    r"(?:['’]s)?(?: (?:downtown|community|county|general|medical|med|health|cancer|outpatient|family|nursing)){0,2}"
    r" (?:hospital|clinic|center|centre|office|facility|campus|infirmary)\b"
)
_NOT_A_NAME_AFTER = re.compile(
    r"(?i) (?:course|day|stay|admission|note|progress|visit|follow|criteria|scale|score|protocol)\b"
)
_DATE_AFTER = re.compile(r" on (?:\d|[A-Z][a-z]{2,8}\.? \d)")
_NEXT_IN_LIST = re.compile(r",? (?:and|or|(?:and )?then) (?:the )?")
_NUMBER = re.compile(r"-?\d")
_LONGEST = 9


def find_institutions(text: str, words: list[Word]) -> Iterator[Find]:
    at = end = 0
    while at < len(words):
        if _is_padding(words[at]):
            at += 1
            continue
        stop = _phrase(text, words, at)
        listed = end > 0 and bool(_NEXT_IN_LIST.fullmatch(text, end, words[at].start))
        found = _by_noun(text, words, at, stop) or _by_context(text, words, at, stop, listed)
        if found:
            start, end, score = found
            yield from _with_town(text, words, Find(start, end, Kind.ORGANISATION, score), stop)
        at = stop


def _is_padding(word: Word) -> bool:
    if word.known.folded in ("la", "el", "las", "los", "our", "all"):
        return False
    return word.known.grammar or word.known.folded in _TITLES or word.is_initial


def _phrase(text: str, words: list[Word], first: int) -> int:
    """Where the run of capitalised words stops, with the small words that the names of institutions have."""
    stop = first + 1
    while stop < min(len(words), first + _LONGEST):
        last, word = words[stop - 1], words[stop]
        between, ended = gap(text, last, word), last.known.folded in _NOUNS
        if word.known.folded in _TITLES or (is_field_name(text, word) and word.known.folded not in _NOUNS):
            break
        if word.known.folded in own_list("months") and re.match(r"\.? \d", text[word.end : word.end + 3]):
            break
        joined = (
            between in _JOINS
            or (between == ". " and last.known.folded in _ABBREVIATIONS)
            or (between in (" of ", " of the ") and (ended or last.known.folded in ("lady", "school", "city")))
            or (between == " for " and last.known.folded in ("center", "institute") and word.known.first is None)
            or (between in (" and ", "'s and ") and not ended and _noun_follows(words, stop) and stop - first < 3)
        )
        if not joined or (_is_padding(word) and word.known.folded not in ("of", "and")):
            break
        stop += 1
    return stop


def _noun_follows(words: list[Word], at: int) -> bool:
    return words[at].typed == "Women" or any(word.known.folded in _NOUNS for word in words[at + 1 : at + 3])


def _is_telling(word: Word) -> bool:
    """Whether a word tells one institution from another, as Mercy and General do, and Cardiology does not."""
    known = word.known
    if known.folded in ("general", "baptist", "la"):
        return True
    return not (known.clinical or known.grammar or known.folded in _NOUNS or known.folded in ("med", "group", "system"))


def _is_proper(text: str, words: list[Word], at: int) -> bool:
    known = words[at].known
    if known.folded in ("st", "saint", "mount", "mt", "county") or known.folded in wordlists.us_states():
        return True
    return (not known.ordinary and not known.clinical and known.listed) or town_at(text, words, at) is not None


def _by_noun(text: str, words: list[Word], at: int, stop: int) -> tuple[int, int, float] | None:
    if stop == at + 1:
        return None
    nouns = [
        own for own in range(at, stop) if words[own].known.folded in _NOUNS or words[own].known.folded in _LOOSE_NOUNS
    ]
    if not nouns or _NOT_A_NAME_AFTER.match(text, words[nouns[-1]].end):
        return None
    # After the noun come a department, which is no part of the name, or a town, which is.
    while stop - 1 > nouns[-1] and not _is_telling(words[stop - 1]):
        stop -= 1
    while at < nouns[0] and words[at].known.folded in own_list("care-verbs") | {"patient", "pt", "contact", "call"}:
        at += 1
    if not any(map(_is_telling, words[at:stop])) or is_eponym(text, words[stop - 1].start, words[stop - 1].end):
        return None
    two_words = any(f"{words[own - 1].known.folded} {words[own].known.folded}" in _PAIRS for own in nouns if own > at)
    sure = two_words or (any(words[own].known.folded in _NOUNS for own in nouns) and not words[nouns[-1]].in_capitals)
    if sure or _cue(text, words[at]) or any(_is_proper(text, words, own) for own in range(at, nouns[-1])):
        noun = _NOUN_AFTER.match(text, words[stop - 1].end)
        return (words[at].start, noun.end() if noun else words[stop - 1].end, LIKELY) if stop > at + 1 else None
    return None


def _cue(text: str, word: Word) -> str:
    """Returns "care" after such words as "admitted to", "at" after a bare "at", and otherwise nothing."""
    if text[max(word.start - 2, 0) : word.start].strip()[-1:] in (".", ",", ";"):
        return ""
    before = words_before(text, word.start, 4)
    verb, preposition = before[1:3] if before[3] in ("the", "our") else before[2:]
    if preposition in ("visited", "attends", "attended", "facility", "hospital", "employer", "site", "institution"):
        return "care" if preposition.endswith(("ed", "ds")) or ":" in text[word.start - 4 : word.start] else ""
    if preposition in ("at", "@") and verb not in own_list("care-verbs"):
        return "at"
    if preposition in ("to", "from", "at", "@") and verb in own_list("care-verbs"):
        return "care"
    return "care" if (verb, preposition) in (("works", "for"), ("employed", "by")) else ""


def _by_context(text: str, words: list[Word], at: int, stop: int, listed: bool) -> tuple[int, int, float] | None:
    """`listed` says that these words come next after an institution, in a list."""
    while stop > at + 1 and words[stop - 1].known.clinical and words[stop - 1].known.folded not in ("er", "ed"):
        stop -= 1
    first, last = words[at], words[stop - 1]
    known, end = first.known, last.end
    if not _is_telling(first) or known.folded in own_list("months") or _NUMBER.match(text, end):
        return None
    noun, cue = _NOUN_AFTER.match(text, end), _cue(text, first)
    if listed and not cue and no_noun_after(text, end):
        cue = "at"
    proper = noun and (_is_proper(text, words, at) or (stop > at + 1 and not last.known.ordinary))
    if noun and (cue or proper) and (len(first.typed) > 3 or not last.in_capitals or cue):
        return first.start, noun.end(), LIKELY
    mount = known.folded in ("mt", "mount") and stop > at + 1 and not first.in_capitals
    if mount or (known.folded in ("st", "saint") and stop == at + 2 and text.startswith(("'s", "’s"), end)):
        cue = "care"
    elif stop == at + 1 and known.first and text.startswith(("'s", "’s"), end):  # At a friend's.
        return None
    if not cue or is_eponym(text, last.start, end) or not _is_named_place(text, words, at, stop, cue):
        return None
    return first.start, end + 2 * text.startswith(("'s", "’s"), end), POSSIBLE


def _is_named_place(text: str, words: list[Word], at: int, stop: int, cue: str) -> bool:
    first, known, end = words[at], words[at].known, words[stop - 1].end
    name = " ".join(word.known.folded for word in words[at:stop])
    if name in wordlists.us_states() or name in wordlists.countries("en") or name in own_list("world-regions"):
        return False
    is_town = (
        town_at(text, words, at) == stop and name not in own_list("eponyms") and not text.startswith(("'", "’"), end)
    )
    if is_town and words_before(text, first.start, 1) in (["to"], ["from"]):
        return False
    dated = bool(_DATE_AFTER.match(text, end))
    if first.in_capitals and stop == at + 1:
        is_unit = name[-1] == "u" and words_before(text, first.start, 1) != ["at"]
        shaped = name[0] == "u" or name.endswith(("h", "mc"))
        return (
            2 < len(name) < 7 and not is_unit and (not known.ordinary or shaped) and (cue == "care" or dated or shaped)
        )
    if first.in_capitals and words[stop - 1].in_capitals:
        return any(_is_proper(text, words, own) for own in range(at, stop))
    return cue == "care" or dated or stop > at + 1 or "-" in name or _is_proper(text, words, at)


def _with_town(text: str, words: list[Word], find: Find, after: int) -> Iterator[Find]:
    """A town after "in" tells which of the institutions of that name is meant, so the two are one name."""
    joint = text[find.end : words[after].start] if after < len(words) and words[after].start - find.end < 5 else ""
    stop = town_at(text, words, after) if joint in (" in ", ", ") else None
    if stop and joint == " in ":
        yield find._replace(end=words[stop - 1].end)
        return
    yield find
    if stop and not (stop < len(words) and gap(text, words[stop - 1], words[stop]) == " "):
        yield Find(words[after].start, words[stop - 1].end, Kind.CITY, POSSIBLE)
    elif joint == ", " and words[after].typed in wordlists.us_states().values() and words[after].typed != "MD":
        yield Find(words[after].start, words[after].end, Kind.STATE, POSSIBLE)
