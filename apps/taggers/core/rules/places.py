"""Streets, towns, ZIP codes and institutions. A state or a country alone is no identifier under Safe Harbor."""

import re
from collections.abc import Iterator
from functools import cache

from apps.corpora.core.kinds import Kind
from apps.taggers.core import wordlists
from apps.taggers.core.eponyms import DEVICE_AFTER, follows_title, is_eponym
from apps.taggers.core.rules.capitals import LOWER, UPPER, Word, gap, look_up
from apps.taggers.core.rules.finds import CERTAIN, LIKELY, POSSIBLE, Find, no_noun_after, words_before
from apps.taggers.core.rules.landmarks import Landmarks
from apps.taggers.core.rules.towns import LONGEST_TOWN, joined, name_of, population, town_at
from apps.taggers.core.wordlists import own_list

_LONG = "street|avenue|road|boulevard|parkway|highway|turnpike|lane|terrace"
_SHORT = "ave|rd|blvd|pkwy|hwy|ln|drive|court|circle|trail|plaza|square|crescent|alley|way|place"
_AMBIGUOUS = "st|dr|ct|pl|ter|cir|sq|trl|loop|row|path|pike|run|ridge|close|crossing|commons|walk|cove"
_PART = rf"(?:{UPPER}(?:{UPPER}|{LOWER}|['’-]){{0,24}}\.?|\d{{1,3}}(?i:st|nd|rd|th))"
_UNIT = (
    r"(?:\.?,? {1,2}(?:(?i:apt|apartment|suite|ste|unit|floor|bldg|lot)\b\.? ?#?|# ?)(?:\d[\w-]{0,6}|[A-Z]\d{0,4}\b))"
)
_NUMBERED = re.compile(
    rf"(?<![\d.,/:-])\d{{1,6}}(?:-\d{{1,4}}|-?[A-Z])? {{1,2}}(?:(?P<name>(?:{_PART} {{1,2}}){{1,4}})"
    rf"(?=[A-Z])(?i:{_LONG}|{_SHORT}|(?P<ambiguous>{_AMBIGUOUS}))"
    rf"|(?P<small>(?:[^\W\d_]{{1,20}} ){{1,3}}?)(?:{_LONG}|ave|blvd|rd|st)"
    rf"|(?:County |State )?(?:Route|Highway|Road) \d{{1,4}}|Broadway)\b(?:\.? [NS][EW]\b)?{_UNIT}{{0,2}}"
)
_BOX = re.compile(r"(?=[Pp])(?i:\b(?:P\.? ?O\.?|post office) ?box #?\d{1,6})")
_STREET_ENDINGS = frozenset(_LONG.split("|")) | {"ave", "blvd", "rd"}
_ZIP = re.compile(r"\.?,?\s{1,3}(\d{5}(?:-\d{4})?)(?![\d/]|\.\d)")
_POSTCODE = re.compile(r"\b(?:[A-Z]\d[A-Z] \d[A-Z]\d|[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2})\b(?=[.,]|\s*$)")
_DWELLING = own_list("dwelling-words")
_PREPOSITIONS = frozenset({"in", "from", "near", "to", "of", "at", "outside", "around", "our", "visiting", "visited"})
_FIELDS = frozenset({"city", "town", "hometown", "birthplace", "residence"})
_AREAS = frozenset({"county", "parish", "township", "borough", "beach", "island", "lake", "park", "valley", "harbor"})
_LANDMARK_STARTS = frozenset({"lake", "mount", "cape", "fort"})


def find_streets(marks: Landmarks) -> Iterator[Find]:
    text = marks.text
    for match in _BOX.finditer(text) if marks.has_letters("box") else ():
        yield Find(*match.span(), Kind.STREET, CERTAIN)
    for match in marks.at_numbers(_NUMBERED):
        parts = [look_up(part.rstrip(".")) for part in (match["name"] or match["small"] or "").split()]
        # "2 Head CT", "3 mm ST" and "10 AM Dr. Lee" have the shape of an address.
        if match["small"] and any(len(part.folded) > 1 and (part.grammar or part.clinical) for part in parts):
            continue
        if (match["ambiguous"] or match["small"]) and _is_shorthand(text, match, [part.folded for part in parts]):
            continue
        if not any(part.grammar and len(part.folded) > 1 and part.folded not in ("el", "la", "del") for part in parts):
            yield Find(*match.span(), Kind.STREET, CERTAIN)
    after_capitals = [at for at in marks.numbers if text[at - 1].isupper()]
    for match in marks.matches(_POSTCODE, [at - letters for at in after_capitals for letters in (1, 2)]):
        yield Find(*match.span(), Kind.POSTAL_CODE, POSSIBLE)


def _is_shorthand(text: str, match: re.Match[str], parts: list[str]) -> bool:
    if any(
        (look_up(part).clinical and part not in ("school", "center", "hospital", "middle"))
        or part in ("mm", "cm", "mg", "head", "chest", "abdominal", "pelvic")
        for part in parts
    ):
        return True
    ending = match["ambiguous"] or ""
    after = text[match.end("ambiguous") : match.end("ambiguous") + 24] if ending else ""
    if ending in ("Dr", "St") and re.match(r"\.? [A-Z][a-z]", after):
        return bool(re.fullmatch(r"(?:19|20)\d\d", match[0].split()[0])) or (match["name"] or "").endswith(". ")
    return ending.isupper() and not re.match(r"\.?(?:,|\s*$| ?\n| APT| [A-Z]+,)", after)


def find_towns(text: str, words: list[Word]) -> Iterator[Find]:
    """Towns that a state or a ZIP code follows, which is sure enough to outrank a person's name."""
    for at, word in enumerate(words):
        state = _state_at(words, at) if word.known.folded in _state_starts() else None
        if not state:
            continue
        code, end = state
        zip_code = _ZIP.match(text, end)
        first = _town_before(text, words, at, code, bool(zip_code))
        if first is not None:
            yield Find(words[first].start, words[at - 1].end, Kind.CITY, CERTAIN)
            yield Find(word.start, end, Kind.STATE, CERTAIN)
        if zip_code and (first is not None or not word.known.clinical):
            yield Find(*zip_code.span(1), Kind.POSTAL_CODE, CERTAIN)


@cache
def _state_starts() -> frozenset[str]:
    states = wordlists.us_states()
    return frozenset(name.split()[0].lower() for name in (*states, *states.values()))


def _state_at(words: list[Word], at: int) -> tuple[str, int] | None:
    word, states = words[at], wordlists.us_states()
    if len(word.typed) == 2:
        return (word.typed, word.end) if word.typed in states.values() else None
    if at + 1 < len(words) and (code := states.get(f"{word.known.folded} {words[at + 1].known.folded}")):
        return code, words[at + 1].end
    return (states[word.known.folded], word.end) if word.known.folded in states else None


def _town_before(text: str, words: list[Word], state: int, code: str, has_zip: bool) -> int | None:
    between = gap(text, words[state - 1], words[state]) if state else "|"
    if between not in (", ", ",", " "):
        return None
    first = state - 1
    while first and state - first < LONGEST_TOWN and joined(text, words[first - 1], words[first]):
        first -= 1
    for start in range(first, state):
        name = name_of(words[start:state])
        if code in wordlists.us_towns().get(name, ()) or (code, name) in (("NY", "new york city"), ("NY", "nyc")):
            # "Ann Frederick, MD" is a doctor, and "Normal OR" no address.
            is_person = code in ("MD", "PA") and (start > first or follows_title(text, words[start].start))
            is_sure = (
                between != " "
                or start < state - 1
                or not words[start].known.ordinary
                or (population(name) > 0 and words[start].known.zipf < 4.7)
            )
            return start if has_zip or (is_sure and not is_person) else None
    if not has_zip and (len(words[state].typed) == 2 or between == " "):
        return None
    while first < state and (words[first].known.grammar or words[first].known.folded in own_list("street-words")):
        first += 1
    known = name_of(words[first:state]) in wordlists.us_states() or words[state - 1].known.clinical
    return first if first < state and not known and (has_zip or not words[state - 1].known.ordinary) else None


def find_places(text: str, words: list[Word]) -> Iterator[Find]:
    """Towns, counties and streets with no state or number, where the words around them say that they are places."""
    reached = 0
    for at, word in enumerate(words):
        if word.is_initial or at < reached:
            continue
        if found := _town_in_context(text, words, at):
            reached, score = found
            if reached < len(words) and (find := _named_by_ending(text, words, reached)) and find.start <= word.start:
                yield find
            yield Find(word.start, words[reached - 1].end, Kind.CITY, score)
            if zip_code := _ZIP.match(text, words[reached - 1].end):
                yield Find(*zip_code.span(1), Kind.POSTAL_CODE, LIKELY)
        elif find := _named_by_ending(text, words, at):
            yield find


def _named_by_ending(text: str, words: list[Word], at: int) -> Find | None:
    ending = words[at].known.folded
    if ending in _LANDMARK_STARTS and at + 1 < len(words) and joined(text, words[at], words[at + 1]):
        following = words[at + 1]
        if not (following.in_capitals or following.known.grammar or following.known.clinical or following.is_initial):
            return Find(words[at].start, following.end, Kind.LOCATION, POSSIBLE)
    if ending not in _AREAS and ending not in _STREET_ENDINGS:
        return None
    first = at
    while first and at - first < 2 and joined(text, words[first - 1], words[first]):
        if words[first - 1].known.grammar or words[first - 1].known.clinical:
            break
        first -= 1
    cued = words_before(text, words[first].start, 1)[0] in _PREPOSITIONS | {"on", "off"}
    is_person = (ending in ("lane", "park", "lake", "beach") and not cued) or is_eponym(
        text, words[at].start, words[at].end
    )
    if first == at or is_person or follows_title(text, words[first].start):
        return None
    return Find(words[first].start, words[at].end, Kind.LOCATION if ending in _AREAS else Kind.STREET, LIKELY)


def _town_in_context(text: str, words: list[Word], at: int) -> tuple[int, float] | None:
    word = words[at]
    if word.known.grammar and word.known.folded not in ("el", "la", "las", "los", "del"):
        return None
    lead = text[max(word.start - 3, 0) : word.start].strip()[-1:]
    stop = town_at(text, words, at)
    if stop is None and not (lead.isalpha() or lead == ":"):
        return None
    before = words_before(text, word.start, 3)
    cued = before[2] in _PREPOSITIONS and lead.isalpha()
    dwelling = (cued and before[2] != "at" and before[1] in _DWELLING) or (before[2] in _FIELDS and lead == ":")
    after_address = lead == "," and any(own in own_list("street-words") for own in before[1:]) and before[2] != "unit"
    if not (cued or dwelling or after_address or (word.known.zipf >= 3.3 and not word.in_capitals)):
        return None
    if stop is None:
        # Orange and Sandwich are towns too, where they have a capital in the middle of a sentence.
        wordlike = cued and before[2] in ("in", "from", "near") and _is_wordlike_town(text, word)
        return _unlisted_town(text, words, at) if dwelling or wordlike else None
    if is_eponym(text, word.start, words[stop - 1].end) or follows_title(text, word.start):
        return None
    if dwelling or after_address:
        return stop, LIKELY
    return (stop, POSSIBLE) if _stands_as_town(text, words, at, stop, before[2] if cued else "") else None


def _is_wordlike_town(text: str, word: Word) -> bool:
    return word.typed.istitle() and _by_itself(text, word.end) and word.known.folded in wordlists.us_towns()


def _by_itself(text: str, end: int) -> bool:
    return no_noun_after(text, end) and not text.startswith(("'", "’"), end)


def _stands_as_town(text: str, words: list[Word], at: int, stop: int, preposition: str) -> bool:
    word, end = words[at], words[stop - 1].end
    people, alone = population(name_of(words[at:stop])), stop == at + 1
    by_itself = _by_itself(text, end)
    if alone and word.known.folded in own_list("eponyms") and (preposition in ("", "of") or not (people and by_itself)):
        return False
    if DEVICE_AFTER.match(text, end):
        return False
    if preposition in ("in", "from", "near", "outside"):
        return people > 0 or not word.in_capitals
    if preposition and by_itself and not word.known.common_name:
        return people > 0 or not word.in_capitals
    large = people >= (50_000 if preposition or not alone else 250_000)
    return large and (not alone or (not word.known.common_name and by_itself))


def _unlisted_town(text: str, words: list[Word], at: int) -> tuple[int, float] | None:
    stop = at + 1
    while (
        stop < min(len(words), at + 3) and joined(text, words[stop - 1], words[stop]) and not words[stop].known.grammar
    ):
        stop += 1
    name, known = name_of(words[at:stop]), words[at].known
    last = words[stop - 1].known.folded
    wider = (wordlists.us_states(), wordlists.countries("en"), own_list("months"), own_list("world-regions"))
    if known.clinical or len(name) < 4 or any(name in names or last in names for names in wider):
        return None
    if follows_title(text, words[at].end + 2) or (words[at].in_capitals and known.ordinary):
        return None
    return stop, POSSIBLE
