"""Characters that word processors leave inside words, and that nobody sees: soft hyphens and zero-width marks."""

import re
from collections.abc import Callable

from apps.taggers.core.rules.finds import Find

_INVISIBLE = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]")


def as_seen(find: Callable[[str], list[Find]], text: str) -> list[Find]:
    """What is found in the text without them, at the offsets of the text with them."""
    if text.isascii() or not (hidden := {match.start() for match in _INVISIBLE.finditer(text)}):
        return find(text)
    offsets = [at for at in range(len(text)) if at not in hidden]
    finds = find(_INVISIBLE.sub("", text))
    return [one._replace(start=offsets[one.start], end=offsets[one.end - 1] + 1) for one in finds]
