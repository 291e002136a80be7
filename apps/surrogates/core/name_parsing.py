"""Splits a written name into the parts to replace, and says which are given names and which surnames."""

import re
from functools import lru_cache
from typing import NamedTuple

from apps.surrogates.core.language import groups, has_cue, languages, value, words
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_sources import Role
from apps.surrogates.core.patient import Mention
from apps.surrogates.core.spelling import REMEMBERED, WORD, fold, tokens

_PART = re.compile(
    rf"M\.ª|(?:[^\W\d_]['’](?![sS]\b))?{WORD.pattern}(?:['’](?![sS]\b){WORD.pattern})*(?:['’][sS]\b)?|\d+"
)
_POSSESSIVE = re.compile(r"['’][sS]$")
_DOTTED_CREDENTIAL = re.compile(r"(?:(?<=\w\w)|(?<=\w\w\.))[, ]+(?:M\.D|D\.O|R\.N|N\.P|Ph\.D)\b\.?$", re.IGNORECASE)
PREFIXES = frozenset({"mc", "mac", "de", "di", "da", "du", "la", "le", "lo", "van", "fitz", "st"})
_VOWEL = re.compile("[aeiouy]")
_UNLISTED_GIVEN, _FOREIGN_GIVEN, _UNLISTED_SURNAME = 1e-7, 4e-6, 2e-6
_COMMON_NAME, _NICKNAME = 2e-5, 1e-4
_SURNAME_FIRST = 0.02
_CUE = 22
_MOST_PARTS = 8
_KEPT_FIELDS = tuple(
    f"names.{field}" for field in ("titles", "plain", "particles", "joiners", "credentials", "suffixes")
)


class Part(NamedTuple):
    """A word, a number, or one or more initials. `key` is folded."""

    start: int
    end: int
    key: str
    initials: bool = False


@lru_cache(maxsize=REMEMBERED)
def name_key(word: str) -> str:
    return fold(word).replace("'", "").replace("’", "").replace(".", "")


@lru_cache(maxsize=REMEMBERED)
def name_parts(text: str, language: str) -> list[Part]:
    """Leaves out what a surrogate keeps: titles, particles, credentials, possessives and punctuation."""
    if text.istitle() and text.replace(" ", "").isalpha() and (plain := _plain_parts(text, language)):
        return plain
    credential = _DOTTED_CREDENTIAL.search(text) if "." in text else None
    pieces = [
        piece
        for found in _PART.finditer(text, 0, credential.start() if credential else len(text))
        for piece in _unjoined(found, language)
    ]
    parts: list[Part] = []
    for place, (start, end) in enumerate(pieces):
        word = text[start:end]
        key = "maria" if word in ("Mª", "M.ª") else name_key(word)
        followed = place + 1 < len(pieces) and "," not in text[end : pieces[place + 1][0]]
        if len(key) > 9 or not _is_kept(word, key, text, language, named=len(parts), place=place, followed=followed):
            parts.append(Part(start, end, key, _is_initials(word, key, text, language)))
    return parts


def _plain_parts(text: str, language: str) -> list[Part]:
    """A short cut for most names, whose words can be nothing but names. Empty for any other."""
    special = words(language, *_KEPT_FIELDS)
    parts, start = [], 0
    for word in text.split(" "):
        key = name_key(word)
        if len(key) < 3 or key in special or not word[1:].islower():
            return []
        parts.append(Part(start, start + len(word), key))
        start += len(word) + 1
    return parts


def _unjoined(found: re.Match[str], language: str) -> list[tuple[int, int]]:
    """Splits "AnaRuiz" and "JSmith", but not "McCarthy", or the slips "jOHN" and "JOhn"."""
    word, offset = found[0], found.start()
    if word[-1] in "sS":
        word = _POSSESSIVE.sub("", word)
    slipped = word.swapcase().istitle() or (word[1:].istitle() and name_lists(language).is_listed(fold(word)))
    if word.istitle() or word.isupper() or word.islower() or slipped:
        return [(offset, offset + len(word))]
    cuts = [0]
    for at in range(1, len(word)):
        begins = word[at].isupper() and (word[at - 1].islower() or (at == 1 and word[2:].islower() and len(word) > 3))
        if begins and word[cuts[-1] : at].lower() not in PREFIXES and word != "PhD":
            cuts.append(at)
    return [(offset + start, offset + end) for start, end in zip(cuts, [*cuts[1:], len(word)], strict=True)]


def _is_kept(word: str, key: str, text: str, language: str, *, named: int, place: int, followed: bool) -> bool:
    """Many of these words are names or initials too (Le, Do, MS), so each is kept only in its own position."""
    if key in words(language, "names.titles") and not named:
        return followed or (word.istitle() and not name_lists(language).is_listed(key))
    if key in words(language, "names.plain") and not named:
        return followed
    if named and word.isupper() and not text.isupper() and len(key) > 2 and key in words(language, "numbers.labels"):
        return not name_lists(language).is_listed(key)
    if key in words(language, "names.particles") and followed and word.isascii():
        return (
            bool(place)
            or "," in text
            or word.islower() != text.islower()
            or key not in words(language, "names.particles_also_names")
        )
    if key in words(language, "names.joiners"):
        return bool(place) and followed and (word.islower() or len(key) > 1) and f"{word}." not in text
    if key in words(language, "names.credentials"):
        return (named > 1 and not word.istitle()) or (named == 1 and not name_lists(language).is_listed(key))
    return bool(named) and key in words(language, "names.suffixes")


def _is_initials(word: str, key: str, text: str, language: str) -> bool:
    if len(key) > 3 or not key.isascii() or key.isdecimal():
        return False
    if len(key) == 1:
        return True
    if word.istitle():
        return False
    if not _VOWEL.search(key):
        return key != "ng"
    lists = name_lists(language)
    is_common = lists.given_share(key) + lists.shares[Role.SURNAME].get(key, 0) > _COMMON_NAME
    return word.isupper() and not is_common and (text == word or not text.isupper())


def given_names(mention: Mention, parts: list[Part], language: str) -> tuple[list[bool], int]:
    """Whether each part is a given name, and how far to trust that against the patient's other mentions."""
    context = Mention(mention.kind, mention.text, mention.before[-_CUE:], mention.after[:_CUE]).in_context()
    if has_cue(language, "names.surname_cue", context):
        return [False] * len(parts), 5
    if has_cue(language, "names.given_cue", context):
        return [True] * len(parts), 5
    lists = name_lists(language)
    if len(parts) > _MOST_PARTS:
        return [lists.given_share(part.key) > lists.shares[Role.SURNAME].get(part.key, 0) for part in parts], 1
    if len(parts) == 1 and has_cue(language, "names.title_cue", context, max(context.index("<") - 9, 0)):
        return [False], 2
    if len(parts) == 1 and not words(language, "names.male_cues", "names.female_cues").isdisjoint(
        tokens(mention.before)[-1:]
    ):
        return [True], 2
    comma = mention.text.find(",", parts[0].end, parts[-1].start) if parts else -1
    if comma >= 0:
        return [part.start > comma for part in parts], 4
    return _likeliest(mention.text, tuple(parts), language), 3 if len(parts) > 1 else 1


@lru_cache(maxsize=REMEMBERED)
def _likeliest(text: str, parts: tuple[Part, ...], language: str) -> list[bool]:
    surnames, count = name_lists(language).shares[Role.SURNAME], len(parts)
    given_counts, surname_counts = value(language, "names.given_counts"), value(language, "names.surname_counts")
    # How much likelier each part is as a given name than as a surname.
    odds = [
        1.0 if part.initials else _given_share(part.key, language) / (surnames.get(part.key, 0) + _UNLISTED_SURNAME)
        for part in parts
    ]
    best, best_score = [False] * count, 0.0
    forwards = backwards = 1.0
    for given in range(count + 1):
        prior = given_counts[min(given, 3)] * surname_counts[min(count - given, 3)]
        if prior * forwards > best_score and not _hyphen_before(text, parts, given):
            best, best_score = [True] * given + [False] * (count - given), prior * forwards
        if prior * backwards * _SURNAME_FIRST > best_score and not _hyphen_before(text, parts, count - given):
            best, best_score = [False] * (count - given) + [True] * given, prior * backwards * _SURNAME_FIRST
        if given < count:
            forwards, backwards = forwards * odds[given], backwards * odds[count - given - 1]
    return best


@lru_cache(maxsize=REMEMBERED)
def _given_share(key: str, language: str) -> float:
    """Another language's lists may know a name that this one's lack."""
    if key in groups(language, "names.nicknames"):
        return name_lists(language).given_share(key) + _NICKNAME
    if name_lists(language).is_listed(key):
        return name_lists(language).given_share(key) + _UNLISTED_GIVEN
    return (
        _FOREIGN_GIVEN if any(name_lists(other).given_share(key) for other in languages(language)) else _UNLISTED_GIVEN
    )


def _hyphen_before(text: str, parts: tuple[Part, ...], place: int) -> bool:
    return 0 < place < len(parts) and text[parts[place - 1].end : parts[place].start] == "-"
