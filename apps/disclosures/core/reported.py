"""The words that a recipient reports: which of them are the original's own, and whether a release still shows those."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from apps.corpora.core.folding import fold, matches
from apps.disclosures.core.fingerprints.marking import Mark
from apps.releases.core.places import released_place
from apps.releases.core.release import Replacement
from apps.taggers.core.tokens import tokenize

Place = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Rewritten:
    """An original, and what one release has made of it."""

    original: str
    text: str
    replacements: Sequence[Replacement]

    def real_places(self, words: str, copies: Iterable[Sequence[Mark]] = ()) -> list[Place] | None:
        """In the original. Empty for a surrogate, and None if neither the release nor a copy has the words."""
        origins = self._origins()
        forms = [_marked(self.text, origins, marks) for marks in ((), *copies)]
        found = [own[start:end] for text, own in forms for start, end in _occurrences(text, words)]
        if not found:
            return None
        copied = (place for some in found for place in self._runs(some))
        # A surrogate may keep a part of what it replaces, such as a phone number's area.
        repeated = (place for place in _occurrences(self.original, words) if self._repeats(place))
        return sorted({*copied, *repeated})

    def shows(self, places: Iterable[Place]) -> bool:
        """Whether so much as a letter of them has been left, or a surrogate repeats one."""
        copied = set(self._origins())
        return any(
            self._repeats((start, end)) or any(at in copied and self.original[at].isalnum() for at in range(start, end))
            for start, end in places
        )

    def _origins(self) -> list[int | None]:
        """For each released character, its offset in the original, or None in a surrogate."""
        origins: list[int | None] = []
        copied = 0
        for one in self.replacements:
            if not one.kept:
                origins += range(copied, one.start + one.left[0])
                origins += [None] * (one.released_end - one.released_start - sum(one.left))
                copied = one.end - one.left[1]
        return [*origins, *range(copied, len(self.original))]

    def _runs(self, origins: Sequence[int | None]) -> Iterator[Place]:
        for _, run in groupby(origins, key=lambda at: at is None):
            letters = [at for at in run if at is not None and self.original[at].isalnum()]
            if letters:
                yield letters[0], letters[-1] + 1

    def _repeats(self, place: Place) -> bool:
        start, end = released_place(*place, self.replacements)
        return bool(_whole(self.text[start:end], fold(self.original[slice(*place)])))


def _marked(text: str, origins: list[int | None], marks: Sequence[Mark]) -> tuple[str, list[int | None]]:
    origins = origins.copy()
    for mark in sorted(marks, reverse=True):
        text = text[: mark.start] + mark.text + text[mark.end :]
        origins[mark.start : mark.end] = [None] * len(mark.text)
    return text, origins


def _whole(text: str, words: str) -> list[Place]:
    edges = {edge for token in tokenize(text) for edge in token}
    return [place for place in matches(text, words, len(text)) if edges.issuperset(place)]


def _occurrences(text: str, words: str) -> list[Place]:
    """Inside other words only if they stand nowhere by themselves."""
    return _whole(text, words) or matches(text, words, len(text))
