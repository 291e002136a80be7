"""An original and its release, cut into rows that correspond."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from apps.corpora.core.notes import Span
from apps.releases.core.release import Replacement


@dataclass(frozen=True, slots=True)
class Side:
    text: str
    spans: list[Span]


def aligned_lines(original: str, released: str, replacements: Sequence[Replacement]) -> Iterator[tuple[Side, Side]]:
    """Cut both after every line end that lies outside the replacements, where the two texts agree."""
    starts = [change.start for change in replacements]
    left = right = first = 0
    for cut in [match.end() for match in re.finditer("\n(?!$)", original)] + [len(original)]:
        last = bisect_right(starts, cut - 1)
        before = replacements[last - 1] if last else None
        if before and before.end > cut:
            continue
        released_cut = cut + (before.released_end - before.end if before else 0)
        inside = replacements[first:last]
        yield (
            Side(original[left:cut], [Span(c.start - left, c.end - left, c.label) for c in inside]),
            Side(
                released[right:released_cut],
                [Span(c.released_start - right, c.released_end - right, c.label) for c in inside if not c.kept],
            ),
        )
        left, right, first = cut, released_cut, last
