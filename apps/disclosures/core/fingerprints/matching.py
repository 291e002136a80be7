"""Finds a copy's marks in an excerpt, whatever has become of its case, accents, spacing and punctuation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

from apps.disclosures.core.fingerprints import FINGERPRINT_SCHEME
from apps.disclosures.core.fingerprints.marking import Mark
from apps.formats.core.markup import unescaped
from apps.releases.core.release import Replacement
from apps.surrogates.core.keys import Key
from apps.surrogates.core.spelling import fold_passage

# In letters and digits. A window holds a mark and what stands on one side of it, so that a mark is still found where
# the excerpt begins or ends beside it. The margin on the other side tells "Martín" from "Martínez".
WINDOW, _MARGIN = 40, 3

_ESCAPE = re.compile(r"\\(?:u([0-9a-f]{4})|[nrt])", re.IGNORECASE)
_NO_LETTER = re.compile(r"[\W_]+")
_STRIDE = 64

Range = tuple[int, int]


def squeezed(text: str) -> str:
    """Its folded letters and digits. Text that was copied out of a JSON or XML file is read as it was meant."""
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return _NO_LETTER.sub("", fold_passage(unescaped(text)))


def probes(windows: Iterable[str], key: Key) -> set[int]:
    """What the register keeps and looks up. They are keyed, so that they confirm no guess at a note's words."""
    secret = key.derive("fingerprint probes", str(FINGERPRINT_SCHEME))
    digests = (blake2b(secret + window.encode(), digest_size=8).digest() for window in windows)
    return {int.from_bytes(digest, signed=True) for digest in digests}


def windows_of(excerpt: str) -> Iterator[str]:
    """Every window of squeezed text."""
    return (excerpt[at : at + WINDOW] for at in range(len(excerpt) - WINDOW + 1))


class Sighting(NamedTuple):
    """A mark in the excerpt, at `place`. For `reach` letters around it the excerpt agrees with the copy's note.

    `pins` are the other surrogates there, which all copies share. They show that it is this note and no similar one.
    """

    code: str
    chance: float
    place: Range
    reach: int
    pins: frozenset[str]


@dataclass(frozen=True, slots=True)
class MarkedNote:
    """A note of one copy, squeezed."""

    text: str
    marks: Sequence[tuple[Range, Mark]]
    pins: Sequence[tuple[Range, str]]

    @classmethod
    def of(cls, released: str, marks: Sequence[Mark], replacements: Sequence[Replacement] = ()) -> "MarkedNote":
        changed = {one.entity for one in replacements for mark in marks if _holds(one, mark)}
        pins = [one for one in replacements if not one.kept and one.entity not in changed]
        parts: list[tuple[int, int, Mark | Replacement]] = [(mark.start, mark.end, mark) for mark in marks]
        parts += [(one.released_start, one.released_end, one) for one in pins]
        text, copied, found_marks, found_pins = "", 0, [], []
        for start, end, part in sorted(parts, key=lambda part: part[:2]):
            text += squeezed(released[copied:start])
            own = squeezed(part.text if isinstance(part, Mark) else released[start:end])
            place = len(text), len(text) + len(own)
            if isinstance(part, Replacement):
                found_pins.append((place, part.entity))
            elif part.chance < 1:
                found_marks.append((place, part))
            text, copied = text + own, end
        return cls(text + squeezed(released[copied:]), found_marks, found_pins)

    def windows(self) -> set[str]:
        return {self.text[at : at + WINDOW] for place, _ in self.marks for at in self._starts(place)}

    def _starts(self, place: Range) -> set[int]:
        last = len(self.text) - WINDOW
        return {max(min(at, last), 0) for at in (place[1] + _MARGIN - WINDOW, place[0] - _MARGIN) if last >= 0}

    def sightings(self, excerpt: str) -> Iterator[Sighting]:
        for (start, end), mark in self.marks:
            shifts = {
                found.start() - at
                for at in self._starts((start, end))
                for found in re.finditer(re.escape(self.text[at : at + WINDOW]), excerpt)
            }
            for shift in shifts:
                if start + shift < 0 or not excerpt.startswith(self.text[start:end], start + shift):
                    continue
                first = start - _shared(self.text[:start][::-1], excerpt[: start + shift][-start:][::-1])
                last = end + _shared(self.text[end:], excerpt[end + shift : len(self.text) + shift])
                if first <= max(start - _MARGIN, 0) and last >= min(end + _MARGIN, len(self.text)):
                    pins = frozenset(entity for (one, other), entity in self.pins if first <= one < other <= last)
                    yield Sighting(mark.code, mark.chance, (start + shift, end + shift), last - first, pins)


def _holds(replacement: Replacement, mark: Mark) -> bool:
    return replacement.released_start <= mark.start < replacement.released_end


def _shared(one: str, other: str) -> int:
    """The length of their common beginning."""
    at, limit = 0, min(len(one), len(other))
    while at + _STRIDE <= limit and one[at : at + _STRIDE] == other[at : at + _STRIDE]:
        at += _STRIDE
    while at < limit and one[at] == other[at]:
        at += 1
    return at
