import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from apps.base.core.errors import ClinSynthError
from apps.lab.core.design import Item, cross_validation, trials

# Texts 0 and 1 are stubs with no spans.
notes = st.lists(st.tuples(st.integers(0, 15), st.integers(0, 80)), min_size=4, max_size=30)


@given(notes, st.integers(2, 10))
def test_each_note_is_tested_once_by_a_tagger_that_never_met_its_patient_or_its_text(drawn, folds):
    items = [Item(patient, text, text > 1) for patient, text in drawn]
    try:
        splits = cross_validation(items, folds)
    except ClinSynthError:
        assume(False)
    assert sorted(at for split in splits for at in split.test) == list(range(len(items)))
    for trial in trials(items, splits, by_size=True, by_iteration=True):
        train, test = ([items[at] for at in side] for side in (trial.split.train, trial.split.test))
        assert {item.patient for item in train}.isdisjoint(item.patient for item in test)
        assert {item.text for item in train}.isdisjoint(item.text for item in test)
        assert any(item.has_spans for item in train)


def test_a_stub_that_every_patient_has_does_not_tie_them_into_one_fold():
    items = [item for n in range(20) for item in (Item(n, n, True), Item(n, "See scan", False))]
    assert len(cross_validation(items, 10)) == 10


def test_smaller_training_sets_lie_within_larger_ones():
    items = [Item(n // 2, n, True) for n in range(64)]
    own = [
        trial for trial in trials(items, cross_validation(items, 2), by_size=True, by_iteration=False) if not trial.fold
    ]
    sets = [set(trial.split.train) for trial in sorted(own, key=lambda trial: trial.share)]
    assert list(map(len, sets)) == [4, 8, 16, 32]
    assert sets[0] < sets[1] < sets[2] < sets[3]


def test_one_annotated_patient_cannot_be_cross_validated():
    with pytest.raises(ClinSynthError, match="more patients"):
        cross_validation([Item(1, "a", True), Item(2, "a", True), Item(3, "b", False)], 10)
