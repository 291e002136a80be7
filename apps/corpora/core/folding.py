"""Text as search compares it: without case or accents."""

import re
import unicodedata
from itertools import islice


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isspace() or code == 0:
            folded = " "
        else:
            parts = unicodedata.normalize("NFKD", character.casefold())
            folded = "".join(part for part in parts if not unicodedata.combining(part)).casefold()
        self[code] = folded
        return folded


_FOLDS = _Folds()
_NOT_PLAIN = re.compile(r"[^ -~]")


def fold(text: str) -> str:
    """Lower case, no accents, and one space for any run of white space: a name may run over a line end."""
    return " ".join(_NOT_PLAIN.sub(lambda match: _FOLDS[ord(match[0])], text).lower().split())


def matches(text: str, query: str, limit: int = 500) -> list[tuple[int, int]]:
    """Where `query` occurs in `text`, as offsets into the text as it is."""
    words = fold(query).split()
    if not words:
        return []
    pattern = " +".join(map(re.escape, words))
    if text.isascii():  # Each character folds to one.
        return [match.span() for match in islice(re.finditer(pattern, text.translate(_FOLDS)), limit)]
    pieces = [_FOLDS[ord(character)] for character in text]
    origins = [index for index, piece in enumerate(pieces) for _ in piece]
    found = []
    for match in re.finditer(pattern, "".join(pieces)):
        end = origins[match.end() - 1] + 1
        while end < len(text) and not pieces[end]:  # An accent that is written apart belongs to its letter.
            end += 1
        found.append((origins[match.start()], end))
        if len(found) == limit:
            break
    return found
