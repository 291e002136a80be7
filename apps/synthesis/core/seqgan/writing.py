"""A trained LSTM, which writes notes and scores them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import nn

from apps.base.core.progress import Progress
from apps.ml.devices import choose_device
from apps.ml.pretrained import ModelError
from apps.synthesis.core.cohort import Labels, Record
from apps.synthesis.core.endings import finished
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.seqgan.networks import Lstm, label_weights, restore
from apps.synthesis.core.seqgan.tokens import END, Vocabulary

_ROWS, _SCORED_TOKENS, _ATTEMPTS = 256, 1024, 20


class LstmWriter:
    def __init__(self, plan: Plan, part: Part) -> None:
        self._plan, self._part, self._device = plan, part, choose_device()
        self._vocabulary = Vocabulary(part.facts["vocabulary"])

    def write(self, labels: Sequence[Labels], settings: Mapping[str, Any], rng: np.random.Generator) -> Iterator[str]:
        """A note that comes out blank is started again."""
        network = self._network(settings["weights"])
        drawing = {name: settings[name] for name in ("temperature", "top_k")}
        drawing["rng"] = torch.Generator(self._device).manual_seed(int(rng.integers(2**62)))
        for start in range(0, len(labels), _ROWS):
            texts = dict.fromkeys(range(start, min(start + _ROWS, len(labels))), "")
            for _ in range(_ATTEMPTS):
                if not (blank := [at for at, text in texts.items() if not text]):
                    break
                weights, columns = self._weights([labels[at] for at in blank]), []
                for column in islice(
                    network.draws(network.openings(weights), weights, **drawing), settings["note_tokens"]
                ):
                    columns.append(column)
                    yield ""
                    if (column == END).all():
                        break
                for at, row in zip(blank, torch.stack(columns, dim=1).tolist(), strict=True):
                    texts[at] = finished(self._vocabulary.decode(row), has_ended=END in row)
            if not all(texts.values()):
                raise ModelError("the generator writes only blank notes; raise the temperature, or train it for longer")
            yield from texts.values()

    @torch.no_grad()
    def losses(self, records: Sequence[Record], progress: Progress) -> list[tuple[float, int]]:
        """A text's end is not scored, since the text may have been cut short."""
        network, found = self._network(self._plan.settings["weights"]), []
        for done, record in enumerate(records):
            tokens = torch.tensor([network.opens, *self._vocabulary.encode(record.text)], device=self._device)
            weights, state, nats = self._weights([record.labels]), None, 0.0
            pieces = (torch.split(shifted, _SCORED_TOKENS) for shifted in (tokens[:-1], tokens[1:]))
            for inputs, targets in zip(*pieces, strict=True):
                progress("Scoring notes", done, len(records))
                outputs, state = network.read(inputs[None], weights, state)
                nats += float(nn.functional.cross_entropy(network.logits(outputs[0]), targets, reduction="sum"))
            found.append((nats, len(tokens) - 1))
        return found

    def _network(self, weights: str) -> Lstm:
        network = Lstm(len(self._vocabulary), self._plan.settings["width"], len(self._plan.label_values))
        restore(network, self._part.arrays, weights)
        return network.to(self._device)

    def _weights(self, labels: Sequence[Labels]) -> torch.Tensor:
        return label_weights(labels, len(self._plan.label_values), self._device)
