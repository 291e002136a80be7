"""The semi-Markov CRF against brute force: every segmentation of short inputs, one by one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import logsumexp

from apps.taggers.core.learning.passages import Passage, Segment
from apps.taggers.core.learning.weights import Weights
from apps.taggers.core.learning.windows import Window
from apps.taggers.core.semi_crf import lattice, model
from apps.taggers.core.semi_crf.traits import known_traits, traits_of
from apps.taggers.core.tokens import tokenize

LABELS, LONGEST = 3, 3


@st.composite
def problems(draw):
    lengths = np.array(draw(st.lists(st.integers(1, 5), min_size=1, max_size=3)))
    generator = np.random.default_rng(draw(st.integers(0, 1000)))
    scores = generator.normal(size=(lengths.sum(), LONGEST, LABELS)) * draw(st.sampled_from([0.1, 3, 25]))
    left = np.concatenate([np.arange(length, 0, -1) for length in lengths])
    scores[np.arange(LONGEST) >= left[:, None]] = -np.inf
    scores[:, 1:, 0] = -np.inf
    return scores, lengths, generator.normal(size=(LABELS, LABELS))


def every_segmentation(score, transitions, first, stop, before=0):
    """Each as its segments and its score."""
    if first == stop:
        yield (), 0.0
    for end in range(first + 1, min(first + LONGEST, stop) + 1):
        for label in range(0 if end == first + 1 else 1, LABELS):
            own = score(first, end, label) + transitions[before, label]
            for rest, weight in every_segmentation(score, transitions, end, stop, label):
                yield ((first, end, label), *rest), own + weight


def looked_up(scores):
    return lambda first, stop, label: scores[first, stop - first - 1, label]


@given(problems())
def test_totals_marginals_and_expected_transitions_match_brute_force(problem):
    scores, lengths, transitions = problem
    totals, segments, moves = [], np.zeros_like(scores), np.zeros_like(transitions)
    starting, ending, holding = np.zeros((3, len(scores), LABELS))
    for stop, length in zip(np.cumsum(lengths), lengths, strict=True):
        ways = dict(every_segmentation(looked_up(scores), transitions, stop - length, stop))
        totals.append(logsumexp(list(ways.values())))
        for way, weight in ways.items():
            chance, before = np.exp(weight - totals[-1]), 0
            for first, end, label in way:
                segments[first, end - first - 1, label] += chance
                moves[before, label] += chance
                starting[first, label] += chance
                ending[end - 1, label] += chance
                holding[first:end, label] += chance
                before = label
    posterior = lattice.posterior(*problem)
    found = (*posterior, *lattice.by_token(posterior.segments))
    for ours, expected in zip(found, (totals, segments, moves, starting, ending, holding), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-8)


@given(problems())
def test_the_best_segmentation_is_the_best_of_all(problem):
    scores, transitions = problem[0][: problem[1][0]], problem[2]
    ways = dict(every_segmentation(looked_up(scores), transitions, 0, len(scores)))
    assert tuple(lattice.best_segments(scores, transitions)) == max(ways, key=ways.get)


def passage(text, gold=()):
    tokens = tokenize(text)
    features = np.random.default_rng(len(text)).random((len(tokens), 4)) < 0.6
    return Passage(text, tokens, csr_array(features.astype(np.float32)), gold)


def test_a_step_has_the_loss_and_the_gradient_of_the_model_written_out_plainly(monkeypatch):
    one = passage("Ana Ruiz (F) 12", [Segment(0, 2, 1), Segment(5, 6, 2)])
    settings = {"longest_span": LONGEST, "dropout": 0.0, "learning_rate": 1.0, "seed": 0}
    arrays = model.untrained([one, one], LABELS - 1, 4, settings)[0].arrays()
    parts, generator = ("features", "traits", "lengths", "transitions"), np.random.default_rng(0)
    arrays |= {part: generator.normal(size=arrays[part].shape) for part in parts}
    traits = traits_of(one, LONGEST, arrays["known"])

    def score(first, stop, label):
        as_first, as_last, as_any = np.hsplit(one.features.toarray() @ arrays["features"], 3)
        own = sum(arrays["traits"][trait] for trait in traits[first, stop - first - 1] if trait)
        whole = as_first[first] + as_last[stop - 1] + as_any[first:stop].sum(axis=0) + own
        return (whole + arrays["lengths"][stop - first - 1])[label] if label else 0.0

    def loss():
        table = np.array([[[score(a, min(a + n + 1, 6), y) for y in range(3)] for n in range(3)] for a in range(6)])
        ways = dict(every_segmentation(looked_up(table), arrays["transitions"], 0, 6))
        return logsumexp(list(ways.values())) - ways[(0, 2, 1), (2, 3, 0), (3, 4, 0), (4, 5, 0), (5, 6, 2)]

    def plain_descent(self, gradient, pace, rows=slice(None)):
        self.values[rows] -= gradient

    monkeypatch.setattr(Weights, "learn", plain_descent)
    stepped, before = model.SemiCrf(arrays, settings), loss()
    assert stepped.step([Window(one, 0, 6)], 1.0)[0] == pytest.approx(before, rel=1e-5)
    for part in parts:
        gradient, direction = arrays[part] - stepped.arrays()[part], generator.normal(size=arrays[part].shape)
        arrays[part] += 1e-6 * direction
        assert (loss() - before) / 1e-6 == pytest.approx((gradient * direction).sum(), abs=1e-3), part
        arrays[part] -= 1e-6 * direction


def test_a_whole_segment_is_known_by_its_text_only_once_two_passages_have_it():
    gold = [passage(f"{before} Ana Ruiz", [Segment(1, 3, 1)]) for before in ("Saw", "Met")]
    new = passage("for ANA RUIZ and Ana Lopez")
    assert not traits_of(new, LONGEST, known_traits(gold[:1], LONGEST)).any()
    by_text = traits_of(new, LONGEST, known_traits(gold, LONGEST))[:, :, 0]
    assert np.argwhere(by_text).tolist() == [[1, 1]]
