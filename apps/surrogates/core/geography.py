"""Where one patient's places are, and where they move to. A town moves with its region and its postal codes."""

import re
from collections.abc import Iterator
from functools import cache

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.gazetteers import Region, Town, gazetteer, place_key
from apps.surrogates.core.language import any_of, value, words
from apps.surrogates.core.patient import Mention, Patient
from apps.surrogates.core.place_parsing import PLACE_KINDS, POSTAL_CODE, read_places
from apps.surrogates.core.spelling import fold, tokens

_ATTEMPTS = 60
_LONGEST_GAP = 30
_TABLE_COLUMNS = {
    **dict.fromkeys(("city", "town"), Kind.CITY),
    **dict.fromkeys(("state", "province"), Kind.STATE),
    **dict.fromkeys(("zip", "zip code", "postal code"), Kind.POSTAL_CODE),
}

# The kinds and texts of the places that are written together.
Address = list[tuple[Kind, str]]


class Geography:
    def __init__(self, patient: Patient) -> None:
        self._patient, self._language, self._places = patient, patient.language, gazetteer(patient.language)
        self._visible: set[Region] = set()
        self._tagged: set[Region | None] = set()
        self._real_regions: list[Region] = []
        self._region_of: dict[str, Region | None] = {}
        self._town_of: dict[str, str] = {}
        self._regions: dict[str, Region] = {}
        self._towns: dict[str, Town] = {}
        addresses = list(self._addresses())
        for address in (self._home(), *addresses):
            self._learn(address)
        self.real_towns = {place_key(text) for address in addresses for kind, text in address if kind == Kind.CITY}
        # In a fixed order, so that a clash between two draws is settled alike however the notes are arranged.
        for region in sorted(self._real_regions, key=lambda region: region.code):
            self.region(region)
        for key in sorted(self.real_towns):
            self.town(key)

    def region(self, real: Region | None) -> Region:
        if real is None and self._real_regions:
            real = self._real_regions[0]
        if real and self._stays(real):
            return real
        return self.other_region(real.code if real else "")

    def _stays(self, region: Region) -> bool:
        """A region that stays in the text keeps its towns, which would otherwise contradict it.

        So does one that is no identifier and that nobody tags: a missed town hides best among its neighbours.
        """
        if region in self._visible or self._patient.policy.keeps(Kind.STATE):
            return True
        hidden = value(self._language, "places.regions_identify") or Kind.STATE in self._patient.labelled
        return not hidden and region not in self._tagged

    def other_region(self, key: str) -> Region:
        """For a region's code, or the name of one that the gazetteer lacks."""
        if key not in self._regions:
            draw, taken = self._patient.draw("region", key), {*self._real_regions, *self._regions.values()}
            attempt = 0
            while True:
                attempt += 1
                region = self._places.regions.pick(draw)
                if region.code != key and (attempt > _ATTEMPTS or not (region in taken or self._is_real(region.name))):
                    break
            self._regions[key] = region
        return self._regions[key]

    def town(self, key: str) -> Town:
        if key not in self._towns:
            named = self._places.towns_named(key)
            real = self._region_of.get(key) or next(
                (town.region for town in named if town.region in self._real_regions), named[0].region if named else None
            )
            self._towns[key] = self._draw_town(key, real, capital=bool(named) and named[0].capital)
        return self._towns[key]

    def postal_code(self, code: str) -> str | None:
        region, real = self._places.locate(code)
        key = self._town_of.get(code) or (place_key(real.name) if real else code)
        if key not in self.real_towns:
            self._region_of.setdefault(key, self._region_of.get(code) or region)
        free = [other for other in self.town(key).postal_codes if other not in self._patient.real_tokens]
        return self._patient.draw("postal code", code).choice(free) if free else None

    def _draw_town(self, key: str, real: Region | None, *, capital: bool) -> Town:
        region, draw = self.region(real), self._patient.draw("town", key)
        town = self._places.capital(region) if capital else None
        taken = {town.name for town in self._towns.values()}
        attempt = 0
        while (
            town is None
            or self._resembles(town.name, key)
            or (attempt < _ATTEMPTS * 2 and (town.name in taken or self._is_real(town.name)))
        ):
            attempt += 1
            # A region as small as the District of Columbia has no other town to give.
            town = self._places.towns(region if attempt < _ATTEMPTS else self._places.regions.pick(draw)).pick(draw)
        return town

    def _resembles(self, name: str, key: str) -> bool:
        return place_key(name) == key or any(len(token) > 3 and token in key for token in tokens(name))

    def _is_real(self, name: str) -> bool:
        return any(len(token) > 3 and token in self._patient.real_tokens for token in tokens(name))

    def _home(self) -> Address:
        """The patient table settles which Springfield is meant, whatever notes come later."""
        attributes = self._patient.known.attributes if self._patient.known else {}
        named = {place_key(name): str(text) for name, text in attributes.items()}
        return [(kind, named[name]) for name, kind in _TABLE_COLUMNS.items() if named.get(name)]

    def _addresses(self) -> Iterator[Address]:
        address: Address = []
        for mention in self._patient.mentions:
            if mention.kind in PLACE_KINDS:
                places = read_places(mention.text, mention.kind, self._language)
                for kind, start, end in places:
                    if address and (kind == Kind.STREET or (kind == Kind.CITY and Kind.STATE in dict(address))):
                        yield address
                        address = []
                    address.append((kind, mention.text[start:end]))
                    if kind == Kind.STATE:
                        self._tagged.add(self._places.region_named(mention.text[start:end]))
                if self._leads_on(mention, address):
                    continue
            if address:
                yield address
                address = []
        if address:
            yield address

    def _leads_on(self, mention: Mention, address: Address) -> bool:
        """Whether the next span belongs to the same address. Adds a region that stands untagged between them."""
        gap = mention.gap
        if address and (untagged := _untagged_region(self._language).match(gap)):
            region = self._places.region_named(untagged[1])
            if region:
                self._visible.add(region)
                address.append((Kind.STATE, untagged[1]))
                gap = gap[untagged.end() :]
        reaches_next = len(mention.gap) < min(len(mention.after), _LONGEST_GAP)
        return reaches_next and words(self._language, "places.address_words").issuperset(tokens(gap))

    def _learn(self, address: Address) -> None:
        towns = [place_key(text) for kind, text in address if kind == Kind.CITY]
        codes = [code for kind, text in address if kind == Kind.POSTAL_CODE for code in POSTAL_CODE.findall(text)]
        stated = [self._places.region_named(text) for kind, text in address if kind == Kind.STATE]
        # "Getafe, Madrid" names the province by its capital.
        stated += [town.region for key in towns[::-1] for town in self._places.towns_named(key)[:1] if town.capital]
        stated += [self._places.locate(code)[0] for code in codes]
        self._real_regions += [
            region for region in dict.fromkeys(stated) if region and region not in self._real_regions
        ]
        if region := next(filter(None, stated), None):
            for key in (*towns, *codes):
                self._region_of.setdefault(key, region)
        for code in codes[:1] if towns else ():
            self._town_of.setdefault(code, towns[0])


@cache
def _untagged_region(language: str) -> re.Pattern[str]:
    """A code in lower case ("in", "or", "me") counts only between a comma and a postal code or the next span."""
    places = gazetteer(language)
    names = any_of(region.name for region in places.by_code.values())
    codes = any_of(code for code in places.by_code if code.isalpha()) or "(?!)"
    return re.compile(
        rf"[ ,(]+((?i:{names})\b|(?<=[,(] )(?:{codes})\b|(?:{codes})(?= *(?:\d|$|\)))|(?<=, )(?:{fold(codes)})(?= +\d))"
    )
