"""The linear-chain CRF against brute force: every path of short inputs, one by one."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from apps.taggers.core.learning import chain
from apps.taggers.core.learning.chain_model import decode

TAGS = 3


@st.composite
def problems(draw):
    lengths = np.array(draw(st.lists(st.integers(1, 5), min_size=1, max_size=3)))
    generator = np.random.default_rng(draw(st.integers(0, 1000)))
    transitions = generator.normal(size=(TAGS, TAGS))
    if draw(st.booleans()):
        transitions[0, 2] = -np.inf
    return generator.normal(size=(lengths.sum(), TAGS)) * draw(st.sampled_from([0.1, 3, 25])), lengths, transitions


def every_path(scores, transitions):
    paths = list(product(range(TAGS), repeat=len(scores)))
    return paths, np.array(
        [sum(scores[at, b] + transitions[a, b] for at, (a, b) in enumerate(pairwise((0, *path)))) for path in paths]
    )


@given(problems())
def test_totals_marginals_and_expected_transitions_match_brute_force(problem):
    scores, lengths, transitions = problem
    totals, tags, moves = [], np.zeros_like(scores), np.zeros_like(transitions)
    for start, length in zip(np.cumsum(lengths) - lengths, lengths, strict=True):
        paths, weights = every_path(scores[start : start + length], transitions)
        totals.append(logsumexp(weights))
        for path, chance in zip(paths, np.exp(weights - totals[-1]), strict=True):
            for at, (before, tag) in enumerate(pairwise((0, *path)), start):
                tags[at, tag] += chance
                moves[before, tag] += chance
    for found, expected in zip(chain.posterior(*problem), (totals, tags, moves), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-9)


@given(problems())
def test_the_best_path_is_the_best_of_all(problem):
    scores, transitions = problem[0][: problem[1][0]], problem[2]
    paths, weights = every_path(scores, transitions)
    assert tuple(chain.best_path(scores, transitions)) == paths[weights.argmax()]


def test_the_loss_is_the_gold_paths_and_its_gradients_are_its_slopes():
    generator = np.random.default_rng(0)
    scores, transitions = generator.normal(size=(7, TAGS)), generator.normal(size=(TAGS, TAGS))
    arguments = scores, np.array([4, 3]), transitions, np.array([1, 2, 0, 1, 1, 2, 2])
    losses, *gradients = chain.loss(*arguments)
    paths, weights = every_path(scores[4:], transitions)
    assert losses[1] == pytest.approx(logsumexp(weights) - weights[paths.index((1, 2, 2))])
    for values, gradient in zip((scores, transitions), gradients, strict=True):
        for place in np.ndindex(values.shape):
            values[place] += 1e-6
            assert (chain.loss(*arguments)[0].sum() - losses.sum()) / 1e-6 == pytest.approx(gradient[place], abs=1e-4)
            values[place] -= 1e-6


def test_a_long_and_extreme_input_neither_overflows_nor_underflows():
    scores = np.random.default_rng(0).normal(size=(3000, TAGS)) * 500
    transitions = np.array([[0, 0, -np.inf], [0, 0, 0], [0, 0, 0]])
    np.testing.assert_allclose(chain.posterior(scores, np.array([3000]), transitions).tags.sum(axis=1), 1)


def test_a_segment_is_only_as_sure_as_its_end():
    chances = np.array([[0.01, 0.98, 0.01], [0.6, 0.1, 0.3], [0.05, 0.9, 0.05], [0.1, 0.1, 0.8]])
    reading = decode(np.log(chances), np.zeros((TAGS, TAGS)))
    assert reading.segments == [(0, 1, 1, pytest.approx(0.7)), (2, 4, 1, pytest.approx(0.8))]
    np.testing.assert_allclose(reading.chances[:, 1], [0.99, 0.4, 0.95, 0.9])
