"""Between fine tokens and an encoder's word pieces. The encoder reads the text as typed, as it was pretrained to."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from tokenizers import Tokenizer

from apps.ml.pretrained import ModelError
from apps.taggers.core.learning.arrays import Integers
from apps.taggers.core.learning.passages import Passage
from apps.taggers.core.learning.windows import Window, cut, with_context

# A token of more pieces, such as a line of base64, is known by its first ones. So any token fits into a window.
_MOST_PIECES = 12
_HALF_PAIR = re.compile("[\ud800-\udfff]")


class Pieces(NamedTuple):
    """A passage's pieces, and for each token its first and last one. Tokens may share a piece, as in "12/03"."""

    ids: Integers
    first: Integers
    last: Integers
    words: Integers  # For each piece, which word it is part of, as the tokenizer divides words.

    @property
    def costs(self) -> Integers:
        return np.maximum(np.diff(self.last, prepend=-1), 1)


class Batch(NamedTuple):
    """Padded rows of pieces, and where each token's first and last piece lie in the rows laid end to end."""

    ids: Integers
    mask: Integers
    first: Integers
    last: Integers


def _parsed(tokenizer: str) -> Tokenizer:
    try:
        parsed = Tokenizer.from_str(tokenizer)
        parsed.encode("\U0010fffd")  # What no vocabulary has, which fails if its unknown token is missing.
    except Exception as error:  # The library raises nothing narrower.
        raise ModelError("the model's tokenizer is damaged; copy the model again") from error
    return parsed


class Splitter:
    def __init__(self, tokenizer: str, config: Mapping[str, Any], window: int) -> None:
        self._tokenizer = _parsed(tokenizer)
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a note is text.
        probe = self._tokenizer.encode("a")
        own = [at for at, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self._opening, self._closing = probe.ids[: own[0]], probe.ids[own[-1] + 1 :]
        self._padding = config.get("pad_token_id") or 0
        self._blank = self._tokenizer.encode("_", add_special_tokens=False).ids[-1]
        # RoBERTa's positions start at 2, and a window's first token may share a piece with the token before.
        room = (config.get("max_position_embeddings") or 512) - 3 - len(self._opening) - len(self._closing)
        self._window = min(window, room * 3 // 4)
        if self._window < _MOST_PIECES:
            raise ModelError("the base model reads too few word pieces at once")
        self._pieces: WeakKeyDictionary[Passage, Pieces] = WeakKeyDictionary()

    def windows(self, passage: Passage) -> list[Window]:
        return list(cut(passage, self._window, self.pieces(passage).costs))

    def with_context(self, windows: Sequence[Window]) -> list[Window]:
        return with_context(windows, self._window // 6, self.pieces(windows[0].passage).costs)

    def batch(self, windows: Sequence[Window]) -> Batch:
        rows, firsts, lasts = [], [], []
        for passage, first, stop in windows:
            pieces = self.pieces(passage)
            start = pieces.first[first]
            rows.append([*self._opening, *pieces.ids[start : pieces.last[stop - 1] + 1], *self._closing])
            firsts.append(pieces.first[first:stop] - start + len(self._opening))
            lasts.append(pieces.last[first:stop] - start + len(self._opening))
        width = max(map(len, rows))
        return Batch(
            np.array([row + [self._padding] * (width - len(row)) for row in rows], np.int64),
            np.array([[1] * len(row) + [0] * (width - len(row)) for row in rows], np.int64),
            *(np.concatenate([at + row * width for row, at in enumerate(part)]) for part in (firsts, lasts)),
        )

    def pieces(self, passage: Passage) -> Pieces:
        if passage not in self._pieces:
            self._pieces[passage] = self._split(passage)
        return self._pieces[passage]

    def _split(self, passage: Passage) -> Pieces:
        origin = passage.tokens[0][0]
        text = _HALF_PAIR.sub("\ufffd", passage.text[origin : passage.tokens[-1][1]])
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        ids, offsets, words = encoding.ids, encoding.offsets, encoding.word_ids
        kept: list[int] = []
        first, last, at = [], [], 0
        for start, end in passage.tokens:
            while at < len(ids) and offsets[at][1] <= start - origin:
                at += 1
            stop = at
            while stop < min(len(ids), at + _MOST_PIECES) and offsets[stop][0] < end - origin:
                stop += 1
            # A tokenizer drops some characters, such as controls. A blank then stands in.
            own = list(range(at, stop)) or [-1]
            shared = own[0] >= 0 and kept[-1:] == own[:1]
            first.append(len(kept) - shared)
            kept += own[shared:]
            last.append(len(kept) - 1)
        ids, words = [*ids, self._blank], [*words, -1]
        return Pieces(np.array(ids)[kept], np.array(first), np.array(last), np.array(words)[kept])
