"""What the readers of an answer key share."""

from apps.base.core.shapes import require_shape
from apps.releases.core.release import Replacement


def lies_within(replacement: Replacement, original: str, released: str) -> bool:
    try:
        require_shape(replacement)
    except ValueError:
        return False
    return (
        0 <= replacement.start < replacement.end <= len(original)
        and 0 <= replacement.released_start <= replacement.released_end <= len(released)
        and min(replacement.left) >= 0
        and sum(replacement.left) <= replacement.end - replacement.start
    )
