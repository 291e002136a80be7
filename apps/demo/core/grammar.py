"""Expands the templates in prose/ into text that remembers where its identifiers are."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from apps.corpora.core.notes import Span
from apps.surrogates.core.draws import Draw

_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_SAID_WITH_A_VOWEL = re.compile(r"8\d?|11|18")
_SLOT = re.compile(r"\{(?:(\d+)-(\d+)|(\w+))\}")


class Piece(NamedTuple):
    """A stretch of a note, with a label if it is an identifier."""

    text: str
    label: str | None = None


@cache
def prose(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "prose" / f"{name}.toml").read_text(encoding="utf-8"))


def expand(template: str, draw: Draw, fill: Callable[[str], list[Piece]]) -> Iterator[Piece]:
    """Settle each `[a|b]` and `{1-9}`, and ask `fill` for each `{name}`."""
    template = _CHOICE.sub(lambda found: draw.choice(found[1].split("|")), template)
    copied = 0
    for slot in _SLOT.finditer(template):
        yield Piece(template[copied : slot.start()])
        copied = slot.end()
        low, high, name = slot.groups()
        if name is None:
            yield Piece(str(draw.between(int(low), int(high))))
            continue
        first, *rest = [piece for piece in fill(name.lower()) if piece.text]
        yield first._replace(text=first.text[0].upper() + first.text[1:]) if name[0].isupper() else first
        yield from rest
    yield Piece(template[copied:])


def assemble(pieces: Iterable[Piece]) -> tuple[str, tuple[Span, ...]]:
    text, spans = "", []
    for piece in pieces:
        if text.endswith(" a ") and _SAID_WITH_A_VOWEL.fullmatch(piece.text):
            text = text[:-1] + "n "
        if piece.label:
            spans.append(Span(len(text), len(text) + len(piece.text), piece.label))
        text += piece.text
    return text, tuple(spans)
