"""Replaces the distinctive words in the name of a street, an organisation or a landmark, and keeps the rest."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from apps.surrogates.core.draws import Draw
from apps.surrogates.core.gazetteers import gazetteer
from apps.surrogates.core.language import phrases, value, words
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_parsing import name_key
from apps.surrogates.core.name_sources import Role
from apps.surrogates.core.patient import Patient
from apps.surrogates.core.spelling import REMEMBERED, WORD, tokens

_TERM = re.compile(rf"{WORD.pattern}(?:['’]{WORD.pattern})*|\d+")
_BREAK = re.compile('["“”«»()\n]')
_LISTED_SHARE = 0.5
_ATTEMPTS = 50


class Term(NamedTuple):
    start: int
    end: int
    key: str


@lru_cache(maxsize=REMEMBERED)
def terms(text: str) -> list[Term]:
    return [Term(*found.span(), name_key(found[0])) for found in _TERM.finditer(text)]


def runs(
    text: str, found: list[Term], distinctive: Container[Term], particles: Container[str], *, leading: bool
) -> list[list[Term]]:
    """Distinctive terms that stand together, with the particles between them and, if `leading`, before them."""
    result: list[list[Term]] = []
    waiting: list[Term] = []
    is_open = False
    for term in found:
        if term in distinctive:
            if is_open and "," not in text[result[-1][-1].end : term.start] and _is_joined(text, result[-1][-1], term):
                result[-1] += [*waiting, term]
            else:
                result.append([*waiting, term] if leading and not is_open else [term])
            waiting, is_open = [], True
        elif term.key in particles:
            waiting.append(term)
        else:
            waiting, is_open = [], False
    return result


def _is_joined(text: str, left: Term, right: Term) -> bool:
    return not _BREAK.search(text, left.end, right.start)


class ProperNames:
    """Draws one patient's names for streets and organisations."""

    def __init__(self, patient: Patient) -> None:
        self._patient, self._language = patient, patient.language
        self._drawn: dict[tuple[str, str], str] = {}

    def name(self, field: str, key: str, *, patterns: str | None = None) -> str:
        """A name from the language's `field`, or made by one of its `patterns`."""
        if (field, key) not in self._drawn:
            draw, taken = self._patient.draw(field, key), set(self._drawn.values())
            attempt, particles = 0, words(self._language, "streets.particles")
            while True:
                attempt += 1
                if attempt > _ATTEMPTS:
                    name = self._filled("{surname}", draw)
                elif patterns and not draw.chance(_LISTED_SHARE):
                    name = self._filled(draw.choice(value(self._language, patterns)), draw)
                else:
                    name = draw.choice(phrases(self._language, field))
                own = [token for token in tokens(name) if len(token) > 2 and token not in particles] or tokens(name)[
                    -1:
                ]
                if name not in taken and not any(token in self._patient.real_tokens or token in key for token in own):
                    break
            self._drawn[field, key] = name
        return self._drawn[field, key]

    def _filled(self, template: str, draw: Draw) -> str:
        lists, places = name_lists(self._language), gazetteer(self._language)

        def fill(slot: re.Match[str]) -> str:
            if slot[1] == "town":
                towns = places.towns(places.regions.pick(draw))
                town = towns.pick(draw)
                # Few hospitals or streets are named after a village.
                return (town if town.large else towns.pick(draw)).name
            role = Role.SURNAME if slot[1] == "surname" else draw.choice((Role.MALE, Role.MALE, Role.FEMALE))
            return lists.spelt(lists.draw(role, "", draw), role)

        return re.sub(r"\{(\w+)\}", fill, template)
