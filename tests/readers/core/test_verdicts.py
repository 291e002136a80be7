from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest, ttest_1samp

from apps.readers.core.crossed import crossed_mean, crossed_share
from apps.readers.core.verdicts import Answer, Rating, calibration, score, summarise
from apps.readers.judging.sentences import on_accuracy, on_rating
from benchmarks.judging import coverage


def sheet(*pairs):
    """Each pair as what its real and its synthetic note were called, such as "rs"."""
    return {at: tuple(Answer(call == "r", 1, 3, 3) for call in pair) for at, pair in enumerate(pairs)}


def test_a_judges_score_is_exact():
    found = score(sheet(*["rs"] * 9, "sr", *["rr"] * 5))
    assert (found.right, found.notes, found.called_real) == (23, 30, 20 / 30)
    assert found.p == pytest.approx(22 / 1024)
    assert (found.accuracy.low, found.accuracy.high) == pytest.approx(tuple(binomtest(23, 30).proportion_ci()))
    assert score(sheet(*["sr"] * 6)).p == score(sheet(*["rs"] * 6)).p == pytest.approx(2 / 64)
    assert score(sheet(*["rr"] * 50)).p == 1
    assert score({}) is None


def test_a_judge_who_spots_the_pairs_but_cannot_tell_is_no_likelier_to_pass():
    """Their verdicts within a pair are opposite, which doubles the variance that a binomial test assumes."""
    scores = [score(sheet(*calls)) for calls in product(("rs", "sr"), repeat=8)]
    assert np.mean([one.p < 0.05 for one in scores]) < 0.05
    assert np.mean([one.accuracy.side_of(0.5) != 0 for one in scores]) > 0.05


def test_a_summary_by_hand():
    found = summarise([sheet("rs", "rs", "rr"), sheet("rs", "sr", "rr", "rs")], [0, 1, 2, 3])
    assert (found.judges, found.pairs) == (2, 3)
    shares = [one.value for one in (found.accuracy, found.real_called_real, found.synthetic_called_real)]
    assert shares == pytest.approx([8 / 12, 5 / 6, 3 / 6])
    # Of 12 verdicts 8 are "real", and the judges differ on 2 of 6 notes.
    assert (found.agreement, found.alpha.value) == pytest.approx((4 / 6, 1 - 11 * 4 / (2 * 8 * 4)))
    assert summarise([sheet("rr", "rr")] * 2, [0, 1]).alpha is None
    assert summarise([sheet("rs", "rr")], [0, 1]).agreement is None
    assert summarise([], [0]) is None
    assert calibration([sheet("rs", "rr")]) == [(1, 4, 0.75)]


def test_sentences_never_take_a_lack_of_evidence_for_good_news():
    sharp, blind = sheet(*["rs"] * 20), sheet(*["rr"] * 20)
    mixed = summarise([sharp, blind], range(20))
    assert mixed.accuracy.side_of(0.5) == 0
    assert on_accuracy(mixed).endswith("1 of these can tell them apart.")
    assert "nor that they cannot" in on_accuracy(summarise([blind], range(20)))
    assert on_rating(Rating("readability", 5, 2, crossed_mean(np.full((2, 4), 3.0)))).endswith("in every pair.")


def test_one_judges_interval_is_students():
    gaps = np.array([[2.0, 1, 0, 3, 1, 2]])
    found = crossed_mean(gaps)
    assert (found.low, found.high) == pytest.approx(tuple(ttest_1samp(gaps[0], 0).confidence_interval()))


def test_more_judges_do_not_make_up_for_few_notes_nor_more_notes_for_few_judges():
    pattern = np.array([1.0, 1, 1, 1, 0, 0])
    assert crossed_share(np.tile(pattern, (200, 1))).side_of(0.5) == 0
    assert crossed_share(np.tile(pattern, (200, 1)).T).side_of(0.5) == 0
    assert crossed_share(np.array([np.roll(np.tile(pattern, 10), at) for at in range(12)])).side_of(0.5) == 1
    assert crossed_share(np.ones((50, 4))).low == pytest.approx(0.025**0.25)


def test_the_interval_holds_the_truth_where_a_plain_one_does_not():
    crossed, plain = coverage(5, 20, 0.6, (0.5, 1), 400, np.random.default_rng(0))
    assert 0.93 < crossed < 0.99
    assert plain < 0.75
