import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.annotation.core.effort import estimate
from apps.annotation.core.sampling import Candidate, allocate, by_patient, least_sure, share_of, stratified

corpora = st.lists(st.tuples(st.integers(0, 8), st.sampled_from("abc")), max_size=40).map(
    lambda rows: [Candidate(note, *row) for note, row in enumerate(rows)]
)


@pytest.mark.parametrize("sample", [by_patient, stratified])
@given(corpora, st.integers(1, 30), st.integers(1, 4))
def test_a_sample_keeps_the_cap_and_is_as_large_as_the_cap_allows(sample, candidates, size, cap):
    chosen = sample(candidates, size, cap, random.Random(0))
    possible = sum(min(count, cap) for count in Counter(one.patient for one in candidates).values())
    assert len(set(chosen)) == len(chosen) == min(size, possible)
    assert max(Counter(one.patient for one in chosen).values(), default=0) <= cap


def test_a_patient_with_many_notes_is_no_likelier_to_be_drawn():
    candidates = [Candidate(note, 0) for note in range(97)] + [Candidate(100 + n, n) for n in (1, 2, 3)]
    draw = random.Random(0)
    drawn = Counter(by_patient(candidates, 1, 1, draw)[0].patient for _ in range(1000))
    assert all(200 < drawn[patient] < 300 for patient in range(4))


def test_patients_of_earlier_batches_come_last():
    candidates = [Candidate(note, note) for note in range(10)]
    assert {one.patient for one in by_patient(candidates, 3, 1, random.Random(0), met=range(7))} == {7, 8, 9}


def test_strata_get_their_share_and_a_rare_one_is_not_left_out():
    candidates = [Candidate(n, n, "common" if n < 700 else "less" if n < 995 else "rare") for n in range(1000)]
    chosen = stratified(candidates, 20, 1, random.Random(0))
    assert Counter(one.stratum for one in chosen) == {"common": 14, "less": 5, "rare": 1}


@given(st.dictionaries(st.text(max_size=2), st.integers(1, 50), min_size=1), st.integers(1, 200))
def test_quotas_add_up_and_fit_their_strata(sizes, total):
    quotas = allocate(sizes, total)
    assert sum(quotas.values()) == min(total, sum(sizes.values()))
    assert all(0 <= quotas[name] <= sizes[name] for name in sizes)


def test_the_least_sure_notes_are_taken_within_the_cap():
    doubts = {Candidate(1, 1): 9.0, Candidate(2, 1): 8.0, Candidate(3, 2): 0.1, Candidate(4, 3): 2.0}
    assert [one.note for one in least_sure(doubts, 2, 1)] == [1, 4]


@pytest.mark.parametrize(
    ("count", "share", "expected"), [(20, 0.2, 4), (4, 0.01, 1), (4, 0.99, 3), (4, 0, 0), (4, 1, 4), (1, 0.2, 0)]
)
def test_a_share_never_rounds_a_side_away(count, share, expected):
    assert share_of(count, share) == expected


def test_hours_are_assumed_until_five_notes_are_timed():
    assumed, measured = (estimate(30, 30, 60_000, [(2000, 60.0)] * notes) for notes in (4, 5))
    assert (assumed.hours, assumed.timed_notes) == (1, 0)
    assert (measured.hours, measured.timed_notes) == (0.5, 5)
