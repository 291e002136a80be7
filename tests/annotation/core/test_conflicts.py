from hypothesis import given
from hypothesis import strategies as st

from apps.annotation.core.conflicts import attributed, conflicts, first_draft, redraft
from apps.annotation.core.marks import Mark
from apps.corpora.core.notes import Span

WHOLE, ANA, RUIZ = Span(0, 8, "PATIENT"), Span(0, 3, "PATIENT"), Span(4, 8, "PATIENT")
LEE, LEEDS = Span(13, 16, "DOCTOR"), Span(20, 25, "CITY")
VERSIONS = {"a": {WHOLE, LEE, LEEDS}, "b": {ANA, RUIZ, LEE}}


def test_adjudication_groups_overlapping_disputes_into_one_conflict():
    assert [(one.start, one.end, one.versions) for one in conflicts(VERSIONS)] == [
        (0, 8, {"a": [WHOLE], "b": [ANA, RUIZ]}),
        (20, 25, {"a": [LEEDS], "b": []}),
    ]
    assert [mark.span for mark in first_draft(VERSIONS) if not mark.unconfirmed] == [LEE]


def test_stale_adjudication_keeps_the_decisions_that_the_change_did_not_touch():
    settled = [Mark.of(WHOLE), Mark.of(LEE)]  # Leeds was rejected.
    relabelled = Span(13, 16, "NAME")
    draft = redraft(settled, VERSIONS, {**VERSIONS, "b": {ANA, RUIZ, relabelled}})
    assert draft == [Mark.of(WHOLE), Mark.of(LEE, unconfirmed=True), Mark.of(relabelled, unconfirmed=True)]


def test_stale_adjudication_offers_the_adjudicators_own_span_again():
    own = Span(20, 23, "CITY")
    draft = redraft([Mark.of(own, by="j")], {"a": set(), "b": set()}, {"a": {LEEDS}, "b": set()})
    assert draft == [Mark.of(own, unconfirmed=True), Mark.of(LEEDS, unconfirmed=True)]


def test_each_gold_span_knows_who_made_and_who_settled_it():
    gold = attributed([Mark.of(WHOLE, by="j"), Mark.of(LEE), Mark(30, 33, "DATE", by="k")], VERSIONS, "j")
    assert [(span["made_by"], span["settled_by"], span["settled_how"]) for span in gold] == [
        (["a"], "j", "adjudication"),
        (["a", "b"], "j", "agreement"),
        (["k"], "k", "adjudication"),
    ]


spans = st.sets(st.builds(lambda at, size: Span(at, at + size, "X"), st.integers(0, 30), st.integers(1, 5)), max_size=6)


@given(spans, spans, spans)
def test_an_untouched_draft_brought_up_to_date_is_the_new_first_draft(one, other, changed):
    before, now = {"a": one, "b": other}, {"a": one, "b": changed}
    assert redraft(first_draft(before), before, now) == first_draft(now)
