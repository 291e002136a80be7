from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from apps.readers.core.keys import Instance
from apps.readers.core.marks import Mark
from apps.readers.core.scoring import Key
from apps.readers.core.significance import Table, chi_square, corrected_level, shuffled_p
from apps.readers.core.summaries import effective_leak_rate, pool_sizes, pools, summarise, worst_case


def key_of(instances, leaks, mentions=1):
    """One note, whose first instances are the leaks."""
    own = [Instance(10 * at, 10 * at + 5, "date", at < leaks, entity=at // mentions) for at in range(instances)]
    return Key({1: own}, ["date"])


def score_of(instances, leaks, right, wrong, mentions=1):
    marked = [*range(right), *range(leaks, leaks + wrong)]
    return key_of(instances, leaks, mentions).score((1, at) for at in marked)["date"]


def test_the_worked_example_has_its_recall_precision_chance_and_chi_square():
    score = score_of(103, 20, right=8, wrong=5)
    assert [round(one, 3) for one in (score.recall, score.precision, score.chance)] == [0.4, 0.615, 0.194]
    statistic, p = score.published_test
    assert (round(statistic, 2), f"{p:.1e}") == (16.87, "4.0e-05")
    assert score.f1 == pytest.approx(16 / 33)
    assert score.is_significant(corrected_level(40))


def test_chance_is_leaks_over_instances_and_the_level_is_corrected_for_all_results():
    assert round(score_of(834, 87, 0, 0).chance, 3) == 0.104
    assert corrected_level(40) == pytest.approx(0.00125)


def test_chi_square_is_shown_only_where_recall_exceeds_chance():
    few = score_of(100, 20, right=4, wrong=0)
    assert (few.recall, few.chance, few.published_test) == (0.2, 0.2, None)
    assert few.p < 0.002  # The verdict does not wait for it.
    assert score_of(100, 20, right=5, wrong=0).published_test is not None


def test_a_reader_far_below_chance_is_never_significant_though_chi_square_is_large():
    score = score_of(100, 20, right=6, wrong=78)
    assert score.published_test[1] < 1e-6
    assert score.p > 0.99


def test_one_lucky_name_with_ten_mentions_passes_chi_square_but_not_the_permutation_test():
    score = score_of(100, 10, right=10, wrong=0, mentions=10)
    assert score.published_test[1] < 1e-20
    assert score.p == pytest.approx(0.1)


@given(st.lists(st.integers(1, 40), min_size=4, max_size=4))
def test_chi_square_is_scipys_without_the_continuity_correction(cells):
    a, b, c, d = cells
    theirs = chi2_contingency([[a, b], [c, d]], correction=False)
    assert chi_square(Table(a + b + c + d, a + b, a + c, a)) == pytest.approx((theirs.statistic, theirs.pvalue))


@given(st.lists(st.integers(0, 3), min_size=4, max_size=4))
def test_the_permutation_test_counts_every_way_to_place_the_marks(cells):
    a, b, c, _ = cells
    ways = [sum(at < a + b for at in way) >= a for way in combinations(range(sum(cells)), a + c)]
    assert shuffled_p(Table(sum(cells), a + b, a + c, a)) == pytest.approx(sum(ways) / len(ways))


def test_no_marks_has_no_precision_and_no_leaks_has_no_score_at_all():
    idle, clean = score_of(50, 5, 0, 0), score_of(50, 0, 0, 3)
    assert (idle.recall, idle.precision, idle.f1, idle.p) == (0, None, None, None)
    assert (clean.marks, clean.recall, clean.precision, clean.f1, clean.chance, clean.p) == (3, *[None] * 5)
    assert chi_square(Table(5, 5, 2, 2)) is None


def test_a_mark_belongs_once_to_the_instance_that_it_overlaps_most_whatever_its_label():
    own = [Instance(0, 8, "date", True), Instance(10, 20, "age", entity=1), Instance(30, 35, "phone", True, entity=2)]
    key = Key({1: own}, ["date", "age"])
    placed = key.place(
        {1: [Mark(0, 2, "age"), Mark(3, 8, "date"), Mark(6, 20, "date"), Mark(8, 10, "age"), Mark(30, 35, "date")]}
    )
    assert (list(placed.on), placed.strays) == ([(1, 0), (1, 1)], {"age": 1, "date": 1})
    scores = key.score(placed.on)
    assert [(one.marks, one.found) for one in scores.values()] == [(1, 1), (1, 0)]


def test_marking_a_whole_note_finds_one_instance_and_gains_nothing_from_its_leaks():
    own = [Instance(0, 5, "date"), Instance(10, 15, "date", True, entity=1)]
    assert list(Key({1: own}, ["date"]).place({1: [Mark(0, 15, "date")]}).on) == [(1, 0)]


def test_summaries_give_mean_median_and_range_and_count_what_they_leave_out():
    summary = summarise([score_of(50, 10, 1, 3), score_of(50, 10, 8, 0), score_of(50, 10, 0, 0), score_of(50, 0, 0, 2)])
    assert (summary.results, summary.without_marks, summary.without_leaks) == (3, 1, 1)
    recall = summary.recall
    assert (recall.mean, recall.median, recall.minimum, recall.maximum) == pytest.approx((0.3, 0.1, 0, 0.8))
    assert summary.precision.mean == pytest.approx(0.625)
    assert summarise([]).recall.mean is None


def test_a_pool_is_the_union_of_its_readers_marks_and_every_pool_is_scored():
    marked = {"a": {(1, 0), (1, 1), (1, 9)}, "b": {(1, 1), (1, 2), (1, 9)}, "c": set()}
    found = {"".join(who): scores["date"] for who, scores in pools(key_of(20, 4), marked)}
    assert list(found) == ["a", "b", "c", "ab", "ac", "bc", "abc"]
    assert (found["ab"].recall, found["ab"].precision) == (0.75, 0.75)
    assert found["ac"] == found["a"]
    assert pool_sizes(12) == list(range(1, 13))
    assert pool_sizes(20) == [1, 2, 18, 19, 20]


def test_the_worst_case_is_the_best_recall_at_a_precision_of_at_least_half():
    scores = {"wide": score_of(99, 10, 9, 10), "half": score_of(99, 10, 5, 5), "shy": score_of(99, 10, 1, 0)}
    assert worst_case(scores.items())[0] == "half"
    assert worst_case([("wide", scores["wide"]), ("idle", score_of(99, 10, 0, 0))]) is None


def test_the_effective_leak_rate_of_no_identifiers_is_not_computable():
    assert (effective_leak_rate(3, 200), effective_leak_rate(0, 0)) == (0.015, None)
