"""The words and numbers of a note at which a pattern can begin.

`re` tries a pattern that opens with a look-around or a choice at every character. Trying it only where one of its first
words stands, or a number, gives the same matches in a small part of the time.
"""

import re
from collections.abc import Iterable, Iterator, Set

from apps.taggers.core.tokens import fold

_DIGITS = re.compile(r"\d\d*")  # Unlike `\d+`, this lets `re` skip to the next digit.
# What `re.IGNORECASE` takes for a plain letter: the Turkish i's, the long s and the sign for kelvin.
_LOOKALIKES = {"\u0130": "i", "\u0131": "i", "\u017f": "s", "\u212a": "k"}


def _letter_or_space(character: str) -> int:
    folded = fold(character)
    return ord(folded if character.isalpha() and len(folded) == 1 and folded <= "\xff" else " ")


_LETTERS = bytes(_letter_or_space(chr(code)) for code in range(256))


class Landmarks:
    """`words` are the note's runs of Latin letters, folded, and `numbers` where its runs of digits start."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.numbers = [digits.start() for digits in _DIGITS.finditer(text)]
        for lookalike, letter in _LOOKALIKES.items():
            text = text.replace(lookalike, letter)
        self._letters = f" {text} ".encode("latin-1", "replace").translate(_LETTERS).decode("latin-1")
        self.words = set(self._letters.split())

    def starts_of(self, words: Set[str]) -> list[int]:
        return [start for word in self.words & words for start in self.starts_with(f"{word} ")]

    def starts_with(self, letters: str) -> list[int]:
        """Where the words start that open with these letters."""
        starts, at, opening = [], -1, f" {letters}"
        while (at := self._letters.find(opening, at + 1)) >= 0:
            starts.append(at)
        return starts

    def has_letters(self, letters: str) -> bool:
        """Whether they come in a row anywhere, in any case."""
        return letters in self._letters

    def matches(self, pattern: re.Pattern[str], starts: Iterable[int]) -> Iterator[re.Match[str]]:
        """What `finditer` gives, provided that no match can begin elsewhere."""
        end = 0
        for start in sorted(starts):
            if start >= end and (match := pattern.match(self.text, start)):
                end = match.end()
                yield match

    def at_words(self, pattern: re.Pattern[str], words: Set[str]) -> Iterator[re.Match[str]]:
        return self.matches(pattern, self.starts_of(words))

    def at_numbers(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        return self.matches(pattern, self.numbers)
