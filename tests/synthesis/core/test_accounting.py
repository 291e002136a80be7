import math
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from apps.synthesis.core import noise
from apps.synthesis.core.accounting import EXACT, PRV, Mechanism, accountant_for, calibrate, epsilon_of
from apps.synthesis.core.training import mechanisms_of
from tests.synthesis.core.tiny import make_plan

WORKED = Mechanism("adapters", "", noise=1, rate=0.01, steps=1000)


def test_epsilon_matches_the_worked_value():
    assert epsilon_of([WORKED], 1e-5) == pytest.approx(1.8384, abs=1e-4)
    assert accountant_for([WORKED]) == PRV


def test_where_the_grid_fails_the_looser_renyi_bound_stands(monkeypatch):
    from apps.synthesis.core import sampled

    def fail(*arguments, **options):
        raise RuntimeError

    monkeypatch.setattr(sampled._Accountant, "get_epsilon", fail)
    # The worked value is 2.1014, over many more orders.
    assert 2.1014 <= sampled.sampled_epsilon.__wrapped__(((1, 0.01, 1000),), 1e-5) < 2.11


def test_a_mixed_history_costs_what_stock_opacus_says():
    from opacus.accountants import PRVAccountant

    stock = PRVAccountant()
    stock.history = [(2.0, 1.0, 1), (1.5, 0.1, 20)]
    with pytest.warns(RuntimeWarning), np.errstate(divide="warn"):
        expected = stock.get_epsilon(1e-6)
    both = [Mechanism("a", "", 4.0, steps=4), Mechanism("b", "", 1.5, 0.1, 20)]
    assert epsilon_of(both, 1e-6) == pytest.approx(expected, abs=2e-3)
    assert epsilon_of(both, 1e-6) > max(epsilon_of([each], 1e-6) for each in both)


def test_the_exact_epsilon_meets_the_definition():
    epsilon = epsilon_of([Mechanism("a", "", 2.0, steps=3), Mechanism("b", "", 2.0)], 1e-4)

    def excess(x):
        return max(stats.norm.pdf(x, 1) - math.exp(epsilon) * stats.norm.pdf(x), 0)

    assert integrate.quad(excess, epsilon + 0.5, 15)[0] == pytest.approx(1e-4, rel=1e-4)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(0.05, 100), st.floats(-12, -2), st.lists(st.floats(0.01, 1), min_size=1, max_size=4))
def test_calibrated_noise_uses_the_whole_budget_and_no_more(epsilon, power, shares):
    delta = 10**power
    wanted = {Mechanism(str(at), "", steps=at + 1, delta=delta / 8): share for at, share in enumerate(shares)}
    assert 0.9999 * epsilon <= epsilon_of(calibrate(wanted, epsilon, delta), delta) <= epsilon


@pytest.mark.parametrize("epsilon", [1, 8])
def test_every_part_of_steered_is_under_one_budget(epsilon):
    plan = make_plan("steered", epsilon, tuning_share=0.4, vote_share=0.2, vocabulary="private")
    mechanisms = mechanisms_of(plan, 100)
    assert {each.name for each in mechanisms} == {"vocabulary", "terms", "votes", "adapters", "labels"}
    assert 0.97 * epsilon <= epsilon_of(mechanisms, plan.delta) <= epsilon


def test_a_threshold_takes_its_share_of_delta():
    plain = Mechanism("a", "", 1.0)
    assert epsilon_of([replace(plain, delta=9e-6)], 1e-5) == pytest.approx(epsilon_of([plain], 1e-6))
    assert accountant_for([plain]) == EXACT


def test_nothing_costs_nothing_and_no_noise_costs_everything():
    assert epsilon_of([replace(WORKED, steps=0)], 1e-6) == 0
    assert epsilon_of([replace(WORKED, noise=0)], 1e-6) == math.inf


def test_noise_is_normal_at_the_stated_scale():
    assert stats.kstest(noise.gaussian((200, 500), 3.0).ravel(), "norm", args=(0, 3.0)).pvalue > 1e-9


def test_each_patient_is_drawn_independently():
    sizes = [len(noise.poisson_sample(100, 0.2)) for _ in range(5000)]
    assert np.mean(sizes) == pytest.approx(20, abs=0.4)
    assert np.var(sizes) == pytest.approx(16, abs=2.2)


def test_no_seed_fixes_the_noise_or_the_sample():
    def draw():
        random.seed(0)
        np.random.seed(0)
        return noise.gaussian((4,), 1).tolist(), noise.poisson_sample(200, 0.5)

    assert all(first != second for first, second in zip(draw(), draw(), strict=True))
