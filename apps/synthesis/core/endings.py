"""Where a written note ends."""

import re

_SENTENCES = re.compile(r".*[^\W\d_][)\]\"]?[.!?](?=[\s,]|$)", re.DOTALL)


def finished(decoded: str, *, has_ended: bool) -> str:
    """A note that ran out of tokens ends at its last full stop, unless that would lose much of it."""
    text = decoded.replace("\0", "").replace("\ufffd", "").strip()
    whole = None if has_ended else _SENTENCES.match(text)
    return whole[0] if whole and whole.end() >= 0.6 * len(text) else text
