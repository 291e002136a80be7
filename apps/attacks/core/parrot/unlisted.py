"""The attacker who knows the lists that surrogates are drawn from, and accuses any word that is on none of them."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from apps.attacks.core.parrot.instances import Target
from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.surrogates.core.gazetteers import gazetteer
from apps.surrogates.core.language import HASHED_LANGUAGES, language_file, value
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_sources import NAME_SOURCES, Role
from apps.surrogates.core.place_parsing import PLACE_KINDS
from apps.surrogates.core.spelling import tokens

# Surrogates of other kinds are made of random characters, so no list says anything about them.
_DRAWN_FROM_LISTS = frozenset({*NAME_KINDS, *PLACE_KINDS, Kind.ORGANISATION, Kind.PROFESSION, Kind.DATE})
_SHORTEST = 3


def accuse_unlisted(note: Target, language: str) -> list[bool]:
    known = surrogate_words(language)
    return [
        instance.kind in _DRAWN_FROM_LISTS
        and any(
            word.isalpha() and len(word) >= _SHORTEST and word not in known for word in tokens(note.text_of(instance))
        )
        for instance in note.instances
    ]


@cache
def surrogate_words(language: str) -> frozenset[str]:
    """Every folded word that a surrogate is drawn from, or keeps of its original. Coined names are on no list."""
    source, places = NAME_SOURCES[value(language, "names.lists")], gazetteer(language)
    names = [name for role in Role for name in (*name_lists(language).shares[role], *source.unlisted(role))]
    # An initial that begins no name of the language borrows one from the first language's lists.
    initials = {name[0] for name in name_lists(language).shares[Role.SURNAME]}
    borrowed = [name for name in name_lists(HASHED_LANGUAGES[0]).shares[Role.SURNAME] if name[0] not in initials]
    regions = list(places.by_code.values())
    towns = [town for region in regions for town in (*places.towns(region).options, places.capital(region)) if town]
    phrases = [*(place.name for place in towns), *_strings(language_file(language))]
    return frozenset({*names, *borrowed, *tokens(" ".join(phrases))})


def _strings(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _strings(child)
