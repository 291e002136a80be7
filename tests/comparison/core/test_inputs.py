import json
from dataclasses import replace

import numpy as np
import pytest

from apps.base.core.errors import ClinSynthError
from apps.comparison.core.estimates import share
from apps.comparison.core.figures import written
from apps.comparison.core.groups import GROUPS, QUICK, measure
from apps.comparison.core.results import Result
from apps.comparison.core.sampling import count_words, cut, hold_out, sample
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.people import PatientRecord
from tests.comparison.core.notes import compared, make_notes, renamed

PATIENTS = {"p": PatientRecord("p", ("Ana Quillford",))}


@pytest.mark.parametrize("group", GROUPS)
def test_held_out_patients_in_the_training_set_give_a_reason(group):
    holdout = [*make_notes("holdout"), Note("later", "Another visit.", "real-p3")]
    result = measure(group, compared(holdout=holdout))
    assert "held-out patients overlap the training set, with 1 in both" in result.reason
    assert not result.figures


@pytest.mark.parametrize("group", [name for name in GROUPS if name != "tagger"])
def test_too_few_notes_give_a_reason(group):
    assert (
        "too few synthetic notes: 5, and this takes at least 20" in measure(group, compared(make_notes("s", 5))).reason
    )


def test_the_same_notes_without_patients_or_under_other_ids_overlap_too():
    real = [replace(note, patient=None) for note in make_notes("real")]
    for holdout in (renamed(real), [*make_notes("holdout"), real[0]]):
        assert "held-out notes overlap" in measure("words", compared(real=real, holdout=holdout)).reason


def test_row_numbers_stubs_and_blank_notes_are_no_overlap():
    real, holdout = (
        [Note(str(at), note.text) for at, note in enumerate(make_notes(side))]
        + [Note(side, "See scan."), Note("b", " ")]
        for side in ("real", "holdout")
    )
    sides = compared(real=real, holdout=holdout).sides
    assert (len(sides.real), len(sides.holdout), len(sides.notices)) == (81, 80, 3)


def test_the_sides_are_matched_in_number_and_length():
    matched = compared(make_notes("s", 200, sentences=(1, 20)), holdout=make_notes("h", 50)).matched
    real, synthetic, holdout = (sorted(map(count_words, side.texts)) for side in matched.samples)
    assert (np.max([real, synthetic, holdout], axis=0) <= 1.25 * np.min([real, synthetic, holdout], axis=0)).all()
    assert len(real) == 50


def test_a_cut_leaves_spans_whole():
    note = Note("n", "Seen by Ana Ruiz on Monday.", spans=(Span(8, 16, "DOCTOR"), Span(20, 26, "DATE")))
    assert cut(note, 3) == replace(note, text="Seen by Ana Ruiz", spans=note.spans[:1])


def test_a_sample_goes_by_patient_and_not_by_order():
    notes = make_notes("real", 400, notes_each=4)
    drawn = sample(notes, 100, "seed")
    assert len({note.patient for note in drawn}) == 25
    assert drawn == sample(notes[::-1], 100, "seed")


@pytest.mark.parametrize("seed", range(5))
def test_a_patient_or_a_text_is_held_out_whole(seed):
    notes = make_notes("real", 90, notes_each=3)
    kept, held = hold_out(notes + renamed(notes[::9]), 0.2, seed)
    assert 17 <= len(held) == 100 - len(kept) <= 23
    for field in ("patient", "text"):
        assert {getattr(note, field) for note in kept}.isdisjoint(getattr(note, field) for note in held)


def test_an_interval_widens_when_a_patients_notes_agree():
    hits = np.arange(200) < 100
    (low, high), (wide_low, wide_high) = (share(hits, np.arange(200) // each).interval for each in (1, 20))
    assert high - low == pytest.approx(0.143, abs=0.003)
    assert wide_high - wide_low > 0.6


def test_a_small_share_is_never_written_as_none():
    assert [written(value, "share") for value in (0, 0.00001, 0.5)] == ["0.0%", "0.0010%", "50.0%"]


@pytest.mark.parametrize("text", ["(no terms)", "...", "{}", "word{}", "Ana Quillford {}"])
def test_degenerate_notes_give_figures_or_reasons_that_survive_storage(text):
    notes = [
        replace(note, text=text.format(at)) for at, note in enumerate(make_notes("s", 24, wards=("Heart", "Bone")))
    ]
    real, holdout = (make_notes(side, 24, wards=("Heart", "Bone")) for side in "rh")
    comparison = compared(notes, real, holdout, patients=PATIENTS)
    for group in QUICK:
        result = measure(group, comparison)
        stored = json.loads(json.dumps([result.as_dict(), result.confidential_dict()], allow_nan=False))
        assert Result.from_dict(*stored) == result
        assert bool(result.reason) != bool(result.figures)
        for figure in result.figures:
            assert (figure.value is None) == bool(figure.reason) != bool(figure.sentence)
            assert figure.value is None or figure.unit == "number" or 0 <= figure.value <= 1


def test_results_from_a_newer_release_are_refused():
    with pytest.raises(ClinSynthError, match="newer release"):
        Result.from_dict(Result().as_dict() | {"version": 2})


@pytest.mark.parametrize("group", ["documents", "membership", "tagger"])
@pytest.mark.parametrize("repeats", [0, 10])
def test_too_few_held_out_notes_are_counted_as_those_that_could_be_used(group, repeats):
    holdout = [*make_notes("holdout", 12), *renamed(make_notes("real", repeats))]
    assert "too few held-out notes: 12, and" in measure(group, compared(holdout=holdout)).reason
