import pytest

from apps.base.templatetags.figures import counted, duration, percent, ratio


@pytest.mark.parametrize(
    ("share", "shown"),
    [(None, "not computable"), (0, "0.0%"), (0.0002, "<0.1%"), (0.0256, "2.6%"), (0.9999, ">99.9%"), (1, "100.0%")],
)
def test_rounding_hides_no_risk(share, shown):
    assert percent(share) == shown


def test_only_a_perfect_score_reads_as_one():
    assert [ratio(value) for value in (None, 0.99996, 1.0)] == ["not computable", "0.999", "1.000"]


def test_counts_and_times_read_as_english():
    assert [counted(1, "note"), counted(1200, "corpus,corpora"), duration(125)] == [
        "1 note",
        "1,200 corpora",
        "2 min 5 s",
    ]
