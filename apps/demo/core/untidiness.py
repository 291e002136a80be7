"""What hurried typing does to a note: lost capitals, lost spaces and slips of the finger."""

import re
from collections.abc import Iterable

from apps.demo.core.grammar import Piece
from apps.surrogates.core.draws import Draw

_NAMES = ("PATIENT", "DOCTOR", "NAME")
_LONG_WORD = re.compile(r"[a-z]{5,}")


def untidy(pieces: Iterable[Piece], draw: Draw, *, hurried: bool) -> list[Piece]:
    rate = 0.025 if hurried else 0.005
    typed: list[Piece] = []
    for piece in pieces:
        text = piece.text
        if piece.label in (None, *_NAMES) and draw.chance(rate):
            text = _LONG_WORD.sub(lambda found: _swap_letters(found[0], draw), text, count=1)
        if piece.label in _NAMES and draw.chance(rate):
            text = text.lower()
        if not piece.label and typed and typed[-1].label and len(text) > 2 and draw.chance(rate):
            text = text.lstrip(" ")
        if piece.label and typed and typed[-1].text[-2:-1].isalpha() and draw.chance(rate):
            typed[-1] = typed[-1]._replace(text=typed[-1].text.removesuffix(" "))
        if text:
            typed.append(Piece(text, piece.label))
    if hurried and draw.chance(0.2):
        return [piece._replace(text=piece.text.lower()) for piece in typed]
    if draw.chance(0.03):
        return [piece._replace(text=piece.text.upper()) for piece in typed]
    return typed


def _swap_letters(word: str, draw: Draw) -> str:
    at = draw.between(1, len(word) - 2)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]
