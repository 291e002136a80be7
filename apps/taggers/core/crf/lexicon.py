"""The word lists that a CRF's features consult. A copy is stored with each model, so no upgrade changes its output."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from apps.taggers.core import wordlists
from apps.taggers.core.tokens import tokenize

ORDINARY = "ordinary"
_HOME_COUNTRIES = {"en": "US GB CA AU IE NZ", "es": "ES MX AR CO CL PE VE EC CU UY PY BO CR GT DO PA PR"}


@dataclass(frozen=True, slots=True)
class Lexicon:
    """`words` gives each folded word's classes, separated by spaces. `places` gives the class of each name of a place,
    as folded tokens separated by spaces; the start of a longer name is listed with an empty class.
    """

    words: Mapping[str, str]
    places: Mapping[str, str]

    def to_bytes(self) -> bytes:
        document = {"words": _by_value(self.words), "places": _by_value(self.places)}
        return gzip.compress(json.dumps(document).encode(), compresslevel=6, mtime=0)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Lexicon":
        document = json.loads(gzip.decompress(stored))
        return cls(*({key: value for value, keys in document[part].items() for key in keys} for part in _PARTS))


_PARTS = ("words", "places")


def _by_value(table: Mapping[str, str]) -> dict[str, list[str]]:
    keys = defaultdict(list)
    for key in sorted(table):
        keys[table[key]].append(key)
    return keys


@cache
@cache
def build_lexicon(language: str) -> Lexicon:
    zipfs = wordlists.zipfs(language)
    classes = defaultdict(list, {word: [f"zipf{min(int(zipf), 6)}"] for word, zipf in zipfs.items() if word.isalpha()})
    lists: dict[str, Iterable[str]] = {
        ORDINARY: [word for word in classes if wordlists.is_ordinary(word, language)],
        "first": wordlists.first_names(language),
        "last": wordlists.surnames(language),
        "job": wordlists.professions(language),
        **{name: wordlists.own_list(name) for name in ("relatives", "months", "number-words", "street-words")},
        **{name: wordlists.own_list(name) for name in ("organisation-words", "eponyms")},
    }
    if language != "en":
        # Makers and their towns keep their English names in any language.
        english = wordlists.zipfs("en")
        lists["english"] = [word for word, zipf in english.items() if zipf >= max(3, zipfs.get(word, 0) + 0.7)]
    for name, words in lists.items():
        for word in words:
            classes[word].append(name)
    return Lexicon({word: " ".join(names) for word, names in classes.items()}, _places(language))


def _places(language: str) -> dict[str, str]:
    home = _HOME_COUNTRIES[language].split()
    cities = wordlists.cities()
    lists: dict[str, Iterable[str]] = {
        "town": [*cities, *(wordlists.us_towns() if language == "en" else ())],
        "city": [name for name, (people, country) in cities.items() if country in home or people > 500_000],
        "region": wordlists.regions(language) | wordlists.regions("en"),
        "country": wordlists.countries(language) | wordlists.countries("en"),
    }
    places: dict[str, str] = {}
    for kind, names in lists.items():
        for name in names:
            words = [name] if name.isalpha() else [name[start:end] for start, end in tokenize(name)]
            for length in range(1, len(words)):
                places.setdefault(" ".join(words[:length]), "")
            places[" ".join(words)] = kind
    return places
