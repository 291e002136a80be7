"""What the lists of towns say about a run of capitalised words."""

import math
from functools import cache, lru_cache

from apps.taggers.core import wordlists
from apps.taggers.core.rules.capitals import Word, gap, look_up

LONGEST_TOWN = 4
LARGE_CITY = 250_000
_PLACE_PREFIXES = {"st": "saint", "mt": "mount", "ft": "fort"}
_ALSO_STATES = ("new york", "washington", "nyc")


def joined(text: str, left: Word, right: Word) -> bool:
    between = gap(text, left, right)
    return between == " " or (between == ". " and left.known.folded in _PLACE_PREFIXES)


def name_of(words: list[Word]) -> str:
    return " ".join(_PLACE_PREFIXES.get(word.known.folded, word.known.folded) for word in words)


def population(name: str) -> int:
    """Of the largest city of that name, where it is large or near enough to come up in English notes."""
    cities = wordlists.cities()
    people, country = (
        cities.get(name) or cities.get(name.replace("saint ", "st. ")) or cities.get(f"{name} city", (0, ""))
    )
    return people if country in ("US", "CA", "GB", "AU", "IE") or people > 500_000 else 0


def is_city(name: str) -> bool:
    """Whether the city explains how often the word is used: it does for Boston, and not for Normal or Mobile."""
    people = population(name)
    return people > 0 and (" " in name or look_up(name).zipf <= math.log10(people) - 0.95)


@cache
def town_starts() -> frozenset[str]:
    """The first word of every town's name."""
    names = (*wordlists.cities(), *wordlists.us_towns(), *_PLACE_PREFIXES, *_PLACE_PREFIXES.values(), *_ALSO_STATES)
    return frozenset(name.partition(" ")[0] for name in names)


def town_at(text: str, words: list[Word], at: int) -> int | None:
    """Where the longest name of a town stops that starts at this word, and is not mostly used as something else."""
    if words[at].known.folded not in town_starts():
        return None
    stop = at + 1
    while stop < min(len(words), at + LONGEST_TOWN) and joined(text, words[stop - 1], words[stop]):
        stop += 1
    for end in range(stop, at, -1):
        name, known = name_of(words[at:end]), words[at].known
        if name in _ALSO_STATES:
            return end
        if name in wordlists.us_states() or name in wordlists.countries("en"):
            return None
        if end == at + 1 and (known.clinical or known.grammar or len(name) < 4):
            return None
        if is_city(name) or (name in wordlists.us_towns() and (end > at + 1 or not known.ordinary)):
            return end
    return None


def is_large_city(name: str) -> bool:
    """Of the United States, where a lone word in small letters is likelier to mean the city than anything else."""
    people, country = wordlists.cities().get(name, (0, ""))
    return country == "US" and people >= LARGE_CITY and is_city(name) and name not in ("buffalo", "phoenix", "aurora")


@lru_cache(maxsize=1 << 14)
def is_us_town(name: str) -> bool:
    """Whether a word in small letters after "in" or "from" can only be a town."""
    known = look_up(name)
    if known.clinical or known.grammar or wordlists.cities().get(name, (0, ""))[1] != "US":
        return False
    return not known.ordinary or (population(name) >= 100_000 and is_city(name))
