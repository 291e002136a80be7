import random

import pytest
from scipy.stats import binom

from apps.stats.intervals import bootstrap_interval, clopper_pearson_upper, korn_graubard_upper


@pytest.mark.parametrize(("events", "bound"), [(0, 0.0099), (3, 0.0256)])
def test_clopper_pearson_gives_the_reference_values(events, bound):
    assert clopper_pearson_upper(events, 300) == pytest.approx(bound, abs=5e-5)


def test_at_the_bound_so_few_events_have_a_chance_of_five_percent():
    assert binom.cdf(7, 120, clopper_pearson_upper(7, 120)) == pytest.approx(0.05)


def test_no_trials_is_not_computable_and_all_events_is_one():
    assert clopper_pearson_upper(0, 0) is None
    assert clopper_pearson_upper(5, 5) == 1


def test_korn_graubard_is_wider_when_the_same_events_cluster():
    spread = korn_graubard_upper([1] * 10 + [0] * 90, [20] * 100)
    clustered = korn_graubard_upper([10] + [0] * 99, [20] * 100)
    assert spread == pytest.approx(clopper_pearson_upper(10, 2000))
    assert clustered > 2.5 * spread


def test_korn_graubard_needs_two_clusters():
    assert korn_graubard_upper([1, 0], [50, 0]) is None


def test_korn_graubard_covers_the_true_rate_of_clustered_events():
    generator, covered = random.Random(1), 0
    for _ in range(400):
        events = [generator.choice((1, 1, 2, 4)) if generator.random() < 0.1 else 0 for _ in range(300)]
        covered += korn_graubard_upper(events, [20] * 300) >= 0.01
    assert covered / 400 >= 0.92


def rate(sums):
    return sums[0] / sums[1]


def test_the_bootstrap_matches_the_normal_interval_and_ignores_order():
    rows = [(1, 1)] * 300 + [(0, 1)] * 700
    assert bootstrap_interval(rows, rate) == pytest.approx((0.2716, 0.3284), abs=0.004)
    assert bootstrap_interval(rows, rate) == bootstrap_interval(rows[::-1], rate)


def test_the_bootstrap_needs_two_rows():
    assert bootstrap_interval([(1, 2)], rate) is None
