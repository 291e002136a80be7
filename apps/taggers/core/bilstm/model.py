"""The `bilstm` engine: LSTMs over each word's characters and over the words, with a CRF on top."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from apps.taggers.core.bilstm.layers import FEATURE_WIDTH, Layers
from apps.taggers.core.learning.chain_model import ChainModel
from apps.taggers.core.learning.passages import Passage
from apps.taggers.core.learning.tagger import Learnt
from apps.taggers.core.learning.torch_network import TorchNetwork, restore
from apps.taggers.core.learning.windows import Window, cut, lengths_of, with_context
from apps.taggers.core.tokens import fold

_WINDOW, _MARGIN, _LONGEST_WORD = 80, 16, 12
_WORD_DROPOUT, _VECTOR_DROPOUT, _FEATURE_RATE = 0.15, 0.4, 0.05


class BiLstmNetwork(TorchNetwork):
    def __init__(self, layers: Layers, details: Mapping[str, Any], learning_rate: float | None = None) -> None:
        super().__init__(layers, [{"params": layers.parameters(), "lr": learning_rate}] if learning_rate else None)
        self._layers = layers
        self.mixed &= self.device.type != "cpu"  # There, LSTMs this small are no quicker in bfloat16.
        self._characters = {character: number for number, character in enumerate(details["characters"], 1)}
        self._words = {word: number for number, word in enumerate(details["words"], 1)}

    def windows(self, passage: Passage) -> list[Window]:
        return list(cut(passage, _WINDOW))

    def with_context(self, windows: Sequence[Window]) -> list[Window]:
        return with_context(windows, _MARGIN)

    def forward(self, windows: Sequence[Window], vectors: torch.Tensor) -> torch.Tensor:
        typed = [word for passage, first, stop in windows for word in passage.words[first:stop]]
        gaps = self.tensor([gap for passage, first, stop in windows for gap in passage.gaps[first:stop]])
        words = self.tensor([self._words.get(fold(word), 0) for word in typed])
        lengths = self.tensor(lengths_of(windows))
        if self._layers.training:
            # Left with the features, which learn far sooner, the LSTMs would learn little of their own.
            kept = torch.rand(len(windows), 1, device=self.device) >= _VECTOR_DROPOUT
            vectors = vectors * kept.repeat_interleave(lengths, 0)
            words = words * (torch.rand(len(words), device=self.device) >= _WORD_DROPOUT)
        scores: torch.Tensor = self._layers(self._spellings(typed), words, gaps, vectors, lengths)
        return scores

    def _spellings(self, typed: list[str]) -> torch.Tensor:
        """Each different word is spelt once. A long one is known by its two ends."""
        rows = {word: row for row, word in enumerate(dict.fromkeys(typed))}
        # Few sizes of batch, since torch compiles an LSTM for each size.
        count, half = -(-len(rows) // 64) * 64, _LONGEST_WORD // 2
        characters, lengths = np.zeros((count, _LONGEST_WORD), np.int64), np.ones(count, np.int64)
        for word, row in rows.items():
            short = word if len(word) <= _LONGEST_WORD else word[:half] + word[-half:]
            characters[row, : len(short)] = [self._characters.get(character, 0) for character in short]
            lengths[row] = len(short)
        spelt = self._layers.spell(self.tensor(characters), self.tensor(lengths))
        return torch.nn.functional.embedding(self.tensor([rows[word] for word in typed]), spelt)


def untrained(
    passages: Sequence[Passage], labels: int, features: int, settings: Mapping[str, Any]
) -> tuple[ChainModel, dict[str, Any]]:
    torch.manual_seed(settings["seed"])
    words = Counter(fold(word) for passage in passages for word in passage.words)
    characters = Counter(character for passage in passages for word in passage.words for character in word)
    # What was seen once is left unknown, which teaches the model what to make of the unknown.
    details = {
        "characters": sorted(character for character, count in characters.items() if count > 1),
        "words": sorted(word for word, count in words.items() if count > 1),
    }
    network = BiLstmNetwork(_layers(details, labels, settings), details, settings["learning_rate"])
    return ChainModel(network, ChainModel.new_arrays(features, FEATURE_WIDTH, labels), settings, _FEATURE_RATE), details


def reader(learnt: Learnt) -> ChainModel:
    layers = _layers(learnt.details, len(learnt.labels), learnt.settings)
    restore(layers, learnt.arrays)
    return ChainModel(BiLstmNetwork(layers, learnt.details), learnt.arrays, learnt.settings, _FEATURE_RATE)


def _layers(details: Mapping[str, Any], labels: int, settings: Mapping[str, Any]) -> Layers:
    return Layers(len(details["characters"]), len(details["words"]), settings["hidden_size"], 2 * labels + 1)
