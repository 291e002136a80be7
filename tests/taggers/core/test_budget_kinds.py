"""A budget that covers only the kinds that a release replaces."""

import json
from dataclasses import dataclass

import pytest

from apps.base.core.progress import unwatched
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import DEFAULT_SCHEME, Scheme
from apps.taggers.core.budget import BudgetError, LeakCurve
from apps.taggers.core.findings import Findings
from apps.taggers.core.measuring import curve_of, errors_of
from apps.taggers.core.pipeline import budget_point, tag_patient
from tests.taggers.core.samples import marked

NOTES = [marked("[3/4|DATE] [45|AGE] [777|MRN]", str(number)) for number in range(200)]


@dataclass
class Fixed:
    """Is sure of the date, has a doubt about the age, and takes the record number for an age."""

    engine = "crf"
    scheme = DEFAULT_SCHEME
    curve: LeakCurve | None = None

    def find(self, text):
        return Findings((Span(0, 3, "DATE", 1.0), Span(7, 10, "AGE", 1.0)), (Span(4, 6, "AGE", 0.1),))


@pytest.fixture(scope="module")
def tagger():
    errors = errors_of(Fixed(), NOTES, range(len(NOTES)), unwatched)
    curve = curve_of(NOTES, [[at] for at in errors], errors, DEFAULT_SCHEME, 3)
    return Fixed(LeakCurve.from_dict(json.loads(json.dumps(curve.as_dict()))))


def test_a_missed_kind_that_is_kept_does_not_turn_the_dial(tagger):
    assert budget_point(tagger, 0.02).threshold == 0.1
    assert budget_point(tagger, 0.02, kinds={Kind.DATE}).threshold == 1
    assert Span(7, 10, "AGE") in tag_patient(tagger, NOTES[:1], max_leak_rate=0.02, budget_kinds={Kind.DATE})[0].spans
    assert Span(4, 10, "AGE") in tag_patient(tagger, NOTES[:1], max_leak_rate=0.02)[0].spans


def test_the_rate_is_among_the_kinds_that_are_covered(tagger):
    curves = tagger.curve, tagger.curve.for_kinds({Kind.AGE}), tagger.curve.for_kinds(set(Kind))
    assert [(curve.gold_spans, curve.points[0].leaks) for curve in curves] == [(600, 200), (200, 200), (600, 200)]


def test_an_identifier_that_is_taken_for_a_kept_kind_has_leaked(tagger):
    assert tagger.curve.for_kinds({Kind.IDENTIFIER, Kind.AGE}).points[-1].leaks == 0
    assert tagger.curve.for_kinds({Kind.IDENTIFIER}).points[-1].leaks == 200


def test_a_label_counts_as_the_kind_that_the_scheme_now_gives_it(tagger):
    assert tagger.curve.for_kinds({Kind.DATE}, Scheme("own", {"AGE": Kind.DATE})).gold_spans == 400


def test_kinds_that_the_gold_lacked_have_no_budget(tagger):
    with pytest.raises(BudgetError, match="never measured"):
        budget_point(tagger, 0.5, kinds={Kind.PHONE})
