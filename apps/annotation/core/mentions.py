"""The other places where a tagged string occurs. static/js/annotation/mentions.js does the same in the browser."""

import re
from collections.abc import Iterable

from apps.corpora.core.coverage import covered
from apps.corpora.core.notes import Span

# Below this, case matters: the initial "A" is not the article, nor "AL" the Spanish word.
SHORTEST_IN_ANY_CASE = 3

_LETTER = r"(?:[^\W_]|[\u0300-\u036f])"


def occurrences(text: str, wanted: str) -> list[tuple[int, int]]:
    """As whole words, over any white space. A number is not found within a longer one, such as 12 in 12.5."""
    words = wanted.split()
    if not words:
        return []
    before = r"(?<![0-9][.,/:])" if words[0][0] in "0123456789" else ""
    after = r"(?![.,/:][0-9])" if words[-1][-1] in "0123456789" else ""
    body = r"\s+".join(map(re.escape, words))
    flags = re.IGNORECASE if len(wanted) >= SHORTEST_IN_ANY_CASE else 0
    return [match.span() for match in re.finditer(f"(?<!{_LETTER}){before}{body}(?!{_LETTER}){after}", text, flags)]


def untagged_mentions(text: str, wanted: str, label: str, tagged: Iterable[Span]) -> list[Span]:
    mask = covered(text, tagged)
    return [Span(start, end, label) for start, end in occurrences(text, wanted) if not any(mask[start:end])]
