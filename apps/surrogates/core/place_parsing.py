"""Splits a span that names places into its street, town, region, postal code and so on."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.gazetteers import gazetteer, place_key
from apps.surrogates.core.language import any_of, phrases, value, words
from apps.surrogates.core.spelling import REMEMBERED, WORD, fold, tokens

PLACE_KINDS = frozenset({Kind.STREET, Kind.CITY, Kind.STATE, Kind.COUNTRY, Kind.POSTAL_CODE, Kind.LOCATION})

POSTAL_CODE = re.compile(r"(?<![\d#])[0-9]{5}(?!\d)")
_LEADING_CODE = re.compile(r"(?:[A-Z]-)?\d{5}(?:-\d{3,4})?(?!\d)")
_TRAILING_CODE = re.compile(r"(?<=\s)\d{5}(?:-\d{4})?$")
_TRAILING_REGION = re.compile(r"(?<=\w\w\s)[A-Z]{2}$")
_TRIMMED = re.compile(r"[^\s.-](?:.*[^\s-])?", re.DOTALL)


class Place(NamedTuple):
    """`kind` is `LOCATION` for a landmark, and for anything else that fits no other."""

    kind: Kind
    start: int
    end: int


@cache
def countries(language: str, field: str) -> dict[str, str]:
    """The usual name of each country, by the key of any of its names."""
    return {
        place_key(name): names.split("/")[0]
        for names in phrases(language, f"places.{field}")
        for name in names.split("/")
    }


@cache
def _separator(language: str) -> re.Pattern[str]:
    return re.compile(rf"[,;()\n]|\s[-/]\s|\s(?:{any_of(words(language, 'places.separators'))})\s")


@lru_cache(maxsize=REMEMBERED)
def read_places(text: str, kind: Kind, language: str) -> tuple[Place, ...]:
    cuts = [0, *(at for separator in _separator(language).finditer(text) for at in separator.span()), len(text)]
    places: list[Place] = []
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        if (trimmed := _TRIMMED.search(text, start, end)) and tokens(trimmed[0]):
            after_street = bool(places) and places[-1].kind == Kind.STREET
            if (after_street and _continues_street(trimmed[0], language)) or (kind == Kind.STREET and not places):
                places.append(Place(Kind.STREET, places.pop().start if places else trimmed.start(), trimmed.end()))
            else:
                places += _segment(text, *trimmed.span(), kind if not places else Kind.LOCATION, language)
    places = [part for place in places for part in _street_and_rest(text, place, language)]
    # In "New York, NY" and "Washington, DC" the first is the city.
    for at in range(len(places) - 1):
        if places[at].kind == places[at + 1].kind == Kind.STATE:
            places[at] = places[at]._replace(kind=Kind.CITY)
    return tuple(places)


def _street_and_rest(text: str, place: Place, language: str) -> list[Place]:
    """Splits an address that has no commas: "14 Elm Street Boston MA 02114" or "C/ Mayor 5 28036 Madrid"."""
    if place.kind != Kind.STREET or not (code := POSTAL_CODE.search(text, place.start + 1, place.end)):
        return [place]
    cut = code.start()
    if not value(language, "streets.type_comes_first"):
        found = list(WORD.finditer(text, place.start, cut))
        types = [at for at, word in enumerate(found[:-2]) if fold(word[0]) in words(language, "streets.types")]
        if not types or any(fold(word[0]) in words(language, "streets.units") for word in found[types[-1] :]):
            return [place]
        cut = found[types[-1] + 1].start()
    elif not any(letter.isdecimal() or letter == "/" for letter in text[place.start : cut]):
        return [place]
    return [place._replace(end=len(text[:cut].rstrip())), *_segment(text, cut, place.end, Kind.CITY, language)]


def _continues_street(segment: str, language: str) -> bool:
    found, units = tokens(segment), words(language, "streets.units")
    if POSTAL_CODE.search(segment) or gazetteer(language).region_named(segment):
        return False
    if value(language, "streets.type_comes_first") and found[0] in words(language, "streets.types") and len(found) > 1:
        return True
    return any(token.isdecimal() for token in found) or found[0] in units or all(len(token) < 3 for token in found)


def _segment(text: str, start: int, end: int, kind: Kind, language: str) -> list[Place]:
    segment = text[start:end]
    if _LEADING_CODE.fullmatch(segment):
        return [Place(Kind.POSTAL_CODE, start, end)]
    own = _kind_of(segment, kind, language)
    if own != Kind.STREET and (code := _LEADING_CODE.match(segment)):
        rest = _TRIMMED.search(text, start + code.end(), end)
        others = _segment(text, *rest.span(), Kind.LOCATION, language) if rest and tokens(rest[0]) else []
        return [Place(Kind.POSTAL_CODE, start, start + code.end()), *others]
    for ending, ending_kind in ((_TRAILING_CODE, Kind.POSTAL_CODE), (_TRAILING_REGION, Kind.STATE)):
        last = ending.search(segment)
        if last and own != Kind.STREET and (ending_kind != Kind.STATE or gazetteer(language).region_named(last[0])):
            head = segment[: last.start()].rstrip()
            others = _segment(text, start, start + len(head), Kind.LOCATION, language) if tokens(head) else []
            return [*others, Place(ending_kind, start + last.start(), end)]
    return [Place(own, start, end)]


def _kind_of(segment: str, labelled: Kind, language: str) -> Kind:
    found, places = tokens(segment), gazetteer(language)
    key = " ".join(found)
    if key in countries(language, "home_country") or (
        labelled != Kind.CITY and key in countries(language, "countries")
    ):
        return Kind.COUNTRY
    if (region := places.region_named(segment)) and labelled != Kind.CITY:
        capital = places.capital(region)
        return Kind.CITY if labelled != Kind.STATE and capital and capital in places.towns_named(key) else Kind.STATE
    has_number = any(token.isdecimal() for token in found)
    if labelled in (Kind.STATE, Kind.COUNTRY) and not has_number:
        return labelled
    if not has_number and labelled != Kind.POSTAL_CODE and (labelled == Kind.CITY or places.towns_named(key)):
        return Kind.CITY
    if len(found) > 1 and words(language, "organisations.types") & set(found):
        return Kind.ORGANISATION
    if len(found) > 1 and words(language, "streets.types") & {
        t for t in found[0 if has_number or len(found[0]) > 2 else 1 :] if len(t) > 1
    }:
        return Kind.STREET
    if has_number:
        return (
            Kind.POSTAL_CODE
            if labelled == Kind.POSTAL_CODE or max(map(len, filter(str.isalpha, found)), default=0) < 4
            else Kind.LOCATION
        )
    return Kind.LOCATION if len(found) > 1 and words(language, "places.landmarks") & set(found) else Kind.CITY
