from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.base.core.errors import ClinSynthError
from apps.readers.core import advice, drawing
from apps.readers.core.keys import Tally
from apps.readers.core.summaries import PUBLISHED
from apps.stats.intervals import clopper_pearson_upper


def test_the_median_candidate_is_nearest_kind_by_kind_and_not_by_its_total():
    counts = [
        {"name": 10, "date": 0},
        {"name": 0, "date": 10},
        {"name": 5, "date": 6},
        {"name": 4, "date": 4},
        {"name": 90, "date": 5},
    ]
    assert drawing.median_counts(counts) == {"name": 5, "date": 5}
    assert drawing.nearest_to_median(counts) == 2


def test_a_tie_for_the_median_goes_to_the_candidate_with_more_leaks():
    assert drawing.nearest_to_median([{"name": 2}, {"name": 6}]) == 1


@given(
    st.lists(st.tuples(st.integers(0, 25), st.none() | st.integers(1, 90)), min_size=12, max_size=60), st.integers(1, 6)
)
def test_a_draw_keeps_each_patient_and_each_text_on_one_side(items, notes):
    drawn = drawing.draw(drawing.groups_of(items), notes, 5, "seed")
    assert len(drawn.released) == notes
    assert len(drawn.training) <= 5
    assert max(Counter(drawn.released + drawn.training).values()) == 1
    for part in (0, 1):
        sides = [{items[at][part] for at in side} - {None} for side in (drawn.released, drawn.training)]
        assert not sides[0] & sides[1]


def test_candidates_differ_and_a_seed_fixes_their_notes_whatever_the_training_size():
    groups = [[at] for at in range(60)]
    full, weak = (drawing.draws(groups, count=5, notes=10, training=size, seed=7) for size in (50, 6))
    assert len({tuple(one.released) for one in full}) == 5
    assert [(one.released, one.training[:6]) for one in full] == [(one.released, one.training) for one in weak]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (
            [[at] for at in range(250)],
            "There are 250 gold notes: too few .* such as 100 to release and 150 to train on",
        ),
        ([list(range(700))], "at least two patients"),
        ([], "at least two patients"),
        ([list(range(99)), list(range(99, 700))], "leaves no other patient to train on"),
    ],
)
def test_too_small_a_corpus_is_refused_with_what_would_fit(groups, message):
    with pytest.raises(ClinSynthError, match=message):
        drawing.draws(groups, count=20, notes=100, training=500, seed=0)


def test_practice_takes_the_fewest_notes_from_a_release_that_has_all_the_gold():
    assert drawing.set_aside([[0, 1], [2]], 3) == [2]
    assert drawing.set_aside([[at] for at in range(40)], 3) == [0, 1, 2]
    with pytest.raises(ClinSynthError, match="at least two patients"):
        drawing.set_aside([[0, 1]], 3)


def test_enough_leaks_are_the_fewest_that_can_rule_out_the_published_recall():
    fewer, enough = (clopper_pearson_upper(0, leaks) for leaks in (advice.ENOUGH_LEAKS - 1, advice.ENOUGH_LEAKS))
    assert enough < PUBLISHED["all"][0] < fewer
    assert advice.is_enough(Tally(100, 100, 10, 10))
    assert not advice.is_enough(Tally(100, 100, 30, 9))
    assert not advice.is_enough(Tally(100, 100, 51, 51))


def test_the_advice_weakens_the_tagger_no_more_than_it_must():
    def tallies(*leaks):
        return {str(at): Tally(100, 100, count, count) for at, count in enumerate(leaks)}

    trials = [
        advice.Trial(*one)
        for one in [(250, tallies(12, 3)), (125, tallies(20, 10)), (62, tallies(30, 15)), (31, tallies(70, 30))]
    ]
    assert advice.recommended(tallies(4, 1), trials).training == 125
    assert advice.recommended(tallies(10, 1), trials[:1]) is None
    assert advice.smaller_sizes(500) == [250, 125, 62, 31, 15, 7]
