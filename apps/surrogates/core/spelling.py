"""Words as they are compared, and the habits of writing that a surrogate copies from its original."""

import re
import unicodedata

# Combining accents belong to their letter, though `\w` does not match them.
MARKS = "\u0300-\u036f"
WORD = re.compile(rf"[^\W\d_](?:[^\W\d_]|[{MARKS}])*")
DIGITS = re.compile(r"\d+")
TOKEN = re.compile(rf"{WORD.pattern}|\d+")

_MARK = re.compile(f"[{MARKS}]")


def unaccented(text: str) -> str:
    return text if text.isascii() else _MARK.sub("", unicodedata.normalize("NFKD", text))


def fold(text: str) -> str:
    """The text without case or accents."""
    return unaccented(text).casefold()


def tokens(text: str) -> list[str]:
    """The folded words and groups of digits."""
    return TOKEN.findall(fold(text))


def cased_like(original: str, surrogate: str) -> str:
    """The surrogate in capitals or in lower case if the original is; otherwise with a capital first."""
    if original.islower():
        return surrogate.lower()
    if original.isupper() and len(original) > 1:
        return surrogate.upper()
    return surrogate[:1].upper() + surrogate[1:]
