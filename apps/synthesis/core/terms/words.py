"""What counts as a term, and how telling each one is. All of it is public knowledge of the language."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

import wordfreq

# Letters alone: numbers are dates, ids and doses, which say little of a label.
_WORD = re.compile(r"\b[^\W\d_]{3,30}\b")
# On the Zipf scale, where 3 is once in a million words and "patient" is 4.8.
_COMMONEST, _RAREST = 5.0, 2.0


def count_words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(unicodedata.normalize("NFC", text).lower()))


def rarity(word: str, language: str) -> float:
    """From 0 for an everyday word to 1 for a technical or unknown one."""
    frequency = _frequencies(language).get(word)
    zipf = math.log10(frequency) + 9 if frequency else 0.0
    return min(max((_COMMONEST - zipf) / (_COMMONEST - _RAREST), 0.0), 1.0)


def public_vocabulary(language: str, public_texts: Iterable[str] = ()) -> list[str]:
    words = {word for word in _frequencies(language) if _WORD.fullmatch(word)}
    for text in public_texts:
        words.update(count_words(text))
    return sorted(words)


@cache
def _frequencies(language: str) -> dict[str, float]:
    return wordfreq.get_frequency_dict(language, "best")
