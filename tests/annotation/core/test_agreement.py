from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.annotation.core.agreement import Annotated, Confusion, agreement, word_labels
from apps.annotation.core.coefficients import cohen_kappa, krippendorff_alpha
from apps.corpora.core.notes import Span

TEXT = "Ana Ruiz saw Lee in Leeds"
ANA, LEE = Span(0, 3, "PATIENT"), Span(13, 16, "DOCTOR")


def ratings(*raters):
    """From a string of values for each rater, with a full stop where they gave none."""
    return Counter(tuple(value for value in unit if value != ".") for unit in zip(*raters, strict=True))


def test_kappa_matches_the_worked_example_in_cohen_1960():
    table = [[88, 14, 18], [10, 40, 10], [2, 6, 12]]
    counts = {(str(row), str(column)): table[row][column] for row in range(3) for column in range(3)}
    assert cohen_kappa(counts) == pytest.approx(0.492, abs=5e-4)


@pytest.mark.parametrize(
    ("raters", "published"),
    [
        (("0100000010", "1110010000"), 0.095),
        (("aabbdcccedda", "babbbccceddd"), 0.692),
        (("123321412...", "1233224125.3", ".3332342251.", "12332441251."), 0.743),
    ],
)
def test_alpha_matches_the_worked_examples_in_krippendorff_2011(raters, published):
    assert krippendorff_alpha(ratings(*raters)) == pytest.approx(published, abs=5e-4)


def test_agreement_beyond_chance_is_not_computable_when_nobody_tagged_anything():
    found = agreement([Annotated(TEXT, 1, {"a": [], "b": []})])
    assert (found.overall.notes, found.overall.f1, found.kappa, found.overall.alpha) == (1, None, None, None)


def test_agreement_counts_a_miss():
    found = agreement([Annotated(TEXT, 1, {"a": [ANA, LEE], "b": [ANA]})])
    assert found.overall.f1 == found.pairs["a", "b"].f1 == pytest.approx(2 / 3)
    assert {label: matches.f1 for label, matches in found.labels.items()} == {"DOCTOR": 0, "PATIENT": 1}
    # Five of six words agree, and 21 of 36 pairs would by chance.
    assert found.kappa == pytest.approx((5 / 6 - 21 / 36) / (1 - 21 / 36))


def test_agreement_says_what_was_confused_with_what():
    first = [Span(0, 8, "PATIENT"), LEE, Span(20, 25, "CITY")]
    second = [ANA, Span(4, 8, "PATIENT"), Span(13, 16, "NAME")]
    found = agreement([Annotated(TEXT, 1, {"a": first, "b": second})])
    assert set(found.confusions) == {
        Confusion("PATIENT", "PATIENT", 2),
        Confusion("DOCTOR", "NAME", 1),
        Confusion("CITY", None, 1),
    }
    assert (found.overall.f1, found.overall.span_f1) == (0, pytest.approx(1 / 3))


def test_agreement_keeps_pairs_apart():
    notes = [Annotated(TEXT, 1, {"a": [ANA], "b": [ANA]}), Annotated(TEXT, 2, {"a": [ANA], "c": [LEE]})]
    assert {pair: tally.f1 for pair, tally in agreement(notes).pairs.items()} == {("a", "b"): 1, ("a", "c"): 0}


def test_a_word_takes_the_label_of_the_shortest_span_that_touches_it():
    assert word_labels(TEXT, [Span(0, 16, "LONG"), Span(5, 7, "PART")]) == ["LONG", "PART", "LONG", "LONG", "", ""]


spans = st.sets(
    st.builds(lambda a, n, label: Span(a, a + n, label), st.integers(0, 19), st.integers(1, 6), st.sampled_from("XY")),
    max_size=5,
)


@given(spans, spans)
def test_agreement_does_not_depend_on_who_comes_first(one, other):
    found, swapped = (agreement([Annotated(TEXT, 1, {"a": a, "b": b})]) for a, b in ((one, other), (other, one)))
    assert (found.overall.f1, found.kappa, found.overall.alpha) == (
        swapped.overall.f1,
        swapped.kappa,
        swapped.overall.alpha,
    )
    assert bool(found.confusions) == (one != other)
