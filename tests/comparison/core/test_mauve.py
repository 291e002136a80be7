"""The reference values are from mauve-text 0.4.0, as `compute_mauve(p_features=…, q_features=…)`."""

import numpy as np
import pytest

from apps.comparison.core.mauve import area, mauve, mauve_of_texts
from tests.comparison.core.clouds import blobs, shifted
from tests.comparison.core.notes import compared, figures, make_notes, shuffled_within


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([20, 10], [5, 15], 0.7227867945845363),
        ([10, 10, 10], [20, 5, 5], 0.8608592186099749),
        ([15, 15, 0], [0, 15, 15], 0.09257236294829274),
    ],
)
def test_it_equals_mauve_text_where_the_clusters_are_plain(first, second, expected):
    assert mauve(*blobs(first, second)).value == pytest.approx(expected, abs=1e-9)


# The mean over its seeds 0 to 19, whose standard deviation reaches 0.045.
@pytest.mark.parametrize(("shift", "expected"), [(0, 0.960), (0.5, 0.895), (1, 0.660), (2, 0.194), (4, 0.023)])
def test_it_agrees_with_mauve_text_on_clouds_that_overlap(shift, expected):
    found = mauve(*shifted(shift))
    assert found.value == pytest.approx(expected, abs=0.04)
    assert found.interval[0] < expected < found.interval[1]


def test_the_area_is_one_for_equal_histograms_and_the_same_either_way():
    first, second = np.array([5.0, 0, 3]), np.array([1.0, 4, 2])
    assert area(first, 2 * first) == pytest.approx(1)
    assert area(first, second) == pytest.approx(area(second, first))


def test_the_quick_embedding_sees_topics_and_word_order():
    real = figures("mauve", compared())["mauve"]
    assert min(real.value, real.ceiling) > 0.8
    assert "too well" in real.sentence
    assert figures("mauve", compared(make_notes("synthetic", wards=["Eye"]), holdout=[]))["mauve"].value < 0.4
    assert figures("mauve", compared(shuffled_within(make_notes("synthetic")), holdout=[]))["mauve"].value < 0.4


def test_two_repeated_texts_have_nothing_in_common():
    assert mauve_of_texts(["one"] * 30, ["two"] * 30).value < 0.01
