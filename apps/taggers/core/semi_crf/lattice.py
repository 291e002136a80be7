"""A semi-Markov CRF over given scores (Sarawagi and Cohen, 2004): the marginals and the best segmentation.

`scores[token, n, label]` is for the segment of n + 1 tokens that starts at the token, and is minus infinity where there
can be no such segment, as past the end of a sequence. Several sequences lie end to end. `transitions[a, b]` scores a
segment of label b after one of label a, and every sequence starts as if after label 0.
"""

from typing import NamedTuple

import numpy as np

from apps.taggers.core.learning.arrays import Floats, Integers, places

# Stands for minus infinity where two of them would be subtracted.
_NEVER = -1e9


class Posterior(NamedTuple):
    log_totals: Floats  # For each sequence, the log of the summed weight of all its segmentations.
    segments: Floats  # The chance of each segment, in the shape of the scores.
    transitions: Floats  # The expected count of each transition, over all the sequences.


def posterior(scores: Floats, lengths: Integers, transitions: Floats) -> Posterior:
    """A backward pass in logs gives each segment's chance once it is entered. A forward pass then hands chances on."""
    at, sequence = places(lengths)
    steps, count, (_, longest, labels) = int(lengths.max()), len(lengths), scores.shape
    moves = np.exp(transitions.astype(np.float64))
    chances = np.full((steps, longest, count, labels), _NEVER, scores.dtype)
    chances[at, :, sequence] = np.maximum(scores, _NEVER)
    # The log weight of all that can follow a segment of each label that stops at each place.
    rest = np.zeros((steps + longest, count, labels), scores.dtype)
    entering, totals = np.empty((steps, count, labels)), np.empty((steps, count, labels))
    for step in range(steps - 1, -1, -1):
        weights = chances[step]
        weights += rest[step + 1 : step + 1 + longest]
        peaks = weights.max(axis=0)
        weights -= peaks
        # Weights that are smaller still would be subnormal numbers, with which processors are slow.
        np.exp(np.maximum(weights, -60, out=weights), out=weights)
        totals[step] = weights.sum(axis=0)
        peak = peaks.max(axis=1, keepdims=True)
        entering[step] = totals[step] * np.exp(peaks - peak, dtype=np.float64)
        rest[step] = np.where((step < lengths)[:, None], np.log(entering[step] @ moves.T) + peak, 0)
    stopping, leaving = np.zeros((steps + longest, count, labels), scores.dtype), np.empty((steps, count, labels))
    stopping[0, :, 0] = 1
    for step in range(steps):
        leaving[step] = stopping[step] * (step < lengths)[:, None] / (entering[step] @ moves.T)
        entered = (leaving[step] @ moves) * entering[step] / totals[step]
        chances[step] *= np.where(entered > 1e-11, entered, 0).astype(scores.dtype)
        stopping[step + 1 : step + 1 + longest] += chances[step]
    counts = moves * (leaving[at, sequence].T @ entering[at, sequence])
    return Posterior(rest[0, :, 0], chances[at, :, sequence], counts)


def best_segments(scores: Floats, transitions: Floats) -> list[tuple[int, int, int]]:
    """One sequence's likeliest segmentation, as each segment's first token, stop and label."""
    steps, longest, labels = scores.shape
    rest, entering = np.zeros((steps + longest, labels)), np.empty((steps, labels))
    for step in range(steps - 1, -1, -1):
        entering[step] = (scores[step] + rest[step + 1 : step + 1 + longest]).max(axis=0)
        rest[step] = (transitions + entering[step]).max(axis=1)
    segments, first, label = [], 0, 0
    while first < steps:
        label = int((transitions[label] + entering[first]).argmax())
        stop = first + 1 + int((scores[first, :, label] + rest[first + 1 : first + 1 + longest, label]).argmax())
        segments.append((first, stop, label))
        first = stop
    return segments


def by_token(segments: Floats) -> tuple[Floats, Floats, Floats]:
    """Sum a value over the segments that start at, end at and hold each token."""
    count, longest, _ = segments.shape
    starting, ending = segments.sum(axis=1, dtype=np.float64), np.zeros((count, segments.shape[2]))
    for extra in range(min(longest, count)):
        ending[extra:] += segments[: count - extra, extra]
    return starting, ending, np.cumsum(starting - ending, axis=0) + ending
