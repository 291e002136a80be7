import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.corpora.core.coverage import WORD, words_under
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.score_report import report
from apps.corpora.core.scoring import leaks, score

TEXT = "Jane E. Doe saw Lee on 3/4 for gout."
JANE, LEE, DATE = Span(0, 11, "PATIENT"), Span(16, 19, "DOCTOR"), Span(23, 26, "DATE")


def gold(*spans, id="n", patient=None):
    return Note(id, TEXT, patient, spans)


def test_tagging_part_of_a_name_is_a_leak():
    assert leaks(TEXT, [JANE], [Span(5, 11, "PATIENT")]) == [JANE]


def test_any_label_covers_and_punctuation_needs_no_cover():
    assert leaks(TEXT, [JANE], [Span(0, 4, "CITY"), Span(5, 6, "ID"), Span(8, 11, "DATE")]) == []


def test_each_measure_on_a_worked_note():
    predicted = [Span(5, 11, "PATIENT"), Span(16, 19, "PATIENT"), DATE, Span(31, 35, "CITY")]
    scores = score([(gold(JANE, LEE, DATE), predicted)]).as_dict()
    assert [scores["strict"][name] for name in ("precision", "recall", "f1")] == pytest.approx([1 / 4, 1 / 3, 2 / 7])
    assert scores["span"]["f1"] == pytest.approx(4 / 7)
    assert [scores["token"][name] for name in ("correct", "predicted", "gold")] == [5, 6, 6]
    assert (scores["leaks"], scores["gold_spans"], scores["leak_rate"]) == (1, 3, 1 / 3)
    assert scores["over_scrub_rate"] == 1 / 4
    assert scores["labels"]["PATIENT"]["leak_rate"] == 1
    assert (scores["labels"]["DOCTOR"]["recall"], scores["labels"]["DOCTOR"]["leaks"]) == (0, 0)
    assert scores["labels"]["CITY"]["recall"] is scores["labels"]["CITY"]["leak_rate"] is None


def test_one_of_two_names_gives_an_f1_of_two_thirds():
    assert score([(gold(JANE, LEE), [JANE])]).strict.f1 == pytest.approx(2 / 3)


def test_a_note_with_no_prediction_is_all_missed():
    scores = score([(gold(JANE, LEE), None)])
    assert (scores.leak_rate, scores.strict.f1, scores.strict.precision) == (1, 0, None)
    assert scores.notes_without_prediction == 1


def test_a_note_that_nobody_annotated_is_no_gold():
    scores = score([(Note("n", TEXT), [JANE]), (gold(LEE), [LEE])])
    assert (scores.strict.f1, scores.over_scrub_rate, scores.notes_without_gold) == (1, 0, 1)


def test_a_span_given_twice_counts_once():
    assert score([(gold(JANE, JANE), [JANE, Span(0, 11, "PATIENT", 0.5)])]).strict.as_dict()["predicted"] == 1


def test_nothing_to_count_is_not_computable():
    scores = score([]).as_dict()
    assert scores["strict"]["f1"] is scores["leak_rate"] is scores["over_scrub_rate"] is None
    assert scores["patients_with_leak"] == {"count": 0, "share": None, "upper_bound": None}
    assert "not computable" in report(score([(gold(), [])]))


@pytest.mark.parametrize(("leaking", "bound"), [(0, 0.0099), (3, 0.0256)])
def test_the_bound_is_for_patients_and_not_for_their_notes(leaking, bound):
    pairs = [
        (gold(LEE, id=f"{patient}-{visit}", patient=str(patient)), [] if patient < leaking else [LEE])
        for visit in range(2)
        for patient in range(300)
    ]
    scores = json.loads(json.dumps(score(pairs).as_dict()))
    assert (scores["notes"], scores["patients"], scores["notes_without_patient"]) == (600, 300, 0)
    assert (scores["notes_with_leak"]["count"], scores["patients_with_leak"]["count"]) == (2 * leaking, leaking)
    assert scores["patients_with_leak"]["upper_bound"] == pytest.approx(bound, abs=5e-5)


def test_the_interval_resamples_patients():
    def width(patients):
        pairs = [(gold(LEE, id=str(n), patient=str(n % patients)), [LEE] if n % 2 else []) for n in range(200)]
        low, high = score(pairs).strict_f1_interval
        assert low < 2 / 3 < high
        return high - low

    assert width(10) > 3 * width(200)


def test_notes_with_no_patient_are_counted_and_reported():
    scores = score([(gold(LEE, id="a"), [LEE]), (gold(LEE, id="b"), [])])
    assert (scores.notes_without_patient, scores.patients_with_leak.total) == (2, 2)
    assert "no patient" in report(scores)


@given(st.data(), st.text("ab1 .e\u0301\n", min_size=1, max_size=30))
def test_words_under_spans_agree_with_the_obvious_count(data, text):
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = [Span(*pair, "X") for pair in data.draw(st.lists(edges, max_size=5))]
    touched = {w.start() for w in WORD.finditer(text) if any(s.start < w.end() and w.start() < s.end for s in spans)}
    assert words_under(text, spans) == touched
