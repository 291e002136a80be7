"""An original and its release, cut into rows that correspond."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apps.releases.core.release import Replacement


class Row(NamedTuple):
    start: int
    end: int
    released_start: int
    released_end: int


def aligned_lines(original: str, replacements: Sequence[Replacement]) -> Iterator[Row]:
    """Cut both after every line end that lies outside the replacements, where the two texts agree."""
    left = right = 0
    for cut in [match.end() for match in re.finditer("\n(?!$)", original)] + [len(original)]:
        if (released_cut := released_offset(cut, replacements)) is not None:
            yield Row(left, cut, right, released_cut)
            left, right = cut, released_cut


def released_offset(offset: int, replacements: Sequence[Replacement]) -> int | None:
    """Where a point of the original is in the release. A point inside a replacement is nowhere."""
    begun = bisect_right(replacements, offset - 1, key=lambda change: change.start)
    if not begun:
        return offset
    last = replacements[begun - 1]
    return None if last.end > offset else offset + last.released_end - last.end
