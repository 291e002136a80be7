"""A bit-sliced index of substrings, which rules most notes out of a search and never one that matches.

Each run of one to four characters, and each value of the metadata, falls into a bucket. A slice is one bucket's bit for
each note. A note can hold a query only if it has all of the query's buckets, so a few slices give the notes to check.
"""

import json
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

VERSION = 1  # Of the buckets, and of `bloom`. Slices of another version are not read.
MOST_SLICES_READ = 12

_SINGLES, _PAIRS, _TRIPLE_BITS, _QUADRUPLE_BITS, _VALUES = 128, 32 * 32, 12, 11, 256
_STARTS = np.cumsum([0, _SINGLES, _PAIRS, 2**_TRIPLE_BITS, 2**_QUADRUPLE_BITS, _VALUES]).tolist()
BUCKETS: int = _STARTS[-1]

_MIX = np.uint32(0x9E3779B1)
# Each letter from a to z has a class to itself, so a search for two of them has no false candidate.
_CLASSES = np.array([code - 97 if 97 <= code <= 122 else 26 if code == 32 else 27 + code % 5 for code in range(128)])
# SQLite and PostgreSQL each have their own way to write a list, an object, a fraction or a huge number.
_MAY_BE_REWRITTEN = re.compile(r"[\[{].*|-?\d+\.\d+(e.*)?|-?\d{16,}", re.DOTALL)


def _runs(folded: str) -> list[NDArray[Any]]:
    """The buckets of the runs of each length, the longest first."""
    codes = np.frombuffer(folded.encode("utf-32-le", "surrogatepass"), "<u4")
    singles = codes % _SINGLES
    classes, mixed = _CLASSES[singles], codes * _MIX
    triples = ((mixed[:-2] + codes[1:-1]) * _MIX + codes[2:]) * _MIX
    quadruples = (triples[:-1] + codes[3:]) * _MIX
    return [
        (quadruples >> (32 - _QUADRUPLE_BITS)) + _STARTS[3],
        (triples >> (32 - _TRIPLE_BITS)) + _STARTS[2],
        classes[:-1] * 32 + classes[1:] + _STARTS[1],
        singles,
    ]


def _value_buckets(field: str, shown: str) -> list[int]:
    digest = zlib.crc32(f"{field}\n{shown}".encode(errors="surrogatepass"))
    return [_STARTS[4] + byte for byte in digest.to_bytes(4, "little")]


def text_buckets(folded_query: str) -> list[int]:
    """Some of the buckets that every note with this text has: those of its longest runs, from end to end."""
    chosen: list[int] = []
    for runs in _runs(folded_query):
        distinct, room = list(dict.fromkeys(runs.tolist())), MOST_SLICES_READ - len(chosen)
        places = np.linspace(0, len(distinct) - 1, min(room, len(distinct))).round().astype(int)
        chosen += [distinct[place] for place in places]
    return chosen


def value_buckets(field: str, value: str) -> list[int]:
    """The buckets that every note has whose `field` reads as `value`."""
    return [] if _MAY_BE_REWRITTEN.fullmatch(value) else _value_buckets(field, value)


def slices_of(notes: Sequence[tuple[str, Mapping[str, Any]]]) -> NDArray[np.uint8]:
    """A row for each bucket and a bit for each note, which is given as its folded text and its metadata."""
    bits = np.zeros((len(notes), BUCKETS), bool)
    for own, (folded, meta) in zip(bits, notes, strict=True):
        own[np.concatenate(_runs(folded))] = True
        for field, value in meta.items():
            own[_value_buckets(field, value if isinstance(value, str) else json.dumps(value))] = True
    return np.packbits(bits, axis=0).T


def in_all(slices: Iterable[bytes], notes: int) -> NDArray[np.bool_]:
    common = np.bitwise_and.reduce([np.frombuffer(one, np.uint8) for one in slices])
    return np.unpackbits(common, count=notes).view(bool)
