"""Reads the public lists of names. A language's file says which source it draws from."""

import re
from collections import defaultdict
from enum import StrEnum
from typing import Protocol

from apps.base.core.loading import slow_list
from apps.surrogates.core.language import value
from apps.surrogates.core.sources import read_source
from apps.surrogates.core.spelling import fold


class Role(StrEnum):
    MALE = "male"
    FEMALE = "female"
    SURNAME = "surname"


# Folded names, each with the share of people who bear it.
Shares = dict[str, float]


class NameSource(Protocol):
    def listed(self, language: str) -> dict[Role, Shares]: ...

    def unlisted(self, role: Role) -> Shares:
        """Names, or words that could be names, to stand for those that the lists lack."""

    def spellings(self, role: Role, language: str) -> list[str]:
        """The names that have accents."""


class UsCensus:
    """The census of 1990."""

    # It rounds the shares of rarer surnames to zero. Together these cover 10.9% of people.
    _RAREST_SHARE = 0.109 / 70_000

    def listed(self, language: str) -> dict[Role, Shares]:
        files = {Role.MALE: "us-male-names", Role.FEMALE: "us-female-names", Role.SURNAME: "us-surnames"}
        shares = {}
        for role, file in files.items():
            cells = read_source(file).lower().split()
            percents = {percent: float(percent) / 100 or self._RAREST_SHARE for percent in set(cells[1::4])}
            shares[role] = dict(zip(cells[::4], map(percents.__getitem__, cells[1::4]), strict=True))
        return shares

    def unlisted(self, role: Role) -> Shares:
        # The rarer names in Spain's register come from all over the world, as do those that the census lacks.
        if role == Role.SURNAME:
            return {}
        register = spanish_register()
        other = register[Role.MALE if role == Role.FEMALE else Role.FEMALE]
        usable = {name: share for name, share in register[role].items() if len(name) < 8 and name not in other}
        return {name: min(share, 2e-5) for name, share in usable.items() if share > 4e-6}

    def spellings(self, role: Role, language: str) -> list[str]:
        return []


class Spain:
    """Given names from the population register, and surnames from Faker."""

    # The hundred commonest surnames cover about half of the people, and the next thousand a further quarter.
    _OTHER_SHARE = 0.00025

    def listed(self, language: str) -> dict[Role, Shares]:
        surnames = dict.fromkeys(map(fold, _faker_names("faker-spain", "last_names")), self._OTHER_SHARE)
        for rank, name in enumerate(value(language, "names.common_surnames").split()):
            surnames[fold(name)] = 0.16 / (rank + 5)
        return {**spanish_register(), Role.SURNAME: surnames}

    def unlisted(self, role: Role) -> Shares:
        if role != Role.SURNAME:
            return {}
        # Most rare Spanish surnames began as the names of villages.
        villages = dict.fromkeys(map(fold, self._villages()), 1.0)
        return villages | dict.fromkeys(map(fold, _faker_names("faker-mexico", "last_names")), 3.0)

    def spellings(self, role: Role, language: str) -> list[str]:
        if role != Role.SURNAME:
            return _faker_names("faker-spain", f"first_names_{role}")
        surnames = [*_faker_names("faker-mexico", "last_names"), *_faker_names("faker-spain", "last_names")]
        return [*self._villages(), *surnames, *value(language, "names.common_surnames").split()]

    def _villages(self) -> list[str]:
        return re.findall(r";([A-Z][a-záéíóúñ]{4,8})$", read_source("spain-towns"), re.MULTILINE)


@slow_list
def spanish_register() -> dict[Role, Shares]:
    people_of_each_sex = 23_000_000
    shares: dict[Role, Shares] = {Role.MALE: defaultdict(float), Role.FEMALE: defaultdict(float)}
    # A compound name counts for its first word: "José María" says nothing of who is called María.
    rows = re.findall(r"^\d+,([a-zñ]+)(?: [^,]*)?,([\d.]*),([\d.]*)$", read_source("spain-given-names"), re.MULTILINE)
    for name, men, women in rows:
        shares[Role.MALE if men else Role.FEMALE][fold(name)] += float(men or women) / people_of_each_sex
    return {role: dict(names) for role, names in shares.items()}


def _faker_names(source: str, field: str) -> list[str]:
    """The one-word names in a tuple of one of Faker's providers."""
    tuple_text = read_source(source).partition(f"\n    {field}")[2].partition("\n    )")[0]
    return re.findall(r'"(\w+)"', tuple_text)


NAME_SOURCES: dict[str, NameSource] = {"us-census": UsCensus(), "spain": Spain()}
