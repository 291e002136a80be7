"""Reading the file that crfsuite writes, into arrays. Its own reader trusts the file, and crashes on a bad one."""

import struct
from typing import NamedTuple

import numpy as np

from apps.taggers.core.learning.arrays import Floats

_HEADER = struct.Struct("<4sI4sI4xIIIII8x")
_WEIGHT = np.dtype([("is_transition", "<u4"), ("source", "<u4"), ("tag", "<u4"), ("value", "<f8")])
# Trained weights stay under about 20. Far larger ones would overflow when they are exponentiated.
_LARGEST_WEIGHT = 300


class Weights(NamedTuple):
    tags: list[str]
    features: list[str]
    by_feature: Floats  # A row for each feature, and a column for each tag.
    transitions: Floats


def read_weights(stored: bytes) -> Weights:
    """Raises `ValueError` unless these are the whole of a linear-chain model."""
    try:
        magic, size, kind, version, tags, features, at_weights, at_tags, at_features = _HEADER.unpack_from(stored)
        if (magic, size, kind, version) != (b"lCRF", len(stored), b"FOMC", 100):
            raise ValueError("not a whole crfsuite model")
        names = _names(stored, at_tags, tags), _names(stored, at_features, features)
        (count,) = struct.unpack_from("<I", stored, at_weights + 8)
        weights = np.frombuffer(stored, _WEIGHT, count, at_weights + 12)
        if not tags or not (np.abs(weights["value"]) < _LARGEST_WEIGHT).all():
            raise ValueError("no tags, or weights that no training gives")
        tables = np.zeros((features, tags)), np.zeros((tags, tags))
        for is_transition, table in enumerate(tables):
            own = weights[weights["is_transition"] == is_transition]
            table[own["source"], own["tag"]] = own["value"]
    except (struct.error, IndexError) as error:
        raise ValueError("a part of the crfsuite model lies outside it") from error
    return Weights(*names, *tables)


def _names(stored: bytes, start: int, count: int) -> list[str]:
    """A table of names ends in the offset of each. There stand its number, its size and its text, with a final NUL."""
    (at_offsets,) = struct.unpack_from("<I", stored, start + 20)
    names = []
    for offset in np.frombuffer(stored, "<u4", count, start + at_offsets).tolist():
        (size,) = struct.unpack_from("<I", stored, start + offset + 4)
        names.append(stored[start + offset + 8 : start + offset + 7 + size].decode())
    return names
