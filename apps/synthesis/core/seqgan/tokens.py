"""Pieces of words, learnt from the notes. They build on bytes, so every text has a likelihood."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from apps.ml.pretrained import ModelError

# It also fills a row after the end of its note. The tokenizer's own numbers are moved up to make room for it.
END = 0

_LONGEST_TOKEN = 20
_DAMAGED = "the generator's vocabulary is damaged; copy it again, or train another"
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Vocabulary:
    def __init__(self, stored: str) -> None:
        try:
            self.stored, self._tokenizer = stored, Tokenizer.from_str(stored)
        except Exception as error:  # The library raises nothing narrower.
            raise ModelError(_DAMAGED) from error
        if sorted(self._tokenizer.get_vocab().values()) != list(range(len(self) - 1)):
            raise ModelError(_DAMAGED)

    @classmethod
    def learn(cls, texts: Iterable[str], size: int) -> "Vocabulary":
        tokenizer, alphabet = Tokenizer(models.BPE()), pre_tokenizers.ByteLevel.alphabet()
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=size - 1,
            min_frequency=2,
            initial_alphabet=alphabet,
            max_token_length=_LONGEST_TOKEN,
            show_progress=False,
        )
        tokenizer.train_from_iterator(map(_encodable, texts), trainer)
        return cls(tokenizer.to_str())

    def __len__(self) -> int:
        return int(self._tokenizer.get_vocab_size()) + 1

    def encode(self, text: str) -> list[int]:
        return [token + 1 for token in self._tokenizer.encode(_encodable(text)).ids]

    def row(self, text: str, start: int, length: int) -> list[int]:
        """Exactly `length` tokens from the character `start` on, reading no more of a long text than those can hold."""
        tokens = self.encode(text[start : start + (length + 1) * _LONGEST_TOKEN])[:length]
        return tokens + [END] * (length - len(tokens))

    def decode(self, row: Sequence[int]) -> str:
        return str(self._tokenizer.decode([token - 1 for token in takewhile(lambda token: token != END, row)]))


def _encodable(text: str) -> str:
    return _LONE_SURROGATE.sub("\ufffd", text)
