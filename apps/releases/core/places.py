"""Where a part of an original lies in its release."""

from collections.abc import Sequence

from apps.releases.core.release import Replacement


def released_place(
    start: int, end: int, replacements: Sequence[Replacement], *, widen_in_kept: bool = False
) -> tuple[int, int]:
    """An edge inside a replacement moves out to that one's own. In text that was kept, it does so only if asked."""
    new_start, new_end = start, end
    for one in replacements:
        growth, exact = one.released_end - one.end, one.kept and not widen_in_kept
        if one.start < start:
            new_start = start + growth if one.end <= start or exact else one.released_start
        if one.start < end:
            new_end = end + growth if one.end <= end or exact else one.released_end
    return new_start, new_end
