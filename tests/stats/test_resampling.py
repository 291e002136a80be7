import numpy as np
import pytest
from scipy.stats import binomtest, permutation_test

from apps.stats.resampling import bootstrap_sums, holm, paired_permutation_p, percentile_interval, quotient


def rate(sums):
    return quotient(sums[..., 0], sums[..., 1])


def rows(events):
    return np.column_stack([events, np.ones(len(events))])


@pytest.mark.parametrize(("wins", "losses", "tolerance"), [(9, 2, 1e-12), (5, 5, 1e-12), (30, 16, 0.01)])
def test_on_yes_or_no_outcomes_the_test_is_mcnemars_exact_one(wins, losses, tolerance):
    first, second = rows([1] * wins + [0] * losses + [1] * 40), rows([0] * wins + [1] * losses + [1] * 40)
    expected = binomtest(wins, wins + losses).pvalue
    assert paired_permutation_p(first, second, rate) == pytest.approx(expected, abs=tolerance)


def test_on_a_ratio_of_sums_it_agrees_with_scipy():
    generator = np.random.default_rng(3)
    sizes = generator.integers(3, 12, (2, 8))
    counts = np.stack([generator.binomial(sizes, [[0.8], [0.6]]), sizes], axis=-1).astype(float)
    table = counts.reshape(16, 2)

    def difference(ours, theirs):
        return rate(table[ours].sum(axis=0)) - rate(table[theirs].sum(axis=0))

    expected = permutation_test((np.arange(8), np.arange(8, 16)), difference, permutation_type="samples").pvalue
    assert paired_permutation_p(*counts, rate) == pytest.approx(expected)


def test_equal_sides_never_differ_and_nothing_has_no_p():
    assert paired_permutation_p(rows([1, 0]), rows([1, 0]), rate) == 1
    assert paired_permutation_p(np.zeros((3, 2)), np.zeros((3, 2)), rate) is None


def test_the_bootstrap_of_a_proportion_is_near_the_normal_interval():
    low, high = percentile_interval(rate(bootstrap_sums(rows([1] * 300 + [0] * 700))))
    assert (low, high) == pytest.approx((0.2716, 0.3284), abs=0.004)


def test_a_sample_with_no_spread_has_no_interval():
    assert percentile_interval(rate(bootstrap_sums(rows([1] * 20)))) is None


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
