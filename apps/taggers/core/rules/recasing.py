"""Giving names their capitals back, so that one set of rules serves notes that were typed without any."""

import re
from functools import cache, lru_cache

from apps.taggers.core.rules.capitals import look_up
from apps.taggers.core.rules.finds import no_noun_after, words_before
from apps.taggers.core.rules.landmarks import Landmarks
from apps.taggers.core.rules.towns import LARGE_CITY, is_large_city, is_us_town, population, town_starts
from apps.taggers.core.wordlists import cities, first_names, own_list, us_towns

_SMALL_WORD = re.compile(r"(?<![\w@/'’-])[a-zà-ÿ]{3,20}(?![\w@])")
_NEXT_WORD = re.compile(r"(?: [a-z]\.?)? ([a-zà-ÿ]{2,20})(?![\w@])")
_TOWN = re.compile(r"\b(?:in|from|near) ([a-z]{5,20})\b")
_DWELLS = re.compile(r" (?:in|from|to|near|of) (?=([a-z]{2,20}(?: [a-z]{2,20}){0,2})\b)")
_STATE_AFTER = re.compile(r", ?([a-z]{2})\b")
_INSTITUTION = re.compile(r" (?:hospital|medical center|clinic)\b")
_INSTITUTIONS_NAME = re.compile(r"(?<![\w'’])(?:(?:st\.|[a-z]{3,20}(?:['’]s)?) ){0,2}[a-z]{3,20}(?:['’]s)?$")
_INTRODUCED = re.compile(
    r"\b(?:(?P<title>[Dd]r|[Mm]rs?|Ms)(?:\. {0,3}| {1,3})|(?i:(?:patient|pt)(?: name)?|name) ?: {0,30})"
    r"(?P<name>[a-zà-ÿ][^\W\d_]{0,20}(?:(?:[ '-]|, )[a-zà-ÿ][^\W\d_]{1,20}){0,2})"
)
_INTRODUCERS = frozenset({"dr", "mr", "mrs", "ms", "patient", "pt", "name"})
_COMMON_FIRST_NAME = 0.01


def recased(marks: Landmarks) -> str:
    """The same text at the same offsets, with a capital on each word in small letters that can only be a name."""
    text = marks.text
    starts = [start for match in marks.at_words(_INTRODUCED, _INTRODUCERS) for start in _introduced(text, match)]
    if any(marks.at_words(_SMALL_WORD, set(filter(_is_only_a_name, marks.words & _common_names())))):
        for match in _SMALL_WORD.finditer(text):
            if _is_only_a_name(match[0]):
                starts += [match.start(), *_surname_after(text, match)]
    for match in marks.at_words(_TOWN, {"in", "from", "near"}):
        if is_us_town(match[1]):
            starts.append(match.start(1))
    for match in _DWELLS.finditer(text):
        starts += _dwelling(text, match)
    for match in marks.matches(_INSTITUTION, [at - 1 for at in marks.starts_of({"hospital", "medical", "clinic"})]):
        starts += _institution(text, match)
    if not starts:
        return text
    letters = list(text)
    for start in starts:
        letters[start] = text[start].upper()[0]
    return "".join(letters)


@cache
def _common_names() -> frozenset[str]:
    """Of people and of cities: all that can pass `_is_only_a_name`."""
    given = (name for name, share in first_names("en").items() if share >= _COMMON_FIRST_NAME)
    return frozenset((*given, *(name for name, (people, _) in cities().items() if people >= LARGE_CITY)))


@lru_cache(maxsize=1 << 16)
def _is_only_a_name(word: str) -> bool:
    known = look_up(word)
    if known.clinical or known.grammar or known.folded in own_list("eponyms") or known.zipf < 2.5:
        return False
    if known.folded in own_list("names-as-shorthand"):
        return False
    if known.listed and not known.ordinary:
        return (known.first or 0) >= _COMMON_FIRST_NAME
    return not known.common_name and is_large_city(known.folded)


def _surname_after(text: str, first: re.Match[str]) -> list[int]:
    following = _NEXT_WORD.match(text, first.end())
    if not following or look_up(first[0]).first is None:
        return []
    known = look_up(following[1])
    if known.grammar or known.clinical or not (known.common_name or (known.listed and not known.ordinary)):
        return []
    return [first.end() + 1, following.start(1)]


def _dwelling(text: str, match: re.Match[str]) -> list[int]:
    """Where someone lives or travels. Many a word is a town somewhere, so it takes a city, or a state after it."""
    words = match[1].split()
    if words[0] not in town_starts() or words_before(text, match.start(), 1)[0] not in own_list("dwelling-words"):
        return []
    for count in range(len(words), 0, -1):
        name, known = " ".join(words[:count]), look_up(words[0])
        end = match.start(1) + len(name)
        if known.clinical or known.grammar or not no_noun_after(text, end):
            continue
        state = _STATE_AFTER.match(text, end)
        in_state = state and state[1].upper() in us_towns().get(name, ())
        if in_state or (population(name) >= 15_000 and (count > 1 or known.zipf < 4.5)):
            starts = [match.start(1) + word.start() for word in re.finditer("[a-z]+", name)]
            return [*starts, state.start(1), state.end(1) - 1] if state and in_state else starts
    return []


def _institution(text: str, noun: re.Match[str]) -> list[int]:
    """From the first word that is a name to the noun: "mercy" is none, but "st. anne's" and "millbrook" are."""
    name = _INSTITUTIONS_NAME.search(text, max(noun.start() - 50, 0), noun.start())
    starts: list[int] = []
    for part in re.finditer(r"(?<!['’])\b[a-z]+", text[name.start() : noun.end()]) if name else ():
        known = look_up(part[0])
        is_name = not known.ordinary and not known.clinical and (known.listed or known.folded in us_towns())
        if known.grammar:
            starts.clear()
        elif name and (starts or is_name or part[0] == "st"):
            starts.append(name.start() + part.start())
    return starts


def _introduced(text: str, match: re.Match[str]) -> list[int]:
    """After a title or a field's name, less evidence will do. Particles count too: Dr. van der Berg."""
    starts: list[int] = []
    for part in re.finditer(r"[^\W\d_]+", match["name"]):
        known, start = look_up(part[0]), match.start("name") + part.start()
        is_particle = known.folded in own_list("name-affixes") or text[start + 1 : start + 2] in ("'", ".")
        unheard_of = known.zipf < 2.5 and (bool(match["title"]) != bool(starts) or known.zipf == 0)
        only_name = not known.ordinary and (known.listed or unheard_of)
        if not is_particle and (known.grammar or known.clinical or not (only_name or known.common_name)):
            break
        starts.append(start)
    return starts
