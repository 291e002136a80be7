"""The encoder classifier's network and its training. Only `encoder` imports this, since it imports torch."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from apps.base.core.errors import ClinSynthError
from apps.ml import pretrained
from apps.ml.classifiers.protocol import TellingWord
from apps.ml.devices import choose_device, has_fast_bfloat16

if TYPE_CHECKING:
    from apps.ml.classifiers.encoder import EncoderLearner

_HEAD_RATE, _WARM_UP, _TEXTS_EXPLAINED = 2e-3, 0.1, 100


class _Window(NamedTuple):
    ids: list[int]
    words: list[str | None]  # The word that each piece belongs to.


class EncoderClassifier:
    """A text's vector is the mean and the maximum of all its pieces' states, so one word anywhere in it can decide."""

    def __init__(
        self, settings: "EncoderLearner", classes: tuple[str, ...], texts: Sequence[str], labels: Sequence[str]
    ) -> None:
        self.classes, self._settings, self._device = classes, settings, choose_device()
        torch.manual_seed(settings.seed)
        config = pretrained.load_config(settings.base_model)
        if getattr(config, "is_encoder_decoder", False) or not hasattr(config, "vocab_size"):
            raise pretrained.ModelError(f"the model {settings.base_model} is not an encoder of text, as BERT is")
        self._padding = getattr(config, "pad_token_id", None) or 0
        self._tokenizer = pretrained.load_tokenizer(settings.base_model)
        # RoBERTa's positions start at 2.
        self._tokenizer.enable_truncation(min(settings.window, getattr(config, "max_position_embeddings", 514) - 2))
        self._encoder: Any = pretrained.load_model(settings.base_model, "AutoModel", config).to(self._device)
        self._head = nn.Linear(2 * config.hidden_size, len(classes)).to(self._device)
        self._learnt = [(self._windows(text), classes.index(label)) for text, label in zip(texts, labels, strict=True)]
        self._train()

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        with torch.no_grad():
            rows = [self._scores(self._windows(text))[0].double().softmax(0).cpu().numpy() for text in texts]
        return np.array(rows, dtype=np.float64).reshape(len(texts), len(self.classes))

    def telling_words(self, count: int = 10) -> dict[str, list[TellingWord]]:
        """By gradient times input, summed over some of the training texts of each class."""
        texts = Counter(word for windows, _ in self._learnt for word in {w for one in windows for w in one.words})
        weights: list[Counter[str]] = [Counter() for _ in self.classes]
        for windows, label in self._learnt[:: len(self._learnt) // _TEXTS_EXPLAINED + 1]:
            scores, vectors = self._scores(windows, explaining=True)
            (gradient,) = torch.autograd.grad(scores[label] - scores.mean(), vectors)
            for window, row in zip(windows, (gradient * vectors).sum(2).tolist(), strict=True):
                for word, weight in zip(window.words, row, strict=False):
                    weights[label].update({word: weight} if word else {})
        return {
            name: [TellingWord(word, float(weight), texts[word]) for word, weight in (+own).most_common(count)]
            for name, own in zip(self.classes, weights, strict=True)
        }

    def _windows(self, text: str) -> list[_Window]:
        text = text.encode(errors="replace").decode()
        first = self._tokenizer.encode(text)
        windows = []
        for part in [first, *first.overflowing][: self._settings.most_windows]:
            edges: dict[int | None, tuple[int, int]] = {}
            for word, (start, end) in zip(part.word_ids, part.offsets, strict=True):
                edges[word] = edges.get(word, (start, end))[0], end
            words = [text[slice(*edges[word])].strip().lower() if word is not None else "" for word in part.word_ids]
            windows.append(_Window(part.ids or [self._padding], [word if word.isalnum() else None for word in words]))
        return windows

    def _scores(self, windows: Sequence[_Window], *, explaining: bool = False) -> tuple[Tensor, Tensor]:
        """One text's score for each class, and its pieces' vectors."""
        pieces = [torch.tensor(window.ids) for window in windows]
        ids = nn.utils.rnn.pad_sequence(pieces, batch_first=True, padding_value=self._padding).to(self._device)
        mask = (torch.arange(ids.shape[1]) < torch.tensor([len(own) for own in pieces])[:, None]).to(self._device)
        vectors = self._encoder.get_input_embeddings()(ids).requires_grad_(explaining)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=has_fast_bfloat16(self._device)):
            states = self._encoder(inputs_embeds=vectors, attention_mask=mask.long()).last_hidden_state
        states = states[mask].float()
        return self._head(torch.cat([states.mean(0), states.amax(0)])), vectors

    def _train(self) -> None:
        settings, counts = self._settings, Counter(label for _, label in self._learnt)
        # The pieces' own vectors stay as they are: they are most of the weights, and few would be seen in the texts.
        self._encoder.get_input_embeddings().requires_grad_(False)
        tuned = [weight for weight in self._encoder.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(
            [{"params": tuned, "lr": settings.learning_rate}, {"params": self._head.parameters(), "lr": _HEAD_RATE}]
        )
        steps = settings.epochs * math.ceil(len(self._learnt) / settings.batch_texts)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
        )
        generator = random.Random(settings.seed)
        self._encoder.train()
        for _ in range(settings.epochs):
            order = generator.sample(self._learnt, len(self._learnt))
            for start in range(0, len(order), settings.batch_texts):
                for windows, label in order[start : start + settings.batch_texts]:
                    balance = len(order) / (len(counts) * counts[label] * settings.batch_texts)
                    torch.autograd.backward(-balance * self._scores(windows)[0].log_softmax(0)[label])
                if not nn.utils.clip_grad_norm_([*tuned, *self._head.parameters()], 1.0).isfinite():
                    raise ClinSynthError("fine-tuning diverged; set a lower learning rate")
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
        self._encoder.eval()
