"""What of an erased patient could stand in any other text: their ids, names, rare words and quoted passages."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from apps.corpora.core.coverage import WORD
from apps.corpora.core.folding import fold
from apps.corpora.core.people import loosely

ERASED = "[erased]"
QUOTED_WORDS = 8
# Anything shorter is as likely to be a count, a year or an abbreviation.
_FEWEST_LETTERS, _FEWEST_DIGITS = 4, 5

_CODE = re.compile(r"[a-z/][a-z0-9_./-]*")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MADE_BY_MACHINE = re.compile(_UUID.pattern + r"|[0-9a-f]{64}|\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?")
# Measures whose codes are people's names too.
_MEASURES = frozenset({"bleu", "jaccard", "mauve"})
_IN_QUOTES = re.compile(r"(?<=“)[^“”]+(?=”)")
_NUMBER = re.compile(rf"(?<![0-9])0*([1-9][0-9]{{{_FEWEST_DIGITS - 1},}})")

Phrase = tuple[str, ...]


def words_of(text: str) -> Phrase:
    return tuple(WORD.findall(fold(text)))


def _spaced(words: Iterable[str]) -> str:
    return f" {' '.join(words)} "


def _is_long_enough(phrase: Phrase) -> bool:
    joined = "".join(phrase)
    return len(joined) >= (_FEWEST_DIGITS if joined.isdecimal() else _FEWEST_LETTERS)


@dataclass(frozen=True, slots=True)
class Belongings:
    """All that is stored about one patient. `names` are people's; `details` are other spans, metadata and the like."""

    ids: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    details: set[str] = field(default_factory=set)
    texts: list[str] = field(default_factory=list)


class Traces:
    """Call `strike_out` with everything that is stored about anyone else, so that only this patient's own is left.

    Matches are of whole words, whatever their case, their accents and what stands between them.
    """

    def __init__(self, belongings: Belongings, is_ordinary: Callable[[str], bool]) -> None:
        said = [words_of(one) for one in (*belongings.ids, *belongings.names, *belongings.details)]
        texts = [words_of(text) for text in belongings.texts]
        words = {word for some in (*said, *texts) for word in some if _is_long_enough((word,))}
        self._words = {word for word in words if not (word.isalpha() and is_ordinary(word))}
        # A name that is an everyday word counts only where it is written as a name.
        self._titles = {word for name in belongings.names for word in words_of(name) if word in words} - self._words
        self._phrases = {phrase for phrase in said if len(phrase) > 1 and _is_long_enough(phrase)}
        self._values = {fold(one) for one in (*belongings.ids, *belongings.details)}
        self._ids = {loosely(one) for one in belongings.ids}
        self._numbers = {number for one in belongings.ids for number in _NUMBER.findall(one)}
        self._names = set(map(words_of, belongings.names))
        numbered = (word for one in belongings.ids for word in words_of(one) if not word.isalpha())
        self._personal = {*numbered, *(word for name in self._names for word in name)} - _MEASURES
        self._runs = {text[at : at + QUOTED_WORDS] for text in texts for at in range(len(text) - QUOTED_WORDS + 1)}
        self._everything = "|".join(map(_spaced, (*said, *texts)))
        self._lengths = {len(phrase) for phrase in self._phrases}

    def strike_out(self, folded: str) -> None:
        words = WORD.findall(folded)
        present = set(words)
        self._words -= present
        self._titles -= present
        if any(number in folded for number in self._numbers):
            self._numbers.difference_update(_NUMBER.findall(folded))
        if likely := [phrase for phrase in self._phrases if present.issuperset(phrase)]:
            text = _spaced(words)
            self._phrases.difference_update(phrase for phrase in likely if _spaced(phrase) in text)

    def is_id(self, text: str) -> bool:
        return loosely(text) in self._ids

    def is_name(self, text: str) -> bool:
        return words_of(text) in self._names

    def is_from_them(self, text: str) -> bool:
        """Whether their notes or records have these words, be they other people's too."""
        words = words_of(text)
        return (bool(words) and _spaced(words) in self._everything) or self.found_in(text)

    def found_in(self, text: str) -> bool:
        return any(True for _ in self._places(text))

    def scrubbed(self, text: str) -> str:
        pieces: list[str] = []
        copied = 0
        for start, end in sorted(self._places(text)):
            if not pieces or any(map(str.isalnum, text[copied:start])):
                pieces += [text[copied:start], ERASED]
            copied = max(copied, end)
        return "".join(pieces) + text[copied:]

    def scrubbed_json(self, value: Any, *, is_key: bool = False) -> Any:
        """Keys too. What a program will read back as a code, an id or a date stays as it is.

        But a name that was typed in lower case, or is in a file's name, only looks like a code.
        """
        if isinstance(value, dict):
            keys = _kept_apart(list(value), [self.scrubbed_json(key, is_key=True) for key in value])
            return dict(zip(keys, map(self.scrubbed_json, value.values()), strict=True))
        if isinstance(value, list):
            return _kept_apart(value, [self.scrubbed_json(one) for one in value])
        if not isinstance(value, str) or _MADE_BY_MACHINE.fullmatch(value):
            return value
        is_code = _CODE.fullmatch(value) and value not in self._values
        return value if is_code and (is_key or not self._is_personal(value)) else self.scrubbed(value)

    def _is_personal(self, code: str) -> bool:
        return not self._personal.isdisjoint(words_of(code)) or any(self._numbered(code))

    def _numbered(self, text: str) -> Iterator[tuple[int, int]]:
        """The words whose one number is that of their id, as in a file called mrn0052113. Not the parts of a UUID."""
        if any(number in text for number in self._numbers):
            for match in WORD.finditer(_UUID.sub(lambda found: " " * len(found[0]), text)):
                numbers = re.findall("[0-9]+", match[0])
                if len(numbers) == 1 and numbers[0].lstrip("0") in self._numbers:
                    yield match.span()

    def _places(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (match.span() for match in _IN_QUOTES.finditer(text) if self.is_id(match[0]))
        yield from self._numbered(text)
        matches = list(WORD.finditer(text))
        words = tuple("" if text[one.start() - 1 : one.end() + 1] == ERASED else fold(one[0]) for one in matches)
        for at, (match, word) in enumerate(zip(matches, words, strict=True)):
            if word in self._words or (word in self._titles and match[0].istitle()):
                yield match.span()
            for length in (*self._lengths, QUOTED_WORDS):
                if (part := words[at : at + length]) in self._phrases or part in self._runs:
                    yield match.start(), matches[at + len(part) - 1].end()


def _kept_apart(before: list[Any], after: list[Any]) -> list[Any]:
    """Keys, and the values of a label, must stay distinct."""
    taken = {one for one in before if isinstance(one, str)}
    for at, (old, new) in enumerate(zip(before, after, strict=True)):
        if isinstance(new, str) and new != old:
            number = 1
            while after[at] in taken:
                number += 1
                after[at] = f"{new} {number}"
            taken.add(after[at])
    return after
