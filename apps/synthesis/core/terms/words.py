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
_COMMONEST, _RAREST = 6.0, 2.0
# A note names its subject early, so its first few dozen words count up to five times over.
_OPENING_WORDS, _OPENING_BONUS = 25, 4.0


def count_words(text: str) -> Counter[str]:
    """In the order in which they first come."""
    return Counter(_WORD.findall(unicodedata.normalize("NFC", text).lower()))


def score_words(text: str, language: str) -> dict[str, float]:
    """How much each word says of this note: more if it is rare in the language, repeated, or early."""
    return {
        word: rare * (1 + math.log(count)) * (1 + _OPENING_BONUS * math.exp(-place / _OPENING_WORDS))
        for place, (word, count) in enumerate(count_words(text).items())
        if (rare := rarity(word, language))
    }


def rarity(word: str, language: str) -> float:
    """From 0 for an everyday word to 1 for a technical or unknown one."""
    frequency = _frequencies(language).get(word)
    zipf = math.log10(frequency) + 9 if frequency else 0.0
    return min(max((_COMMONEST - zipf) / (_COMMONEST - _RAREST), 0.0), 1.0)


def public_vocabulary(language: str, public_texts: Iterable[str] = ()) -> list[str]:
    listed = _listed(language)
    more = {word for text in public_texts for word in count_words(text)}
    return [*listed, *sorted(more.difference(listed))]


@cache
def _listed(language: str) -> tuple[str, ...]:
    return tuple(filter(_WORD.fullmatch, _frequencies(language)))


@cache
def _frequencies(language: str) -> dict[str, float]:
    return wordfreq.get_frequency_dict(language, "best")
