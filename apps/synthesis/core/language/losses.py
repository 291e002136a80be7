"""Each row's own cross-entropy, a few positions at a time, so that the full logits never exist.

Hugging Face's loss divides by the batch's count of tokens, which would let one patient change another's gradient.
"""

import math
from dataclasses import dataclass

import torch
from scipy.optimize import brentq

from apps.synthesis.core.language.chunks import IGNORED

_POSITIONS = 256


@dataclass(frozen=True, slots=True)
class Rivals:
    """The tokens that a softmax runs over, beside a row's own. `offsets` make up for those that are left out.

    In a small model the head is half of the work. Rivals are drawn without regard to any note, so a row's gradient
    still depends on that row alone.
    """

    tokens: torch.Tensor
    vectors: torch.Tensor
    offsets: torch.Tensor

    @classmethod
    def draw(cls, head: torch.Tensor, count: int) -> "Rivals":
        """About `count` tokens, by Zipf's law: tokenizers number theirs from common to rare. 0 takes them all."""
        size = len(head)
        if not 0 < count < size:
            return cls(torch.arange(size, device=head.device), head, torch.zeros(size, device=head.device))
        certain = brentq(lambda first: first * (1 + math.log(size / first)) - count, 1e-9, size)
        chances = (certain / torch.arange(1, size + 1, device=head.device)).clamp(max=1)
        tokens = (torch.rand_like(chances) < chances).nonzero()[:, 0]
        return cls(tokens, head[tokens], -chances[tokens].log())


@torch.no_grad()
def loss_gradient(hidden: torch.Tensor, targets: torch.Tensor, head: torch.Tensor, rivals: Rivals) -> torch.Tensor:
    """The gradient, with respect to `hidden`, of the sum of every token's loss."""
    gradient = torch.zeros_like(hidden)
    for row, wanted in enumerate(targets):
        scored = (wanted != IGNORED).nonzero()[:, 0]
        if not len(scored):
            continue
        own = wanted[scored].unique()
        own_vectors, offsets = head[own], rivals.offsets.masked_fill(torch.isin(rivals.tokens, own), -math.inf)
        for places in scored.split(_POSITIONS):
            states = hidden[row, places].to(head.dtype)
            logits = torch.cat([(states @ own_vectors.T).float(), states @ rivals.vectors.T + offsets], dim=1)
            chances = logits.softmax(dim=1).to(head.dtype)
            expected = chances[:, : len(own)] @ own_vectors + chances[:, len(own) :] @ rivals.vectors
            gradient[row, places] = expected.float() - head[wanted[places]].float()
    return gradient


@torch.no_grad()
def row_losses(hidden: torch.Tensor, targets: torch.Tensor, head: torch.Tensor) -> torch.Tensor:
    """Exact, over the whole vocabulary, and summed over each row's tokens."""
    losses = torch.zeros(targets.shape, device=hidden.device)
    for places in torch.split((targets != IGNORED).nonzero(), _POSITIONS):
        at = places[:, 0], places[:, 1]
        logits = (hidden[at].to(head.dtype) @ head.T).float()
        losses[at] = torch.nn.functional.cross_entropy(logits, targets[at], reduction="none")
    return losses.sum(dim=1)
