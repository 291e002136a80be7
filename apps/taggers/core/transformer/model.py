"""The `transformer` engine: a pretrained encoder, fine-tuned with a CRF on top."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError
from torch import Tensor, nn

from apps.ml import pretrained
from apps.ml.devices import choose_device
from apps.ml.precision import lower_precision
from apps.taggers.core.learning.chain_model import ChainModel
from apps.taggers.core.learning.passages import Passage
from apps.taggers.core.learning.tagger import Learnt, Reader
from apps.taggers.core.learning.torch_network import TorchNetwork, restore
from apps.taggers.core.learning.windows import Window, lengths_of
from apps.taggers.core.transformer.details import describe, precision_of
from apps.taggers.core.transformer.pieces import Batch, Splitter

_MOST_LAYERS = 1000
_HIDDEN, _FEATURE_WIDTH = 256, 64
_HEAD_RATE, _FEATURE_RATE, _VECTOR_DROPOUT = 1e-3, 0.03, 0.5


class Layers(nn.Module):
    """A token is scored from its first and last piece, the gap before it and its features.

    Most tokenizers drop the ends of lines, and give "12/03" one piece for three tokens. The gap and the features tell
    what the pieces cannot.
    """

    def __init__(self, encoder: Any, tags: int) -> None:
        super().__init__()
        encoder.pooler = None
        self.encoder = encoder
        self.head = nn.ModuleDict(
            {
                "gaps": nn.Embedding(4, 8),
                "hidden": nn.Linear(2 * encoder.config.hidden_size + 16 + _FEATURE_WIDTH, _HIDDEN),
                "output": nn.Linear(_HIDDEN, tags),
            }
        )
        self.dropout = nn.Dropout(0.1)

    def forward(self, batch: Sequence[Tensor], gaps: Tensor, vectors: Tensor) -> Tensor:
        ids, mask, first, last = batch
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state.flatten(0, 1).float()
        ends = (nn.functional.embedding(at, states) for at in (first, last))
        tokens = torch.cat([*ends, self.head["gaps"](gaps).flatten(1), vectors], 1)
        scores: Tensor = self.head["output"](self.dropout(nn.functional.gelu(self.head["hidden"](tokens))))
        return scores


class EncoderNetwork(TorchNetwork):
    def __init__(self, layers: Layers, splitter: Splitter, learning_rate: float | None = None) -> None:
        # The pieces' own vectors stay as they are: they are most of the weights, and few would be seen in the notes.
        layers.encoder.get_input_embeddings().requires_grad_(False)
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in layers.encoder.parameters() if weight.requires_grad], "lr": learning_rate},
            {"params": layers.head.parameters(), "lr": _HEAD_RATE},
        ]
        super().__init__(layers, groups if learning_rate else None)
        self._layers, self._splitter = layers, splitter

    def windows(self, passage: Passage) -> list[Window]:
        return self._splitter.windows(passage)

    def with_context(self, windows: Sequence[Window]) -> list[Window]:
        return self._splitter.with_context(windows)

    def forward(self, windows: Sequence[Window], vectors: Tensor) -> Tensor:
        batch: Batch = self._splitter.batch(windows)
        gaps = [pair for window in windows for pair in _gaps_around(window)]
        if self._layers.training:
            # Left with the features, which learn far sooner, the encoder would learn little of its own.
            kept = torch.rand(len(windows), 1, device=self.device) >= _VECTOR_DROPOUT
            vectors = vectors * kept.repeat_interleave(self.tensor(lengths_of(windows)), 0)
        scores: Tensor = self._layers([self.tensor(part) for part in batch], self.tensor(gaps), vectors)
        return scores


def _gaps_around(window: Window) -> list[tuple[int, int]]:
    gaps = [*window.passage.gaps[window.first : window.stop + 1], 3]
    return list(pairwise(gaps[: window.length + 1]))


def untrained(
    passages: Sequence[Passage], labels: int, features: int, settings: Mapping[str, Any]
) -> tuple[ChainModel, dict[str, Any]]:
    torch.manual_seed(settings["seed"])
    name = settings["base_model"]
    config = pretrained.load_config(name)
    if getattr(config, "is_encoder_decoder", False) or not hasattr(config, "vocab_size"):
        raise pretrained.ModelError(f"the model {name} is not an encoder of text, as BERT and RoBERTa are")
    if 0 < settings["layers"] < config.num_hidden_layers:
        config.num_hidden_layers = settings["layers"]
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[: settings["layers"]]
    for field in ("attention_probs_dropout_prob", "attention_dropout"):
        if hasattr(config, field):
            setattr(config, field, 0.0)  # On a CPU, drawing its random numbers takes longer than the attention does.
    details = describe(config, settings)
    layers = Layers(pretrained.load_model(name, "AutoModel", config), 2 * labels + 1).train()
    if choose_device().type == "cpu":
        layers.encoder.set_attn_implementation("eager")  # For short windows, its gradient is several times quicker.
    network = EncoderNetwork(layers, _splitter(details, settings), settings["learning_rate"])
    return ChainModel(
        network, ChainModel.new_arrays(features, _FEATURE_WIDTH, labels), settings, _FEATURE_RATE
    ), details


def reader(learnt: Learnt) -> Reader:
    """Raises `ValueError` for a stored description that is no encoder's."""
    config = learnt.details["config"]
    if any("layers" in name and isinstance(count, int) and count > _MOST_LAYERS for name, count in config.items()):
        raise ValueError("building so many layers would never end")
    try:
        return _reader(learnt)
    except (AssertionError, StrictDataclassError) as error:
        raise ValueError("the libraries refuse the encoder's description") from error


def _reader(learnt: Learnt) -> Reader:
    splitter = _splitter(learnt.details, learnt.settings)
    if not learnt.settings["epochs"]:
        from apps.taggers.core.transformer.ready import ReadyClassifier

        return ReadyClassifier(learnt, splitter)
    layers = Layers(pretrained.build_model("AutoModel", learnt.details["config"]), 2 * len(learnt.labels) + 1).train()
    restore(layers, learnt.arrays)
    network = EncoderNetwork(layers, splitter)
    lower_precision(layers.encoder, precision_of(learnt))
    return ChainModel(network, learnt.arrays, learnt.settings, _FEATURE_RATE)


def _splitter(details: Mapping[str, Any], settings: Mapping[str, Any]) -> Splitter:
    return Splitter(details["tokenizer"], details["config"], settings["window"])
