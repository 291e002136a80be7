import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.base.core.errors import ClinSynthError
from apps.budget.core.costs import DEFAULT_DELTA, Cost, as_left, as_spent, share_of_delta


def test_sums_are_those_of_the_numbers_as_typed():
    assert (Cost(0.1, 1e-7) + Cost(0.2, 2e-7)).fits(Cost(0.3, 3e-7))
    assert sum([Cost(0.1, 1e-7)] * 10, Cost()) == Cost(1, 1e-6)
    assert not Cost(0.3000001, 1e-7).fits(Cost(0.3, 1e-6))
    assert not Cost(0.1, 1.000001e-6).fits(Cost(0.3, 1e-6))
    assert Cost(1, 1e-6) - Cost(2, 1e-7) == Cost(0, 9e-7)


@pytest.mark.parametrize(
    "cost", [Cost(0, 1e-6), Cost(-1, 1e-6), Cost(math.nan, 1e-6), Cost(math.inf, 1e-6), Cost(1, 0), Cost(1, math.nan)]
)
def test_what_is_no_guarantee_is_refused(cost):
    with pytest.raises(ClinSynthError, match="must be"):
        cost.checked()


@given(st.lists(st.integers(1, 500), min_size=1, max_size=12))
def test_runs_that_take_their_share_of_delta_fit_for_as_long_as_their_epsilon_does(hundredths):
    total, used = Cost(sum(hundredths) / 100, DEFAULT_DELTA), Cost()
    for epsilon in (one / 100 for one in hundredths):
        used += Cost(epsilon, share_of_delta(epsilon, total - used)).checked()
        assert used.fits(total)
    assert used.delta == pytest.approx(DEFAULT_DELTA, rel=1e-3)


@given(st.floats(1e-12, 1000))
def test_rounding_never_flatters(value):
    assert float(as_left(value)) <= value * (1 + 1e-11)
    assert value * (1 - 1e-11) <= float(as_spent(value)) <= value * 1.0011
