"""Corrects the first scheme's reading of a name, which took ranks and many credentials for words of the name.

It is a step apart because the first reading still decides the order of the draws: see `Names`.
"""

import re
from functools import cache, lru_cache

from apps.surrogates.core.language import groups, value, words
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_parsing import Part, name_key, name_parts
from apps.surrogates.core.name_sources import Role
from apps.surrogates.core.spelling import REMEMBERED, fold

_GENERATION = re.compile(r"(?<=[a-z], |[a-z]{2} )(?:2nd|3rd|[4-6]th)\b", re.IGNORECASE)
_FEMININE_TITLE = re.compile(r"^D\.?ª|(?<=[DS]r)[/(]a\b")
_INVISIBLE = frozenset("\u00ad\u200b\u200c\u200d\u2060")


@lru_cache(maxsize=REMEMBERED)
def amended_parts(text: str, language: str) -> list[Part]:
    parts = name_parts(text, language)
    if text.istitle() and text.replace(" ", "").isalpha() and _special(language).isdisjoint(fold(text).split()):
        return parts
    if len(parts) < 2:
        return [_expanded(text, part, language) for part in parts]
    kept = [found.span() for pattern in (_GENERATION, _FEMININE_TITLE) for found in pattern.finditer(text)]
    kept.append((_credentials_start(text, parts, language), len(text)))
    asides = value(language, "names.asides").split()
    own = [
        part
        for part in _joined(text, parts, language)
        if not any(start <= part.start < end for start, end in kept) and text[part.start : part.end] not in asides
    ]
    while len(own) > 1 and _is_title(text, own, language):
        own = own[1:]
    return [_expanded(text, part, language) for part in own] or parts


@cache
def _special(language: str) -> frozenset[str]:
    """Without one of these, a name of plain words needs no correction."""
    short = {word for word, (_, place) in groups(language, "names.abbreviations").items() if place}
    return words(language, "names.ranks", "names.asides") | short | {"mc", "o", name_key("Dª")}


def _is_title(text: str, parts: list[Part], language: str) -> bool:
    first, second = parts[:2]
    between = text[first.end : second.start]
    if first.key in words(language, "names.short_titles") and between.startswith(".") and len(parts) > 2:
        return not second.initials and name_lists(language).sex_of(second.key) == Role.MALE
    written = text[first.start : first.end]
    is_initials = first.initials and written.isupper() and not text.isupper()
    ranks = words(language, "names.ranks", *(["names.dotted_ranks"] if between.startswith(".") else []))
    return first.key in ranks and "," not in between and not is_initials


def _credentials_start(text: str, parts: list[Part], language: str) -> int:
    """They follow a whole name. Without a comma, two letters are likelier initials."""
    names = [part for part in parts if not part.initials]
    whole = parts[1].end if parts[0].initials and names[:1] == parts[1:2] else names[1].end if names[1:] else len(text)
    for found in _credentials(language).finditer(text, whole) if whole < len(text) else ():
        written = found["first"]
        is_marked = "," in found["gap"] or len(name_key(written)) > 2 or found["grade"]
        is_name = "." not in written and not found["grade"] and name_lists(language).is_listed(name_key(written))
        if is_marked and not is_name and not (written.istitle() and written.isalpha()):
            return found.start()
    return len(text)


@cache
def _credentials(language: str) -> re.Pattern[str]:
    known = sorted(words(language, "names.credentials", "names.more_credentials"), key=lambda word: (-len(word), word))
    one, grade = "|".join(r"\.?".join(word) for word in known), r"[-/](?:c|bc|l|\d)|\d"
    return re.compile(
        rf"(?P<gap>\.?[, ]+)(?P<first>{one})(?P<grade>{grade})?(?=(?:\.?[-/, ]+(?:{one})(?:{grade})?){{0,8}}\.?$)",
        re.IGNORECASE,
    )


def _joined(text: str, parts: list[Part], language: str) -> list[Part]:
    """ "Mc Donald" and "O Brien" are one word, and so is one with a soft hyphen in it."""
    joined = parts[:1]
    for part in parts[1:]:
        last = joined[-1]
        between, key = text[last.end : part.start], last.key + part.key
        is_prefix = last.key == "mc" or (last.key == "o" and "'" in name_lists(language).spelt(key, Role.SURNAME))
        is_initials = last.initials and text[last.start : last.end] == "MC" and not name_lists(language).is_listed(key)
        if between in _INVISIBLE or (between == " " and is_prefix and not part.initials and not is_initials):
            joined[-1] = Part(last.start, part.end, key)
        else:
            joined.append(part)
    return joined


def _expanded(text: str, part: Part, language: str) -> Part:
    """ "Fdez." is Fernández, and its full stop goes with it. Two letters need that stop, or Ma would be María."""
    written, has_stop = text[part.start : part.end], text[part.end : part.end + 1] == "."
    group, place = groups(language, "names.abbreviations").get(name_key(written), ((), 0))
    if not place or (len(written) < 3 and (written.isupper() or not has_stop) and written[-1] != "ª"):
        return part
    return Part(part.start, part.end + has_stop, name_key(group[0]))
