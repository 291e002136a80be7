"""Pairs of one real and one synthetic note, shown so that only their words tell them apart."""

import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

LEAST_WORDS, USUAL_WORDS, MOST_WORDS = 12, 150, 1000
USUAL_PAIRS, LEAST_PAIRS, MOST_PAIRS = 20, 2, 500

# An excerpt stops somewhere in this part of the shorter note. At its very end it would often be a whole sentence.
_SHOWN = (0.7, 0.95)
_WORD = re.compile(r"(\s*)(\S+)")
_CLOSING = re.compile(r"[\W_]+$")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212", "''\"\"----")


@dataclass(frozen=True, slots=True)
class Candidate:
    """`opening` is as many of its words as could be shown."""

    note: int
    patient: Hashable
    label: Hashable
    opening: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Match:
    source: int
    real: int
    synthetic: int
    words: int


def opening(text: str, words: int) -> tuple[str, ...]:
    return tuple(found[2] for found in islice(_WORD.finditer(_plain(text)), words))


def excerpt(text: str, words: int, *, keep_lines: bool) -> str:
    """The first words, without the marks that a record system or a generator leaves in spacing and typography."""
    pieces = (
        ("\n" if keep_lines and len(f"{found[1]}.".splitlines()) > 1 else " ") + found[2]
        for found in islice(_WORD.finditer(_plain(text)), words)
    )
    *whole, last = pieces or [""]
    return f"{''.join(whole)}{_CLOSING.sub('', last) or last} …".lstrip()


def _plain(text: str) -> str:
    # No excerpt reaches further, and a note may be a million characters long.
    start = unicodedata.normalize("NFC", text.lstrip()[: 100 * MOST_WORDS]).translate(_TYPOGRAPHY)
    return "".join(one for one in start if one.isspace() or not unicodedata.category(one).startswith("C"))


def match(
    real: Iterable[Candidate], sources: Sequence[Sequence[Candidate]], pairs: int, most_words: int, rng: random.Random
) -> list[Match]:
    """Up to `pairs` for each source, in the candidates' order. No patient comes twice, and no opening.

    The sources take turns, so that none is left with the real notes that the others passed over.
    """
    waiting: defaultdict[Hashable, list[Candidate]] = defaultdict(list)
    for one in real:
        if len(one.opening) >= LEAST_WORDS:
            waiting[one.label].append(one)
    used: set[Hashable] = set()

    def partner(synthetic: Candidate) -> Candidate | None:
        """The first with its label that is as long, or else the longest."""
        if len(synthetic.opening) < LEAST_WORDS or synthetic.opening in used:
            return None
        free = (
            one
            for one in waiting[synthetic.label]
            if ("patient", one.patient) not in used and one.opening not in used and one.opening != synthetic.opening
        )
        return max(free, key=lambda one: min(len(one.opening), len(synthetic.opening)), default=None)

    found, rests = [], [iter(source) for source in sources]
    for _ in range(pairs):
        for source, rest in enumerate(rests):
            for synthetic in rest:
                if own := partner(synthetic):
                    used |= {("patient", own.patient), own.opening, synthetic.opening}
                    words = int(min(len(own.opening), len(synthetic.opening), most_words) * rng.uniform(*_SHOWN))
                    found.append(Match(source, own.note, synthetic.note, words))
                    break
    return found
