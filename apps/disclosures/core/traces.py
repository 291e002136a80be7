"""What of an erased patient could stand in any other text: their ids, names, rare words and quoted passages."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, permutations
from typing import Any

from apps.corpora.core.coverage import WORD
from apps.corpora.core.folding import fold
from apps.corpora.core.people import loosely

ERASED = "[erased]"
QUOTED_WORDS = 8
# Anything shorter is as likely to be a count, a year or an abbreviation.
_FEWEST_LETTERS, _FEWEST_DIGITS, _FEWEST_JOINED = 4, 5, 6
# Of a name's words. A span that is longer is a list, or no name.
_MOST_JOINED = 6

_CODE = re.compile(r"[a-z/][a-z0-9_./-]*")
_UUID_OR_HASH = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{64}")
_MADE_BY_MACHINE = re.compile(_UUID_OR_HASH.pattern + r"|\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?")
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


def _pieces(word: str) -> Iterator[str]:
    """Cut where capitals and digits show that words were run together: OVennick2021 is O, Vennick and 2021."""
    cuts = [
        at
        for at, (last, this) in enumerate(pairwise(word), 1)
        if last.isdigit() != this.isdigit() or (this.isupper() and (last.islower() or word[at + 1 : at + 2].islower()))
    ]
    return (word[start:end] for start, end in pairwise([0, *cuts, len(word)]))


def _joinings(name: Phrase) -> dict[str, Phrase]:
    """As a file's name or a user name may have it, each with the words that must be theirs alone for it to count."""
    found = {"".join(name): name}
    for one, other in permutations(name[:_MOST_JOINED], 2):
        found |= {one[0] + other: (other,), other + one[0]: (other,), one + other: name}
    return {joined: words for joined, words in found.items() if len(joined) >= _FEWEST_JOINED and joined not in name}


@dataclass(frozen=True, slots=True)
class Belongings:
    """All that is stored about one patient. `names` are people's; `details` are other spans, metadata and the like."""

    ids: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    details: set[str] = field(default_factory=set)
    texts: list[str] = field(default_factory=list)


class Traces:
    """Call `strike_out` with everything that is stored about anyone else, so that only this patient's own is left.

    Matches are of whole words, whatever their case, their accents and what stands between them. A word that has their
    number or their name run into it goes whole.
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
        self._name_words = {word for name in self._names for word in name} - _MEASURES
        joinings = (pair for name in sorted(self._names) for pair in _joinings(name).items())
        self._joined = {joined: words for joined, words in joinings if not is_ordinary(joined)}
        numbered = (word for one in belongings.ids for word in words_of(one) if not word.isalpha())
        self._personal = {*numbered, *self._name_words}
        self._runs = {text[at : at + QUOTED_WORDS] for text in texts for at in range(len(text) - QUOTED_WORDS + 1)}
        self._everything = "|".join(map(_spaced, (*said, *texts)))
        self._lengths = {len(phrase) for phrase in self._phrases}

    def strike_out(self, folded: str) -> None:
        words = WORD.findall(folded)
        present = set(words)
        self._words -= present
        self._titles -= present
        for word in self._joined.keys() & present:
            del self._joined[word]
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
        return not self._personal.isdisjoint(words_of(code)) or any(self._run_together(code))

    def _run_together(self, text: str) -> Iterator[tuple[int, int]]:
        """The words that hold their number or name, as in a file called mrn0052113 or RoseVennick2. No UUID or hash."""
        for match in WORD.finditer(_UUID_OR_HASH.sub(lambda found: " " * len(found[0]), text)):
            if self._has_their_number(match[0]) or self._has_their_name(match[0]):
                yield match.span()

    def _has_their_number(self, word: str) -> bool:
        numbers = re.findall("[0-9]+", word)
        return len(numbers) == 1 and numbers[0].lstrip("0") in self._numbers

    def _has_their_name(self, word: str) -> bool:
        if word.isalpha() and (word.islower() or word.istitle() or word.isupper()):  # As nearly all are: one piece.
            return self._is_joined(fold(word))
        pieces = [fold(piece) for piece in _pieces(word)]
        return any(
            (piece in self._name_words and piece in self._words) or self._is_joined(piece)
            for piece in (*pieces, *map("".join, pairwise(pieces)))
        )

    def _is_joined(self, word: str) -> bool:
        words = self._joined.get(word, ())
        return words in self._phrases or not self._words.isdisjoint(words)

    def _places(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (match.span() for match in _IN_QUOTES.finditer(text) if self.is_id(match[0]))
        yield from self._run_together(text)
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
