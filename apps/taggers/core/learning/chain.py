"""A linear-chain CRF over given scores: the likelihood's gradient, the marginals and the best path.

`scores[token, tag]` holds several sequences end to end. `transitions[a, b]` scores tag b after tag a, and is minus
infinity where b may not follow. Every sequence starts as if after tag 0, which stands for "outside".
"""

from typing import NamedTuple

import numpy as np

from apps.taggers.core.learning.arrays import Floats, Integers, places

# Keeps a path open when all of a token's weight is on tags that cannot be reached.
_LEAST_SCORE = -200.0


class Posterior(NamedTuple):
    log_totals: Floats  # For each sequence, the log of the summed weight of all its paths.
    tags: Floats  # The chance of each tag at each token.
    transitions: Floats  # The expected count of each transition, over all the sequences.


def posterior(scores: Floats, lengths: Integers, transitions: Floats) -> Posterior:
    """Forward-backward on weights, rescaled at each step, so that a step is one product of matrices."""
    at, sequence = places(lengths)
    steps, count, tags = int(lengths.max()), len(lengths), scores.shape[1]
    peaks = scores.max(axis=1, keepdims=True).astype(np.float64)
    weights, moves = np.ones((steps, count, tags)), np.exp(transitions.astype(np.float64))
    weights[at, sequence] = np.exp(np.maximum(scores - peaks, _LEAST_SCORE))
    forward, scales = np.zeros((steps + 1, count, tags)), np.empty((steps, count, 1))
    forward[0, :, 0] = 1
    for step in range(steps):
        reached = (forward[step] @ moves) * weights[step]
        scales[step] = reached.sum(axis=1, keepdims=True)
        forward[step + 1] = reached / scales[step]
    weights /= scales
    backward, goes_on = np.ones((steps, count, tags)), np.arange(steps)[:, None, None] < lengths[:, None]
    for step in range(steps - 1, 0, -1):
        np.copyto(backward[step - 1], (weights[step] * backward[step]) @ moves.T, where=goes_on[step])
    ahead = backward[at, sequence]
    return Posterior(
        np.bincount(sequence, np.log(scales[at, sequence, 0]) + peaks[:, 0]).astype(np.float64),
        forward[at + 1, sequence] * ahead,
        moves * (forward[at, sequence].T @ (weights[at, sequence] * ahead)),
    )


def loss(scores: Floats, lengths: Integers, transitions: Floats, gold: Integers) -> tuple[Floats, Floats, Floats]:
    """Each sequence's negative log likelihood, and the gradient of their sum by the scores and by the transitions."""
    log_totals, by_score, by_transition = posterior(scores, lengths, transitions)
    at, sequence = places(lengths)
    tokens, before = np.arange(len(gold)), np.where(at > 0, np.roll(gold, 1), 0)
    by_score[tokens, gold] -= 1
    np.subtract.at(by_transition, (before, gold), 1)
    losses = log_totals - np.bincount(sequence, scores[tokens, gold] + transitions[before, gold])
    return losses, by_score, by_transition


def best_path(scores: Floats, transitions: Floats) -> list[int]:
    """The tags of one sequence's likeliest path, by Viterbi's algorithm."""
    best = np.empty(scores.shape)
    best[0] = transitions[0] + scores[0]
    for step in range(1, len(scores)):
        best[step] = (best[step - 1][:, None] + transitions).max(axis=0) + scores[step]
    path = [int(best[-1].argmax())]
    for step in range(len(scores) - 2, -1, -1):
        path.append(int((best[step] + transitions[:, path[-1]]).argmax()))
    return path[::-1]
