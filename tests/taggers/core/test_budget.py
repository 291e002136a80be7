import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.corpora.core.coverage import covered
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.scoring import score
from apps.taggers.core.budget import BudgetError, CurvePoint, LeakCurve
from apps.taggers.core.findings import Findings, widen
from apps.taggers.core.pipeline import budget_point, tag_patient
from tests.taggers.core.samples import invented_notes

CURVE = LeakCurve(
    (
        CurvePoint(1.0, 30, 0.030, 0.042, 0.000, 20),
        CurvePoint(0.1, 15, 0.015, 0.024, 0.002, 12),
        CurvePoint(0.01, 5, 0.005, 0.0111, 0.010, 5),
    ),
    gold_spans=1000,
    patients=50,
    folds=4,
)


def test_the_threshold_is_chosen_by_the_upper_bound_and_not_the_estimate():
    assert [CURVE.point_for(budget).threshold for budget in (0.05, 0.03, 0.02)] == [1.0, 0.1, 0.01]
    assert CURVE.point_for(CURVE.lowest_budget).threshold == 0.01


def test_scarce_gold_is_told_apart_from_a_tagger_that_leaks_too_much():
    with pytest.raises(BudgetError, match=r"too scarce.*1,000 spans, and about 1,500 would do"):
        CURVE.point_for(0.01)
    with pytest.raises(BudgetError, match=r"no threshold reaches a leak budget of 0\.1%"):
        CURVE.point_for(0.001)


def test_the_rules_refuse_a_budget(rules):
    with pytest.raises(BudgetError, match="rule tagger cannot keep"):
        tag_patient(rules, [Note("n", "Seen.")], max_leak_rate=0.01)


def test_a_doubt_extends_a_span_but_never_fuses_two():
    findings = Findings((Span(0, 3, "A", 0.9), Span(8, 11, "A", 0.9)), (Span(4, 7, "A", 0.2),))
    assert widen("Ana Eva Lee", findings, 0.3) == list(findings.spans)
    assert widen("Ana Eva Lee", findings, 0.2) == [Span(0, 7, "A"), Span(8, 11, "A")]


@given(st.lists(st.tuples(st.sampled_from("AB"), st.floats(0, 1), st.booleans()), max_size=8), st.floats(0, 1))
def test_a_lower_threshold_never_uncovers_a_letter(tokens, threshold):
    text = "ab " * len(tokens)
    spans = [(Span(3 * at, 3 * at + 2, label, chance), sure) for at, (label, chance, sure) in enumerate(tokens)]
    findings = Findings(tuple(s for s, sure in spans if sure), tuple(s for s, sure in spans if not sure))
    high, low = (covered(text, widen(text, findings, own)) for own in (threshold, threshold / 2))
    assert all(low[at] >= high[at] for at in range(len(text)) if text[at] != " ")


def test_the_curve_trades_leaks_for_over_scrubbing(crf):
    points = crf.curve.points
    assert (crf.curve.patients, crf.curve.folds) == (40, 3)
    assert [point.leaks for point in points] == sorted((point.leaks for point in points), reverse=True)
    assert points[0].leaks > points[-1].leaks
    assert points[0].over_scrub_rate < points[-1].over_scrub_rate
    assert all(point.upper_bound > point.leak_rate for point in points)


def test_a_budget_is_kept_on_new_notes_that_would_break_it_otherwise(crf):
    notes, budget = invented_notes(300, seed=1), crf.curve.lowest_budget

    def leak_rate(max_leak_rate):
        return score((n, tag_patient(crf, [n], max_leak_rate=max_leak_rate)[0].spans) for n in notes).leak_rate

    assert budget_point(crf, budget).threshold < 1
    assert leak_rate(budget) <= budget < leak_rate(None)
