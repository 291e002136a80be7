"""The marginals and the best path of one long sequence, in few NumPy calls.

`scores[token, tag]` and `transitions[tag, next tag]` are finite, and any tag may come first, as in crfsuite.
"""

import numpy as np

from apps.taggers.core.learning.arrays import Floats, Integers

_FIRST_WIDTH, _ROUNDS, _AGREEMENT, _SAFE_EXPONENT = 16, 4, 1e-9, 100
# The best path is taken to pass through a tag that is this likely.
_SURE = 0.9999


def marginals(scores: Floats, transitions: Floats) -> Floats:
    """The chance of each tag at each token."""
    weights, moves = np.exp(scores - scores.max(axis=1, keepdims=True)), np.exp(transitions)
    both_ways = np.stack([weights, weights[::-1]]), np.stack([moves, moves.T])
    width = _FIRST_WIDTH
    while (messages := _messages(*both_ways, width)) is None:
        width *= 8
    chances: Floats = messages[0] * weights * messages[1, ::-1]
    chances /= chances.sum(axis=1, keepdims=True)
    return chances


def _messages(weights: Floats, moves: Floats, width: int) -> Floats | None:
    """What reaches each token from those before it, in each direction.

    A chain soon forgets where it began. So the sequence is cut into stretches that all step together, each from a guess
    at first, and then from where the one before it ended. Once that changes nothing, the result is that of a single
    walk. None means that it still did, and the stretches must be wider.
    """
    ways, length, tags = weights.shape
    count = -(-length // width)
    width = -(-length // count)
    padded = np.ones((ways, count * width, tags))
    padded[:, :length] = weights
    steps = np.ascontiguousarray(padded.reshape(ways, count, width, tags).transpose(2, 0, 1, 3))
    messages, ones = np.ones((width + 1, ways, count, tags)), np.ones((tags, 1))
    # A step scales a message by about the size of a move, so a few can pass before it nears a float's limits.
    unscaled = max(int(_SAFE_EXPONENT / (np.abs(np.log(moves)).max() + np.log(tags + 1))), 1)
    for _ in range(_ROUNDS):
        for step in range(width):
            reached = np.matmul(messages[step] * steps[step], moves, out=messages[step + 1])
            if (width - 1 - step) % unscaled == 0:
                reached *= 1 / (reached @ ones)
        starts, ends = messages[0, :, 1:], messages[width, :, :-1]
        if (np.abs(starts - ends) <= _AGREEMENT * ends).all():
            return messages[:width].transpose(1, 2, 0, 3).reshape(ways, -1, tags)[:, :length]
        starts[:] = ends
    return None


def best_path(scores: Floats, transitions: Floats, chances: Floats) -> Integers:
    """Viterbi's algorithm, over each run of tokens whose tags the marginals leave open."""
    path: Integers = chances.argmax(axis=1)
    unsure = chances[np.arange(len(path)), path] < _SURE
    for first, stop in np.flatnonzero(np.diff(unsure, prepend=False, append=False)).reshape(-1, 2).tolist():
        best = scores[first:stop].copy()
        if first:
            best[0] += transitions[path[first - 1]]
        for step in range(1, stop - first):
            best[step] += (best[step - 1][:, None] + transitions).max(axis=0)
        for at in range(stop - 1, first - 1, -1):
            onward = transitions[:, path[at + 1]] if at + 1 < len(path) else 0
            path[at] = (best[at - first] + onward).argmax()
    return path
