"""The generator and the discriminator. Both take rows of tokens, and their labels as `label_weights` gives them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from apps.synthesis.core.cohort import Labels
from apps.synthesis.core.parts import weights_in
from apps.synthesis.core.seqgan.engine import FILTER_SIZES, FILTERS, JUDGED_WIDTH
from apps.synthesis.core.seqgan.tokens import END

State = tuple[Tensor, Tensor]

_DROPOUT = 0.25


def label_weights(labels: Sequence[Labels], values: int, device: torch.device) -> Tensor:
    """A row for each note, in which its labels share a weight of 1."""
    weights = torch.zeros(len(labels), max(values, 1))
    for row, own in enumerate(labels):
        weights[row, list(own)] = 1 / max(len(own), 1)
    return weights.to(device)


def is_written(rows: Tensor) -> Tensor:
    """True up to each row's first END, and at it."""
    ends = (rows == END).long()
    return ends.cumsum(dim=1) - ends == 0


class Lstm(nn.Module):
    """The label is added to every input and every output, so that a long note does not forget it.

    Input and output share their vectors. Two further inputs say whether a row opens its note, or starts within it.
    """

    def __init__(self, tokens: int, width: int, values: int) -> None:
        super().__init__()
        self.opens, self.goes_on = tokens, tokens + 1
        self.vectors = nn.Embedding(tokens + 2, width)
        nn.init.normal_(self.vectors.weight, std=0.1)
        self.label_in = nn.Parameter(0.1 * torch.randn(max(values, 1), width))
        self.label_out = nn.Parameter(torch.zeros(max(values, 1), width))
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.bias = nn.Parameter(torch.zeros(tokens))

    def read(
        self, inputs: Tensor, labels: Tensor, state: State | None = None, dropout: float = 0
    ) -> tuple[Tensor, State]:
        """What follows each input, as a vector for `logits`, and the state after the last."""
        # Not by the module's mode: cuDNN takes no gradient of an LSTM that has left its training mode.
        dropped = nn.functional.dropout(self.vectors(inputs), dropout)
        outputs, after = self.lstm(dropped + (labels @ self.label_in)[:, None], state)
        return nn.functional.dropout(outputs, dropout) + (labels @ self.label_out)[:, None], after

    def logits(self, outputs: Tensor) -> Tensor:
        return nn.functional.linear(outputs, self.vectors.weight[: self.opens], self.bias)

    def openings(self, labels: Tensor) -> Tensor:
        """The first input of a note, for each row."""
        return torch.full((len(labels),), self.opens, device=labels.device)

    def log_chances(self, rows: Tensor, labels: Tensor, firsts: Tensor | None = None, dropout: float = 0) -> Tensor:
        """Of each token, given those before it; 0 past a row's end."""
        firsts = self.openings(labels) if firsts is None else firsts
        outputs, _ = self.read(torch.cat([firsts[:, None], rows[:, :-1]], dim=1), labels, dropout=dropout)
        losses = nn.functional.cross_entropy(self.logits(outputs).flatten(0, 1), rows.flatten(), reduction="none")
        return -losses.view_as(rows) * is_written(rows)

    @torch.no_grad()
    def draws(
        self,
        last: Tensor,
        labels: Tensor,
        state: State | None = None,
        *,
        temperature: float = 1,
        top_k: int = 0,
        rng: torch.Generator | None = None,
    ) -> Iterator[Tensor]:
        """Each row's next token, for ever. `last` is the input that `state` has yet to read."""
        while True:
            outputs, state = self.read(last[:, None], labels, state)
            last = _drawn(self.logits(outputs[:, 0]) / temperature, top_k, rng).masked_fill(last == END, END)
            yield last


def _drawn(logits: Tensor, top_k: int, rng: torch.Generator | None) -> Tensor:
    if 0 < top_k < logits.shape[1]:
        logits, tokens = logits.topk(top_k, dim=1)
        return tokens.gather(1, _drawn(logits, 0, rng)[:, None])[:, 0]
    # One random number a row. torch.multinomial draws one for every token of the vocabulary, which is most of its time.
    sums = logits.softmax(dim=1).cumsum(dim=1)
    points = torch.rand(len(sums), 1, generator=rng, device=sums.device) * sums[:, -1:]
    return torch.searchsorted(sums, points, right=True)[:, 0].clamp(max=sums.shape[1] - 1)


class Discriminator(nn.Module):
    """Convolutions of several sizes, the strongest response of each, and a highway layer.

    Each label has a vector of its own in the last layer, so a note can be caught for not fitting its label.
    """

    def __init__(self, tokens: int, values: int) -> None:
        super().__init__()
        features = FILTERS * len(FILTER_SIZES)
        self.vectors = nn.Embedding(tokens, JUDGED_WIDTH)
        nn.init.normal_(self.vectors.weight, std=0.1)
        self.filters = nn.ModuleList(nn.Conv1d(JUDGED_WIDTH, FILTERS, size, padding=size // 2) for size in FILTER_SIZES)
        self.transform, self.gate = nn.Linear(features, features), nn.Linear(features, features)
        nn.init.constant_(self.gate.bias, -2)  # The highway starts by carrying its input through.
        self.dropout, self.head = nn.Dropout(_DROPOUT), nn.Linear(features, 1)
        self.label_head = nn.Parameter(torch.zeros(max(values, 1), features))

    def forward(self, rows: Tensor, labels: Tensor) -> Tensor:
        """The log-odds that each row is real."""
        vectors = self.vectors(rows).transpose(1, 2)
        pooled = torch.cat([own(vectors).amax(dim=2) for own in self.filters], dim=1).relu()
        features = self.dropout(torch.lerp(pooled, self.transform(pooled).relu(), self.gate(pooled).sigmoid()))
        odds: Tensor = self.head(features)[:, 0] + (features * (labels @ self.label_head)).sum(dim=1)
        return odds

    @torch.no_grad()
    def reward(self, rows: Tensor, labels: Tensor) -> Tensor:
        """The chance that each row is real."""
        chances: Tensor = self.eval()(rows, labels).sigmoid()
        return chances


def arrays_of(network: nn.Module, prefix: str) -> dict[str, NDArray[Any]]:
    return {f"{prefix}/{name}": weight.cpu().numpy().copy() for name, weight in network.state_dict().items()}


def restore(network: nn.Module, arrays: Mapping[str, NDArray[Any]], prefix: str) -> None:
    stored = {name: weights_in(arrays, f"{prefix}/{name}", own.shape) for name, own in network.state_dict().items()}
    network.load_state_dict({name: torch.tensor(array) for name, array in stored.items()})
