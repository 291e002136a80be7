"""The neural classifier's network and its training. Only `neural` imports this, since it imports torch."""

import math
import random
import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from apps.ml.classifiers.protocol import TellingWord
from apps.ml.devices import choose_device

if TYPE_CHECKING:
    from apps.ml.classifiers.neural import NeuralLearner

_WORD = re.compile(r"\w+")
_MOST_KNOWN, _AT_ONCE = 30_000, 64
_PADDING, _UNKNOWN = 0, 1
_WORD_DROPOUT, _DROPOUT = 0.3, 0.5


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class _Network(nn.Module):
    """The strongest response to any word and to any three in a row, beside the mean of the words' vectors."""

    def __init__(self, words: int, width: int, classes: int) -> None:
        super().__init__()
        self.vectors = nn.Embedding(words, width, padding_idx=_PADDING)
        self.vectors.weight.data.mul_(0.02)
        self.filters = nn.ModuleList(nn.Conv1d(width, width, size, padding=size // 2) for size in (1, 3))
        self.head = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(3 * width, classes))

    def forward(self, words: Tensor) -> Tensor:
        vectors, present = self.vectors(words).transpose(1, 2), (words != _PADDING)[:, None]
        strongest = [(own(vectors).relu() * present).max(dim=2).values for own in self.filters]
        scores: Tensor = self.head(torch.cat([*strongest, vectors.sum(2) / present.sum(2).sqrt()], dim=1))
        return scores


class NeuralClassifier:
    def __init__(
        self, settings: "NeuralLearner", classes: tuple[str, ...], texts: Sequence[str], labels: Sequence[str]
    ) -> None:
        self.classes, self._settings, self._device = classes, settings, choose_device()
        torch.manual_seed(settings.seed)
        self._texts = Counter(word for text in texts for word in dict.fromkeys(words_of(text)[: settings.most_words]))
        self._numbers = {word: at for at, (word, _) in enumerate(self._texts.most_common(_MOST_KNOWN), _UNKNOWN + 1)}
        self._network = _Network(len(self._numbers) + 2, settings.width, len(classes)).to(self._device)
        self._train([self._encoded(text) for text in texts], torch.tensor([classes.index(label) for label in labels]))

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return np.asarray(self._scores([self._encoded(text) for text in texts]).double().softmax(1).numpy())

    def telling_words(self, count: int = 10) -> dict[str, list[TellingWord]]:
        """By what the network makes of each word alone, against a word that it does not know."""
        words, scores = list(self._numbers), self._scores(list(torch.arange(_UNKNOWN, len(self._numbers) + 2)[:, None]))
        weights = scores[1:] - scores[0]
        weights -= weights.mean(dim=1, keepdim=True)
        return {
            name: [
                TellingWord(words[at], float(own[at]), self._texts[words[at]])
                for at in own.argsort(descending=True, stable=True)[:count].tolist()
                if own[at] > 0
            ]
            for name, own in zip(self.classes, weights.T, strict=True)
        }

    def _encoded(self, text: str) -> Tensor:
        words = words_of(text)[: self._settings.most_words]
        return torch.tensor([self._numbers.get(word, _UNKNOWN) for word in words] or [_UNKNOWN])

    def _padded(self, rows: list[Tensor]) -> Tensor:
        return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=_PADDING).to(self._device)

    def _scores(self, rows: list[Tensor]) -> Tensor:
        with torch.no_grad():
            blocks = [
                self._network(self._padded(rows[at : at + _AT_ONCE])).cpu() for at in range(0, len(rows), _AT_ONCE)
            ]
        return torch.cat([torch.zeros(0, len(self.classes)), *blocks])

    def _train(self, rows: list[Tensor], labels: Tensor) -> None:
        settings, generator = self._settings, random.Random(self._settings.seed)
        steps = max(settings.least_steps, settings.epochs * math.ceil(len(rows) / settings.batch_texts))
        optimiser = torch.optim.Adam(self._network.parameters(), lr=settings.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / steps)
        balance, waiting = (1 / labels.bincount()).to(self._device), list[int]()
        for _ in range(steps):
            waiting = waiting or generator.sample(range(len(rows)), len(rows))
            batch, waiting = waiting[: settings.batch_texts], waiting[settings.batch_texts :]
            words = self._padded([rows[at] for at in batch])
            hidden = (torch.rand(words.shape, device=self._device) < _WORD_DROPOUT) & (words != _PADDING)
            scores = self._network(words.masked_fill(hidden, _UNKNOWN))
            torch.autograd.backward(nn.functional.cross_entropy(scores, labels[batch].to(self._device), balance))
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        self._network.eval()
