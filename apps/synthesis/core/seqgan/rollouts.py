"""Policy gradient. The discriminator scores only whole rows, so a part of one is worth what its random endings earn."""

from collections.abc import Callable
from itertools import islice

import torch
from torch import Tensor

from apps.synthesis.core.seqgan.networks import Lstm

# From whole rows and their labels to a number for each.
Reward = Callable[[Tensor, Tensor], Tensor]


def sample(generator: Lstm, labels: Tensor, length: int) -> Tensor:
    return torch.stack(list(islice(generator.draws(generator.openings(labels), labels), length)), dim=1)


@torch.no_grad()
def values(generator: Lstm, reward: Reward, rows: Tensor, labels: Tensor, *, rollouts: int, stride: int) -> Tensor:
    """For each row, and each stretch of `stride` tokens, the mean reward of endings drawn after that stretch."""
    length, state, found = rows.shape[1], None, []
    inputs = torch.cat([generator.openings(labels)[:, None], rows], dim=1)
    many_rows, many_labels = rows.repeat_interleave(rollouts, dim=0), labels.repeat_interleave(rollouts, dim=0)
    for end in range(stride, length, stride):
        # Each beginning is read once, from where the one before it stopped, and its state is shared by its endings.
        _, state = generator.read(inputs[:, end - stride : end], labels, state)
        shared = state[0].repeat_interleave(rollouts, dim=1), state[1].repeat_interleave(rollouts, dim=1)
        endings = islice(generator.draws(many_rows[:, end - 1], many_labels, shared), length - end)
        whole = torch.cat([many_rows[:, :end], torch.stack(list(endings), dim=1)], dim=1)
        found.append(reward(whole, many_labels).view(-1, rollouts).mean(dim=1))
    return torch.stack([*found, reward(rows, labels)], dim=1)


def policy_loss(generator: Lstm, reward: Reward, labels: Tensor, length: int, *, rollouts: int, stride: int) -> Tensor:
    """Its gradient, on average, is that of minus the expected reward.

    A stretch is credited with how far it moved its row's value. Taking away what the row was worth before changes
    nothing on average, and removes much of the noise. Before the first stretch, that is what the other rows are worth.
    """
    rows = sample(generator, labels, length)
    worth = values(generator, reward, rows, labels, rollouts=rollouts, stride=stride)
    others = (worth[:, :1].sum() - worth[:, :1]) / max(len(rows) - 1, 1)
    gains = worth.diff(dim=1, prepend=others).repeat_interleave(stride, dim=1)[:, :length]
    return -(gains * generator.log_chances(rows, labels)).sum(dim=1).mean()
