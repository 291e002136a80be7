"""What a rule reports, and how finds that overlap are settled."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from apps.corpora.core.kinds import Kind

# How far a rule is trusted. These rank finds; they are not measured probabilities.
CERTAIN, LIKELY, POSSIBLE, DOUBTFUL = 0.99, 0.9, 0.7, 0.45

_WORD_OR_SIGN = re.compile(r"[^\W_]+|[@#]")
_SMALL_OR_SPACE = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256)).lower()
_NO_NOUN = re.compile(
    r"[.,;)?!]| \(|['’]s |\s{0,3}$| ?\r?\n| (?:and|or|is|was|were|has|had|will|to|at|on|in|for|from|with|who|as"
    r"|until|after|this|last|next|today|tomorrow|yesterday|aware|about|but|when|since|p/w|[a-z]{2,12}ed)\b"
)
_UNIT = re.compile(
    r"(?i)[ -]?(?:%|°|(?:[mnµuk]?g|mcg|gm|grams?|m[lm]|cm|cc|m?iu|u|units?|meq|mmol|mmhg|c?gy|rads?|hz|ms|msec|k?cal"
    r"|calories|lbs?|pounds|ft|feet|inch(?:es)?|steps|copies|cells|colonies|cfu|platelets|tab(?:let)?s?|caps?|pills?"
    r"|doses?|puffs|drops|packs?|ppd|hours?|hrs?|minutes?|mins?|days|weeks?|wks?|months|years|degrees|percent|times)\b"
    r"(?! ?:)|/ ?(?:mm|[uµmd]?l|mcl|cu|day|hr?)\d?\b)"
)


class Find(NamedTuple):
    start: int
    end: int
    kind: Kind
    score: float


def has_unit(text: str, end: int) -> bool:
    """Whether the number that ends here is a quantity."""
    return bool(_UNIT.match(text, end))


def no_noun_after(text: str, end: int) -> bool:
    """Whether the word that ends here stands by itself, as a person or a town does and a Blake drain does not."""
    return bool(_NO_NOUN.match(text, end))


def words_before(text: str, start: int, count: int) -> list[str]:
    """The last few words before an offset, in lower case and without punctuation, padded with empty strings."""
    # Reports in columns pad their fields with many spaces.
    window = text[max(start - 60 - 14 * count, 0) : start].rstrip()[-14 * count :]
    if window.isascii() and "@" not in window and "#" not in window:
        words = window.encode().translate(_SMALL_OR_SPACE).decode().split()  # The same, in half the time.
    else:
        words = _WORD_OR_SIGN.findall(window.lower())
    return words[-count:] if len(words) >= count else [""] * (count - len(words)) + words


def settle(text: str, finds: Iterable[Find]) -> list[Find]:
    """An earlier find wins an overlap, and a later one keeps what is left of it, so that nothing is uncovered."""
    taken = bytearray(len(text))
    settled: list[Find] = []
    for find in finds:
        if taken.find(1, find.start, find.end) < 0:
            pieces = [find]
        else:
            pieces = list(_remains(text, find, bytes(taken[find.start : find.end])))
        for piece in pieces:
            taken[piece.start : piece.end] = b"\1" * (piece.end - piece.start)
        settled += pieces
    return sorted(settled)


def _remains(text: str, find: Find, taken: bytes) -> Iterator[Find]:
    for gap in re.finditer(rb"\0+", taken):
        letters = [at for at in range(find.start + gap.start(), find.start + gap.end()) if text[at].isalnum()]
        if letters:
            yield find._replace(start=letters[0], end=letters[-1] + 1)
