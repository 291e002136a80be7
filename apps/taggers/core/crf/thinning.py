"""Leaving out of training the tokens that cost time and teach nothing.

Most tokens are plain words or a form's own wording, which the model gets right at once. Only tokens outside spans and
not next to one are dropped, so no transition is invented, and each kept token has the features of its real context.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence

from apps.corpora.core.notes import Note
from apps.taggers.core.crf.sequences import OUTSIDE
from apps.taggers.core.tokens import fold, tokenize

# About how many times training sees a word in small letters that no span ever holds, and any three words in a row.
_PLAIN_REPEATS, _PHRASE_REPEATS = 3, 10


class Thinning:
    def __init__(self, notes: Sequence[Note]) -> None:
        everywhere: Counter[str] = Counter()
        inside: Counter[str] = Counter()
        self._phrases: Counter[tuple[str, str, str]] = Counter()
        for note in notes:
            words = _words(note.text)
            everywhere.update(words)
            self._phrases.update(_phrases(words))
            for span in note.spans or ():
                inside.update(map(fold, _words(note.text[span.start : span.end])))
        self._chances = {
            word: _PLAIN_REPEATS * (1 + inside[fold(word)]) / count
            for word, count in everywhere.items()
            if not (word[0].isupper() or word[0].isdigit())
        }
        self._generator = random.Random(0)

    def kept(self, words: list[str], tags: list[str]) -> list[int]:
        """The positions of a passage's tokens to train on."""
        beside = {at + step for at, tag in enumerate(tags) if tag != OUTSIDE for step in (-1, 0, 1)}
        # The last token has no transition after it. If a dropped end made that true of plain tokens alone, the model
        # would learn to tell them by it.
        ends = {0, len(words) - 1}
        near = {at + step for at in beside for step in (-1, 1)}
        kept = []
        for at, phrase in enumerate(_phrases(words)):
            as_word = 1.0 if at in near else self._chances.get(words[at], 1.0)
            as_phrase = _PHRASE_REPEATS / (self._phrases[phrase] or 1)
            if at in beside or at in ends or self._generator.random() < min(as_word, as_phrase):
                kept.append(at)
        return kept


def _words(text: str) -> list[str]:
    return [text[start:end] for start, end in tokenize(text)]


def _phrases(words: list[str]) -> Iterator[tuple[str, str, str]]:
    """Each word between its neighbours."""
    return zip(["", *words], words, [*words[1:], ""], strict=False)
