"""Signs of the identifiers that taggers miss most: plain words that say what a person does, or where they are from."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from apps.taggers.core.tokens import fold, tokenize

OCCUPATION, DESCRIPTION, AFTER_CUE, AFTER_OCCUPATION = "occupation", "description", "after-cue", "after-occupation"
_REACH = 4


class Word(NamedTuple):
    """A token of letters or digits. `gap` is the text between it and the word before."""

    start: int
    end: int
    key: str
    gap: str


def words_of(text: str) -> list[Word]:
    words, reached = [], 0
    for start, end in tokenize(text):
        if text[start].isalnum():
            words.append(Word(start, end, fold(text[start:end]), text[reached:start]))
            reached = end
    return words


@dataclass(frozen=True, slots=True)
class Signs:
    """Folded words and phrases. A copy is stored with each model, so no upgrade changes its output."""

    occupations: frozenset[str]
    descriptions: frozenset[str]
    cues: frozenset[str]
    links: frozenset[str]

    @classmethod
    def built_in(cls, language: str) -> "Signs":
        lists = tomllib.loads((Path(__file__).parent / "lists" / f"{language}.toml").read_text(encoding="utf-8"))

        def inflected(name: str) -> frozenset[str]:
            listed = lists[name].split()
            others = [w.removesuffix(old) + new for w in listed for old, new in lists["endings"] if w.endswith(old)]
            return frozenset(map(fold, listed + others))

        cues = frozenset(" ".join(fold(cue).split()) for cue in lists["cues"].split(","))
        return cls(inflected(OCCUPATION), inflected(DESCRIPTION), cues, frozenset(lists["links"].split()))

    def as_dict(self) -> dict[str, list[str]]:
        return {name: sorted(getattr(self, name)) for name in self.__slots__}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Sequence[str]]) -> "Signs":
        return cls(**{name: frozenset(listed) for name, listed in fields.items()})

    def among(self, words: Sequence[Word]) -> Iterator[tuple[int, str]]:
        """Each sign, with the place of the word that it points at."""
        for at, word in enumerate(words):
            if word.key in self.descriptions:
                yield at, DESCRIPTION
            if word.key in self.occupations:
                yield at, OCCUPATION
                if at + 1 < len(words) and words[at + 1].key in self.links:
                    yield from ((later, AFTER_OCCUPATION) for later in _rest_of_phrase(words, at))
            if word.key in self.cues or (at and f"{words[at - 1].key} {word.key}" in self.cues):
                yield from ((later, AFTER_CUE) for later in _rest_of_phrase(words, at))


def _rest_of_phrase(words: Sequence[Word], after: int) -> Iterator[int]:
    for at in range(after + 1, min(after + 1 + _REACH, len(words))):
        if words[at].gap not in (" ", ": ") or words[at].key.isdigit():
            return
        yield at
