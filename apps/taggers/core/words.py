"""The tokens of a text that are words or numbers, folded."""

import re
from itertools import accumulate

from apps.taggers.core.tokens import fold, tokenize

# Where all letters and digits are ASCII, this one pattern cuts them as `tokenize` does, in a quarter of the time.
_ASCII_WORD = re.compile(r"([a-z]++|[A-Z]{2,}(?=[A-Z][a-z]{2})|[A-Z]++[a-z]*+|[0-9]++)")
_OTHER_LETTER = re.compile(r"[^\x00-\x7f](?<=[\w\u0300-\u036f])")


def words_of(text: str) -> list[str]:
    return [word.lower() for word in _ASCII_WORD.findall(text)] if text.isascii() else placed_words(text)[1]


def placed_words(text: str) -> tuple[list[tuple[int, int]], list[str]]:
    """The offsets of each word, and the words."""
    if not text.isascii() and _OTHER_LETTER.search(text):
        places = [(start, end) for start, end in tokenize(text) if text[start].isalnum()]
        return places, [fold(text[start:end]) for start, end in places]
    pieces = _ASCII_WORD.split(text)
    edges = accumulate(map(len, pieces))
    return list(zip(edges, edges, strict=False)), " ".join(pieces[1::2]).lower().split()
