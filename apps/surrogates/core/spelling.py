"""Words as they are compared, and the habits of writing that a surrogate copies from its original."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# A start, an end, and the text that takes the place of what lies between them.
Edit = tuple[int, int, str]

# Combining accents belong to their letter, though `\w` does not match them. So do the vowel signs of other scripts.
_ACCENTS = "\u0300-\u036f"
_VOWEL_SIGNS = "\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u09e3\u0bbe-\u0bcd\u0e31-\u0e4e"
WORD = re.compile(rf"[^\W\d_]++(?:[{_ACCENTS}{_VOWEL_SIGNS}]++[^\W\d_]*+)*+")
DIGITS = re.compile(r"\d+")
TOKEN = re.compile(rf"{WORD.pattern}|\d+")

_MARK = re.compile(f"[{_ACCENTS}]")
_ASCII_TOKEN = re.compile("[a-z]+|[0-9]+")

# How many short texts each cache of pure results holds. Names, towns and street words recur from note to note.
REMEMBERED = 16_384


def unaccented(text: str) -> str:
    return text if text.isascii() else _MARK.sub("", unicodedata.normalize("NFKD", text))


def fold_passage(text: str) -> str:
    """The text without case or accents."""
    if text.isascii():
        return text.lower()
    try:
        folded = text.encode("latin-1").translate(_LATIN_FOLDS).decode("latin-1")
    except UnicodeEncodeError:
        return _folded(text)
    return folded if folded.isascii() else _folded(text)


def _folded(text: str) -> str:
    return _MARK.sub("", unicodedata.normalize("NFKD", text)).casefold()


# A short cut for the letters of western Europe that fold to one plain letter.
_LATIN_FOLDS = bytes(ord(new) if len(new := _folded(chr(code))) == 1 and new.isascii() else code for code in range(256))


# The same, for words and spans, which are worth remembering.
fold = lru_cache(maxsize=REMEMBERED)(fold_passage)


def fold_in_place(text: str) -> str:
    """As far as folding leaves every character at its offset."""
    return text.lower() if text.isascii() else "".join(map(_plain_letter, text))


@lru_cache(maxsize=REMEMBERED)
def _plain_letter(letter: str) -> str:
    if letter in "’\xa0":
        return "'" if letter == "’" else " "
    folded = fold(letter)
    return folded if len(folded) == 1 and letter != "º" else letter


def tokens(text: str) -> list[str]:
    """The folded words and groups of digits."""
    folded = text.lower() if text.isascii() else fold(text) if len(text) < 40 else fold_passage(text)
    return (_ASCII_TOKEN if folded.isascii() else TOKEN).findall(folded)


def cased_like(original: str, surrogate: str) -> str:
    """The surrogate in capitals or in lower case if the original is; otherwise with a capital first."""
    if original.islower():
        return surrogate.lower()
    if original.isupper() and len(original) > 1:
        return surrogate.upper()
    if len(original) > 2 and original[0].islower() and original[1:].isupper():  # Caps Lock was on.
        return surrogate[:1].lower() + surrogate[1:].upper()
    return surrogate[:1].upper() + surrogate[1:]


def phrase_cased_like(original: str, surrogate: str) -> str:
    """As `cased_like`, for a surrogate whose own capitals are right: "de la Paz"."""
    return cased_like(original, surrogate) if original.islower() or original.isupper() else surrogate


def spliced(text: str, edits: Iterable[Edit]) -> str:
    """The text with the edits made, which must not overlap."""
    pieces: list[str] = []
    copied = 0
    for start, end, new in sorted(edits):
        pieces += (text[copied:start], new)
        copied = end
    return "".join(pieces) + text[copied:]


def blanked(text: str, places: Iterable[tuple[int, int]]) -> str:
    """The text with nulls in these places, so that the rest keeps its offsets."""
    return spliced(text, [(start, end, "\0" * (end - start)) for start, end in places])
