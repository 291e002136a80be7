"""Fine tokens, which split words that ran together: "RuizMRN:12" is Ruiz, MRN, the colon and 12.

Stored CRF models of version 1 depend on these two functions, so what they return may never change.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

_LETTERS = r"[^\W\d_]+(?:[\u0300-\u036f]+[^\W\d_]*)*"
# Most words are plainly in one case, and need no second look. The group holds the others.
_PLAIN_WORD = r"(?:[a-zà-öø-ÿ]++|[A-ZÀ-ÖØ-Þ](?:[a-zà-öø-ÿ]++|[A-ZÀ-ÖØ-Þ]*+))(?![^\W\d_]|[\u0300-\u036f])"
_TOKEN = re.compile(rf"(?=\S)(?:{_PLAIN_WORD}|({_LETTERS})|\d+|\S)")


def tokenize(text: str) -> list[tuple[int, int]]:
    """The offsets of each run of letters, run of digits, and other visible character."""
    tokens: list[tuple[int, int]] = []
    for match in _TOKEN.finditer(text):
        word = match[1]
        if word is None or len(word) == 1 or word[1:].islower() or word.isupper() or word.isdigit():
            tokens.append(match.span())
        else:
            start = match.start()
            tokens += pairwise([start, *(start + cut for cut in _case_changes(word)), match.end()])
    return tokens


def _case_changes(word: str) -> list[int]:
    """Where a capital follows a small letter, or starts a word after other capitals."""
    return [
        at
        for at in range(1, len(word))
        if word[at].isupper()
        and (word[at - 1].islower() or (at > 1 and word[at - 2 : at].isupper() and _starts_word(word[at + 1 : at + 3])))
    ]


def _starts_word(after_capital: str) -> bool:
    # One small letter is more likely a plural, as in "NSAIDs".
    return len(after_capital) == 2 and after_capital.islower()


@lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """In lower case and without accents, so that Muñárriz, MUNARRIZ and their decomposed forms are one word."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f").replace("’", "'")
