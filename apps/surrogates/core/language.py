"""What surrogates know of a language: the values in languages/CODE.toml, each named "section.field".

Keys hash those files. Words that are only recognised, and never drawn, are in languages/recognised/CODE.toml.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from apps.base.core.errors import InputError
from apps.surrogates.core.spelling import REMEMBERED, fold

_FOLDER = Path(__file__).parent / "languages"

# Those that keys hash. Any other language may borrow their words, but they never borrow its.
HASHED_LANGUAGES = ("en", "es")


@cache
def languages(first: str) -> tuple[str, ...]:
    """The languages whose words are known in this one's notes, with itself first."""
    return tuple(dict.fromkeys((first, *HASHED_LANGUAGES)))


@cache
def language_file(language: str) -> dict[str, Any]:
    files = {path.stem: path for path in sorted(_FOLDER.glob("*.toml"))}
    if language not in files:
        raise InputError(f"there are no surrogates for the language {language}; use one of {', '.join(files)}")
    return tomllib.loads(files[language].read_text(encoding="utf-8"))


@cache
def value(language: str, name: str) -> Any:
    section, field = name.split(".")
    if field in (blank := _recognised(HASHED_LANGUAGES[0]).get(section, {})):
        return _recognised(language).get(section, {}).get(field, type(blank[field])())
    return language_file(language)[section][field]


@cache
def _recognised(language: str) -> dict[str, Any]:
    path = _FOLDER / "recognised" / f"{language}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


@cache
def words(language: str, *names: str) -> frozenset[str]:
    """The folded words of one or more fields."""
    return frozenset(word for name in names for word in fold(value(language, name)).replace(",", " ").split())


@cache
def phrases(language: str, name: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in value(language, name).split(",") if phrase.strip())


@cache
def groups(language: str, name: str) -> dict[str, tuple[tuple[str, ...], int]]:
    """Reads each phrase as a group of words, and finds a folded word's group and its place in it."""
    found: dict[str, tuple[tuple[str, ...], int]] = {}
    for phrase in phrases(language, name):
        group = tuple(phrase.split())
        for place, word in enumerate(group):
            found.setdefault(fold(word), (group, place))
    return found


@cache
def pattern(language: str, name: str) -> re.Pattern[str]:
    written = value(language, name)
    return re.compile(written, re.IGNORECASE)


@cache
def cues(language: str, name: str) -> tuple[tuple[re.Pattern[str], bool], ...]:
    """For folded text, each with whether it ends where the span begins. Apart, they are quicker than as one pattern."""
    written = value(language, name)
    sources = [written] if written and isinstance(written, str) else written
    return tuple((re.compile(source), source.endswith("<")) for source in sources)


def has_cue(language: str, name: str, context: str, start: int = 0) -> bool:
    for cue, leads in cues(language, name):
        if _leads(cue, context[: context.find("<") + 1]) if leads and not start else cue.search(context, start):
            return True
    return False


@lru_cache(maxsize=REMEMBERED)
def _leads(cue: re.Pattern[str], before: str) -> bool:
    """A form's captions come again in every note."""
    return bool(cue.search(before))


def any_of(options: Iterable[str]) -> str:
    """A regular expression for the longest of these strings."""
    return "|".join(re.escape(option) for option in sorted(set(options), key=lambda option: (-len(option), option)))
