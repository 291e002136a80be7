"""The regions, towns and postal codes of a language's country."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby

from apps.corpora.core.zip_codes import Row, zip_codes
from apps.surrogates.core.draws import Weighted
from apps.surrogates.core.language import value
from apps.surrogates.core.sources import read_source
from apps.surrogates.core.spelling import REMEMBERED, tokens


@dataclass(frozen=True, slots=True, eq=False)
class Region:
    """A state or a province."""

    code: str
    name: str
    area_codes: tuple[str, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Town:
    name: str
    region: Region
    postal_codes: tuple[str, ...]
    large: bool = False
    capital: bool = False


@lru_cache(maxsize=REMEMBERED)
def place_key(name: str) -> str:
    return " ".join(tokens(name))


class Gazetteer(ABC):
    def __init__(self, language: str) -> None:
        self._rows = [[cell.strip() for cell in row.split("|")] for row in value(language, "places.regions")]
        self.by_code = {row[0]: Region(row[0], row[1].split(",")[0], tuple(row[3].split())) for row in self._rows}
        self.by_name = {place_key(name): self.by_code[row[0]] for row in self._rows for name in row[1].split(",")}
        self.regions = Weighted((self.by_code[row[0]], float(row[2])) for row in self._rows)
        self.area_codes = {code: region for region in reversed(self.by_code.values()) for code in region.area_codes}

    def region_named(self, text: str) -> Region | None:
        """By its name, or by a code of letters."""
        key = place_key(text)
        code = key.replace(" ", "").upper()
        return self.by_name.get(key) or (self.by_code.get(code) if code.isalpha() else None)

    @abstractmethod
    def towns(self, region: Region) -> Weighted[Town]: ...

    @abstractmethod
    def towns_named(self, key: str) -> list[Town]:
        """The largest first."""

    @abstractmethod
    def locate(self, postal_code: str) -> tuple[Region | None, Town | None]: ...

    def capital(self, region: Region) -> Town | None:
        """Where a region and its capital tend to share a name, so that the one stands for the other."""
        return None


class UnitedStates(Gazetteer):
    """A town's number of ZIP codes stands for its size."""

    _LARGE = 8

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._towns = cache(self._read_towns)
        self._named = lru_cache(maxsize=8192)(self._read_named)
        self._with_prefix = cache(self._read_prefix)

    def towns(self, region: Region) -> Weighted[Town]:
        return self._towns(region)

    def towns_named(self, key: str) -> list[Town]:
        return self._named(key)

    def locate(self, postal_code: str) -> tuple[Region | None, Town | None]:
        towns = self._with_prefix(postal_code[:3])
        town = next((town for town in towns if postal_code in town.postal_codes), None)
        return town.region if town else towns[0].region if towns else None, town

    def _read_towns(self, region: Region) -> Weighted[Town]:
        towns = self._grouped(zip_codes().ordinary_by_state.get(region.code, ()))
        # The postal service drops the inner capital, or splits the name: "Mc Lean".
        usable = [town for town in towns if not town.name.startswith("Mc")]
        return Weighted((town, len(town.postal_codes) * (3 if len(town.postal_codes) > 1 else 1)) for town in usable)

    def _read_named(self, key: str) -> list[Town]:
        name = re.sub("^St ", "Saint ", key.title().removesuffix(" City") if key == "new york city" else key.title())
        return self._grouped(zip_codes().by_town.get(name, ()))

    def _read_prefix(self, prefix: str) -> list[Town]:
        rows = zip_codes().rows
        return self._grouped(rows[bisect_left(rows, (prefix,)) : bisect_left(rows, (f"{prefix}~",))])

    def _grouped(self, rows: Iterable[Row]) -> list[Town]:
        codes = defaultdict(list)
        for code, city, state in rows:
            if state in self.by_code:
                codes[city, state].append(code)
        return [
            Town(city, self.by_code[state], tuple(sorted(own)), len(own) >= self._LARGE)
            for (city, state), own in sorted(codes.items(), key=lambda item: (-len(item[1]), item[0]))
        ]


class Spain(Gazetteer):
    """A postal code begins with its province's number. Small towns' codes are not listed, so they get likely ones."""

    _SMALL_TOWN_SHARE = 0.25

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._named: dict[str, list[Town]] = defaultdict(list)
        large = {self.by_code[code]: self._read_large(self.by_code[code], listed) for code, *_, listed in self._rows}
        villages = self._read_villages()
        self._capitals = {region: towns[0] for region, towns in large.items()}
        self._by_postal_code = {code: town for towns in large.values() for town in towns for code in town.postal_codes}
        self._towns = {
            region: Weighted(
                [(town, (1 - self._SMALL_TOWN_SHARE) / len(others)) for town in others]
                + [(town, self._SMALL_TOWN_SHARE / len(villages[region])) for town in villages[region]]
            )
            for region, (_, *others) in large.items()
        }

    def towns(self, region: Region) -> Weighted[Town]:
        return self._towns[region]

    def towns_named(self, key: str) -> list[Town]:
        return self._named.get(key, [])

    def locate(self, postal_code: str) -> tuple[Region | None, Town | None]:
        region = self.by_code.get(postal_code[:2])
        if region and postal_code[2] == "0":
            return region, self.capital(region)
        return region, self._by_postal_code.get(postal_code)

    def capital(self, region: Region) -> Town:
        return self._capitals[region]

    def _read_large(self, region: Region, listed: str) -> list[Town]:
        towns: list[Town] = []
        for entry in listed.split(", "):
            names, _, codes = entry.rpartition(" ")
            first, _, more = codes.partition("+")
            own = tuple(f"{int(first) + step:05}" for step in range(int(more or 0) + 1))
            towns.append(Town(names.split("/")[0], region, own, large=True, capital=not towns))
            for name in names.split("/"):
                self._named[place_key(name)].append(towns[-1])
        return towns

    def _read_villages(self) -> dict[Region, list[Town]]:
        villages: dict[Region, list[Town]] = defaultdict(list)
        rows = (line.split(";") for line in read_source("spain-towns").splitlines())
        for province, own in groupby(rows, key=lambda row: row[0]):
            region = self.by_name[place_key(_article_first(province))]
            likely = tuple(f"{region.code}{number}" for number in range(110, 900, 10))
            for _, written in own:
                names = [_article_first(name) for name in written.split("/")]
                villages[region].append(Town(names[0], region, likely))
                for name in names:
                    self._named[place_key(name)].append(villages[region][-1])
        return villages


def _article_first(name: str) -> str:
    """ "La Rioja" for "Rioja, La"."""
    rest, comma, article = name.strip().partition(", ")
    return f"{article}{'' if article.endswith(chr(39)) else ' '}{rest}" if comma else rest


_GAZETTEERS: dict[str, type[Gazetteer]] = {"us": UnitedStates, "spain": Spain}


@cache
def gazetteer(language: str) -> Gazetteer:
    return _GAZETTEERS[value(language, "places.gazetteer")](language)
