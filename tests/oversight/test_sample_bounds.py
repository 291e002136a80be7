"""The arithmetic of an audit sample."""

import random
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import gamma

from apps.oversight.core.audit_bounds import Frame, Sampled, confidence_at, figures_of
from apps.oversight.core.audit_design import Designer, Goal, best_of, draw
from apps.stats.intervals import clopper_pearson_upper, fay_feuer_upper, weighted_clopper_pearson_upper

MANY = Frame({1: 100_000})


def patient(*leaks, notes=None, identifiers=20):
    return Sampled(notes or len(leaks), [{"date": [identifiers, leaked]} for leaked in leaks])


@pytest.mark.parametrize(("leaking", "percent"), [(0, 0.99), (3, 2.56)])
def test_the_bound_on_300_patients_is_the_published_one(leaking, percent):
    figures = figures_of([patient(1)] * leaking + [patient(0)] * (300 - leaking), MANY, cap=5)
    assert round(100 * figures.patients.upper, 2) == percent
    assert (figures.patients.found, figures.patients.value) == (leaking, leaking / 300)


@pytest.mark.parametrize(("worst", "added"), [(3, 20), (45, 45)])
def test_the_added_patient_leaks_the_mean_identifiers_or_the_most_seen(worst, added):
    sample = [patient(1, identifiers=10), patient(worst, identifiers=50), *[patient(0, identifiers=10)] * 2]
    sample += [patient(0)] * 296
    mean, variance = 1 + worst + added, 1 + worst**2 + added**2
    expected = gamma.ppf(0.95, mean**2 / variance, scale=variance / mean) / 6000
    assert figures_of(sample, MANY, cap=5).leaks.upper == pytest.approx(expected)


def test_fay_and_feuers_bound_on_single_events_is_the_exact_poisson_one():
    assert [round(fay_feuer_upper([1] * events, 1), 3) for events in (0, 3)] == [2.996, 7.754]


def test_a_rare_kind_is_bounded_by_the_patients_who_have_it():
    sample = [Sampled(1, [{"date": [20, 0], "email": [1, 0]}])] * 10 + [patient(0)] * 290
    by_kind = figures_of(sample, MANY, cap=5).by_kind
    assert (round(by_kind["email"].upper, 3), round(by_kind["date"].upper, 3)) == (0.3, 0.01)


def test_the_added_patient_is_a_long_record_where_whole_patients_leak():
    sample = [patient(10, identifiers=10), *[patient(0, identifiers=10)] * 289, *[patient(0, identifiers=410)] * 10]
    assert figures_of(sample, MANY, cap=1).leaks.upper == pytest.approx(fay_feuer_upper([10], 1_710_000 / 7000) / 7000)


def test_a_kind_allows_for_a_bunch_as_large_as_any_seen():
    sample = [Sampled(1, [{"date": [dates, 0], "city": [20, 0]}]) for dates in [13] + [2] * 299]
    assert figures_of(sample, MANY, cap=1).by_kind["date"].upper == pytest.approx(fay_feuer_upper([], 13) / 611)


def test_reading_a_fifth_of_each_patient_makes_the_bound_five_times_as_wide():
    figures = figures_of([patient(0, 0, notes=10)] * 300, Frame({10: 100_000}), cap=2)
    assert figures.patients.upper == pytest.approx(5 * clopper_pearson_upper(0, 300))


def test_one_huge_patient_costs_the_bound_only_their_share():
    figures = figures_of([patient(0)] * 300, Frame({1: 9_999, 5_000: 1}), cap=2)
    assert figures.patients.upper == pytest.approx(clopper_pearson_upper(0, 300) + 1 / 10_000, rel=1e-3)


def test_a_leaking_patient_scores_at_least_one_on_average_however_their_leaks_lie():
    for notes in range(1, 9):
        for cap, leaking in ((cap, leaking) for cap in range(1, notes + 1) for leaking in range(1, notes + 1)):
            choices = list(combinations([1] * leaking + [0] * (notes - leaking), cap))
            assert sum(patient(*read, notes=notes).score for read in choices) / len(choices) >= 1 - 1e-12


@given(st.integers(0, 40), st.integers(1, 400), st.floats(1, 50))
def test_equal_weights_give_clopper_pearsons_bound(events, others, weight):
    upper = weighted_clopper_pearson_upper([weight] * events, events + others, weight)
    assert upper == pytest.approx(weight * clopper_pearson_upper(events, events + others))


def test_reading_everything_gives_counts_and_nearly_everything_nearly_so():
    sample = [patient(2), *[patient(0)] * 19]
    whole, most = (figures_of(sample, Frame({1: patients}), cap=1) for patients in (20, 21))
    assert (whole.is_census, whole.patients.upper, whole.leaks.upper) == (True, 1 / 20, 2 / 400)
    assert (most.is_census, most.patients.upper) == (False, 2 / 21)
    assert most.leaks.upper > 0.1


def test_no_identifier_gives_no_leak_rate():
    leaks = figures_of([Sampled(1, [{}])] * 30, MANY, cap=1).leaks
    assert (leaks.value, leaks.upper) == (None, None)


def test_all_looks_together_err_at_most_six_times_in_a_hundred():
    assert [confidence_at(look) for look in (1, 2)] == [0.95, 0.995]
    assert sum(1 - confidence_at(look) for look in range(1, 2000)) < 0.06


def test_the_bounds_hold_under_a_cap_where_the_unweighted_one_fails():
    """Each leaking patient has a single leaking note among up to 12, of which 2 are read."""
    generator, clean, leaking = random.Random(1), {"date": [10, 0]}, {"date": [10, 1]}
    notes = {number: [clean] * (1 + number % 12) for number in range(3000)}
    for number in generator.sample(range(3000), 300):
        notes[number][0] = leaking
    frame, rate = Frame.of(map(len, notes.values())), 300 / (10 * sum(map(len, notes.values())))
    results = [
        figures_of([Sampled(len(notes[one]), read) for one, read in draw(notes, 100, 2, generator).items()], frame, 2)
        for _ in range(200)
    ]
    assert sum(one.patients.upper >= 0.1 for one in results) >= 188
    assert sum(one.leaks.upper >= rate for one in results) >= 188
    assert sum(clopper_pearson_upper(one.patients.found, 100) >= 0.1 for one in results) < 130


def test_a_sample_is_the_smallest_that_reaches_its_goal():
    assert Designer(MANY, Goal(0.01), identifiers=20).smallest(cap=1).patients == 299
    assert Designer(MANY, Goal(0.5, leak_rate=0.02), identifiers=20).smallest(cap=1).patients == 150
    assert Designer(MANY, Goal(0.01), identifiers=20, confidence=0.995).smallest(cap=1).patients == 528
    small = Designer(Frame({1: 30, 4: 10}), Goal(0.01), identifiers=20)
    assert [(one.cap, one.reaches) for one in small.options()] == [(1, False), (2, False), (3, False), (4, True)]
    assert (best_of(small.options()).patients, best_of(small.options()).notes) == (40, 70)


def test_a_sample_sized_for_the_expected_leaks_passes_four_times_in_five():
    from scipy.stats import binom

    size = Designer(MANY, Goal(0.2, expected=0.12), identifiers=20).smallest(cap=1).patients
    most = max(found for found in range(size) if clopper_pearson_upper(found, size) <= 0.2)
    assert 0.8 <= binom.cdf(most, size, 0.12) < 0.88
