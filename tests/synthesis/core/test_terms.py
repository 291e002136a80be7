import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from apps.corpora.core.notes import Note
from apps.synthesis.core.accounting import Mechanism
from apps.synthesis.core.cohort import Record, gather
from apps.synthesis.core.labels import label_sums
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.terms import histogram, union
from apps.synthesis.core.terms.bounding import bounded_sum, term_offer
from apps.synthesis.core.terms.voting import vote_sums
from apps.synthesis.core.training import train
from tests.synthesis.core.tiny import WORDS, make_notes, make_plan

VOCABULARY = [*WORDS["Heart"], *WORDS["Bone"]]
PLAN = make_plan(patient_terms=4)
OTHERS = gather(make_notes(10), PLAN).patients
CANDIDATES = np.random.default_rng(0).integers(-1, len(VOCABULARY), (2, 30, 3))
EMPHASIS = np.random.default_rng(0).random((2, len(VOCABULARY))) * 5


def term_sums(patients):
    places = {word: place for place, word in enumerate(VOCABULARY)}
    return bounded_sum((term_offer(patient, places, PLAN) for patient in patients), EMPHASIS, 4)


def union_sums(patients):
    sums = union.word_sums(patients, {"patient", "has", "and"}, PLAN)
    return np.array([sums.get(word, 0) for word in VOCABULARY])


# Each noisy sum, and the most cells that one patient may touch.
SUMS = {
    "terms": (term_sums, 4),
    "union": (union_sums, 4),
    "votes": (lambda patients: vote_sums(patients, CANDIDATES, VOCABULARY, PLAN), 5),
    "labels": (lambda patients: label_sums(patients, 2), 5),
}
records = st.builds(
    Record,
    st.lists(st.sampled_from(VOCABULARY), max_size=20).map(" ".join),
    st.sampled_from([(), (0,), (1,), (0, 1)]),
    st.booleans(),
)


@pytest.mark.parametrize("name", SUMS)
def test_a_patient_with_200_notes_moves_each_sum_by_no_more_than_the_bound(name):
    sums, most = SUMS[name]
    heavy = [Record(" ".join(VOCABULARY[at % 7 :] * 3), [(0,), (1,), (0, 1)][at % 3], True) for at in range(200)]
    moved = sums([*OTHERS, heavy]) - sums(OTHERS)
    assert 0.5 < np.linalg.norm(moved) <= 1 + 1e-9
    assert np.count_nonzero(moved.round(9)) <= most


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(records, min_size=1, max_size=6))
def test_no_patient_moves_any_sum_by_more(patient):
    for sums, _ in SUMS.values():
        assert np.linalg.norm(sums([patient, *OTHERS]) - sums(OTHERS)) <= 1 + 1e-9


def test_every_cell_is_noised_in_every_round_at_the_stated_scale(monkeypatch):
    added, noised = [], histogram.noised

    def watched(sums, deviation):
        result = noised(sums, deviation)
        added.append(result - sums)
        return result

    monkeypatch.setattr(histogram, "noised", watched)
    (mechanism,) = histogram.shares(PLAN)
    words = [*VOCABULARY, *map(str, range(5000))]
    histogram.count_terms(OTHERS, words, PLAN, Mechanism("terms", "", noise=2.5))
    assert np.shape(added) == (2 * mechanism.steps, len(words))
    assert np.std(added) == pytest.approx(2.5, rel=0.03)


def test_set_union_hides_a_lone_patients_words_but_for_delta():
    mechanism = Mechanism("vocabulary", "", noise=1.3, delta=5e-7)
    assert 10 * stats.norm.sf(union.threshold(mechanism, 10), loc=1, scale=1.3) == pytest.approx(5e-7)


def test_set_union_learns_a_shared_abbreviation_and_never_one_patients_word(tmp_path):
    notes = [Note(note.id, f"Qzxcath {note.text}", note.patient, meta=note.meta) for note in make_notes(200)]
    notes += [Note(f"x{number}", "Zyxquill " * 9, "lone", meta={"ward": "Bone"}) for number in range(200)]
    words = train(make_plan(vocabulary="private"), notes, tmp_path / "a").parts["terms"].facts["words"]
    assert "qzxcath" in words
    assert "zyxquill" not in words
    assert "qzxcath" not in train(make_plan(), notes, tmp_path / "b").parts["terms"].facts["words"]


@pytest.mark.parametrize("vote_share", [0, 0.3])
def test_notes_hold_their_own_labels_terms(tmp_path, vote_share):
    generator = train(make_plan(vote_share=vote_share), make_notes(400), tmp_path / "generator")
    notes = list(generator.generate(100))
    assert 35 < Counter(note.meta["ward"] for note in notes)["Heart"] < 65
    assert np.mean([word in WORDS[note.meta["ward"]] for note in notes for word in note.text.split()]) > 0.7
    assert all(note.meta["synthetic"] is True for note in notes)
    assert len({note.id for note in notes}) == 100


def test_a_vote_keeps_together_the_terms_that_go_together(tmp_path):
    topics = ["angina stent troponin", "femur tibia patella"]
    notes = [Note(str(number), topics[number % 2], str(number)) for number in range(200)]

    def unmixed(vote_share):
        plan = Plan("terms", math.inf, settings={"vote_share": vote_share, "note_terms": 2})
        written = [set(note.text.split()) for note in train(plan, notes, tmp_path / "generator").generate(200)]
        return np.mean([any(words <= set(topic.split()) for topic in topics) for words in written])

    assert unmixed(0) < 0.7 < 0.9 < unmixed(0.3)


def test_several_values_a_note_come_back_as_lists(tmp_path):
    values = [["Heart"], ["Bone", "Heart"], "Bone; Heart", '["Bone"]']
    notes = [Note(str(at), "angina", str(at), meta={"ward": values[at % 4]}) for at in range(400)]
    drawn = Counter(tuple(note.meta["ward"]) for note in train(make_plan(), notes, tmp_path / "g").generate(300))
    assert set(drawn) == {("Heart",), ("Bone",), ("Heart", "Bone")}
    assert 90 < drawn["Heart", "Bone"] < 210


def test_one_patients_list_does_not_show_in_the_output(tmp_path):
    notes = [*make_notes(), Note("odd", "angina", "odd", meta={"ward": ["Heart", "Bone"]})]
    assert {type(note.meta["ward"]) for note in train(make_plan(), notes, tmp_path / "g").generate(20)} == {str}


def test_too_little_data_gives_notes_that_say_so_rather_than_an_error(tmp_path):
    generator = train(Plan("terms", math.inf, language="es"), [Note("1", "de la 12")], tmp_path / "g")
    assert [note.text for note in generator.generate(2)] == ["(no terms)"] * 2
