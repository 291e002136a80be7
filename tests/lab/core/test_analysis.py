import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.corpora.core.notes import Note, Span
from apps.lab.core.analysis import analyse
from apps.lab.core.comparison import compare
from tests.factories import note

TEXT = "Ana Ruiz saw Dr Lee on 3 May in Reno"
spans = st.lists(
    st.builds(
        lambda at, length, label: Span(at, at + length, label),
        st.integers(0, 28),
        st.integers(1, 8),
        st.sampled_from("AB"),
    ),
    max_size=5,
)


def pair(gold, predicted, patient="p", **meta):
    return note(f"n{patient}", gold, patient, **meta), note("", predicted).spans


def cells(analysed):
    return {(cell["outcome"], cell["gold"], cell["predicted"]): cell["count"] for cell in analysed.figures["confusion"]}


def test_each_kind_of_error_has_its_own_cell():
    gold = "[Ana](A) [Jane E. Doe](A) [Reno](B) [Lee](A) has gout"
    analysed = analyse([pair(gold, "[Ana](A) Jane [E. Doe](A) [Reno](A) Lee has [gout](B)")])
    assert cells(analysed) == {
        ("correct", "A", "A"): 1,
        ("wrong_edges", "A", "A"): 1,
        ("wrong_label", "B", "A"): 1,
        ("missing", "A", None): 1,
        ("spurious", None, "B"): 1,
    }
    assert [(one.start, one.end) for one in analysed.examples["leaks"]] == [(4, 15), (21, 24)]


def test_two_gold_spans_under_one_tag_are_not_missing():
    assert cells(analyse([pair("[Ana](A) [Ruiz](A)", "[Ana Ruiz](A)")])) == {("wrong_edges", "A", "A"): 2}


def test_span_and_token_scores_of_a_label_forgive_the_wrong_label():
    labels = analyse([pair("[Ana Ruiz](A) and [Jo Lee](A)", "[Ana Ruiz](B) and Jo [Lee](A)")]).figures["labels"]
    own = next(row for row in labels if row["label"] == "A")
    assert [own[measure]["recall"] for measure in ("strict", "span", "token")] == [0, 0.5, 0.75]
    assert [own[measure]["precision"] for measure in ("strict", "span", "token")] == [0, 0, 1]
    assert next(row for row in labels if row["label"] == "B")["strict"]["recall"] is None


@settings(max_examples=25)
@given(st.lists(st.tuples(spans, spans, st.sampled_from("pq")), min_size=1, max_size=4))
def test_every_breakdown_adds_up_to_the_plain_scores(drawn):
    pairs = [
        (Note(str(n), TEXT, who, tuple(gold), {"type": n % 2}), tagged) for n, (gold, tagged, who) in enumerate(drawn)
    ]
    analysed = analyse(pairs, ["type"])
    scores, (overall, *labels) = analysed.figures["scores"], analysed.figures["labels"]
    outcomes = Counter()
    for (outcome, _, _), count in cells(analysed).items():
        outcomes[outcome] += count
    assert outcomes["correct"] == scores["strict"]["correct"]
    assert outcomes.total() - outcomes["spurious"] == scores["gold_spans"]
    assert sum(row["leaks"] for row in analysed.figures["types"]) == overall["leaks"] == scores["leaks"]
    for row in labels:
        assert row["strict"]["f1"] == pytest.approx(scores["labels"][row["label"]]["f1"])
    counts = list(analysed.by_patient.values())
    tested = {one.measure: one.first for one in compare(counts, counts)}
    for measure in ("strict", "span", "token"):
        assert overall[measure]["f1"] == pytest.approx(scores[measure]["f1"]) == tested[f"{measure}_f1"]
    assert (tested["leak_rate"], tested["over_scrub_rate"]) == (scores["leak_rate"], scores["over_scrub_rate"])
    assert tested["patients_with_leak"] == scores["patients_with_leak"]["share"]


def test_over_scrubbed_terms_are_counted_in_any_case_and_kept_only_as_offsets():
    analysed = analyse(
        [
            pair(
                "A Foley catheter for [Ana](A) Tuesday, 10/20", "A [Foley](A) catheter for [Ana Tuesday](A), [10/20](B)"
            ),
            pair("FOLEY out", "[FOLEY](A) out", patient="q"),
        ]
    )
    terms = [(term["count"], term["patients"], term["medical"]) for term in analysed.figures["terms"]]
    assert (terms, analysed.figures["over_scrubbed_numbers"]) == ([(2, 2, True), (1, 1, False)], 1)
    assert [(one.start, one.end) for one in analysed.examples["term-1"]] == [(25, 32)]
    assert "foley" not in json.dumps(analysed.figures).lower()


def test_leaks_by_type_have_a_row_for_notes_with_no_value():
    pairs = [
        pair("[Ana](A)", "Ana", "p", kind="letter"),
        pair("[Jo](A)", "[Jo](A)", "q", kind="letter"),
        pair("x", "x", "r"),
    ]
    rows = analyse(pairs, ["kind"]).figures["types"]
    assert [(row["value"], row["notes"], row["leak_rate"]) for row in rows] == [("letter", 2, 0.5), (None, 1, None)]


def test_many_errors_in_one_patient_are_no_proof_but_one_in_many_patients_is():
    def verdicts(patients, mentions):
        gold = "[Ana](A) " * mentions
        sides = [analyse(pair(gold, tagged, str(n)) for n in range(patients)) for tagged in (gold, "Ana " * mentions)]
        return {one.measure: one.better for one in compare(*(list(side.by_patient.values()) for side in sides))}

    assert set(verdicts(patients=1, mentions=40).values()) == {None}
    assert verdicts(patients=40, mentions=1)["strict_f1"] == verdicts(patients=40, mentions=1)["leak_rate"] == "first"
