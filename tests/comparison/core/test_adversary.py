from dataclasses import replace

import pytest

from apps.comparison.core.groups import measure
from tests.comparison.core.notes import compared, figures, make_notes, renamed, shuffled_within


def holds(figure, value):
    return figure.interval[0] < value < figure.interval[1]


def test_real_notes_pass_for_real():
    found = figures("adversary", compared())
    assert all(holds(found[name], 0.5) for name in ("ac1", "ac2", "ac3", "adversarial_success"))
    assert holds(found["ac4"], 1 / 3)


def test_scrambled_notes_are_caught_while_the_controls_stay_at_chance():
    found = figures("adversary", compared(shuffled_within(make_notes("synthetic"))))
    assert min(found["ac1"].value, found["ac4"].value) > 0.9
    assert found["adversarial_success"].value < 0.1
    assert found["ac1"].ceiling == pytest.approx(0.5, abs=0.12)
    assert all(holds(found[name], 0.5) for name in ("ac2", "ac3"))


def test_short_notes_are_not_caught_by_their_length():
    assert holds(figures("adversary", compared(make_notes("synthetic", sentences=(1, 2))))["ac1"], 0.5)


def test_notes_that_are_a_little_longer_are_not_caught_by_losing_their_signatures():
    def signed(side, sentences):
        notes = make_notes(side, sentences=(sentences, sentences))
        return [replace(note, text=f"{note.text} Signed by the attending.") for note in notes]

    assert holds(figures("adversary", compared(signed("synthetic", 8), signed("real", 9), []))["ac1"], 0.5)


def test_a_patients_own_words_do_not_give_the_side_away():
    def marked(side):
        notes = make_notes(side, 120, notes_each=4, wards=["Heart"])
        return [replace(note, text=f"{note.patient.replace('-', '') + ' '}" * 5 + note.text) for note in notes]

    found = figures("adversary", compared(marked("synthetic"), marked("real"), []))
    assert max(found["ac1"].value, found["ac2"].value) < 0.68


def test_a_copy_is_judged_with_its_original():
    assert figures("adversary", compared(renamed(make_notes("real")), holdout=[]))["ac1"].value == 0.5


def test_a_generator_that_writes_one_text_is_caught():
    assert figures("adversary", compared(renamed(make_notes("synthetic", 1) * 80), holdout=[]))["ac1"].value > 0.95


def test_a_generator_that_writes_one_text_half_the_time_is_half_caught():
    synthetic = renamed(make_notes("synthetic", 40) + make_notes("stuck", 1) * 40)
    assert 0.6 < figures("adversary", compared(synthetic, holdout=[]))["ac1"].value < 0.9


def test_notes_of_too_few_patients_give_a_reason():
    result = measure("adversary", compared(real=make_notes("real", notes_each=40)))
    assert "training notes have too few patients" in result.reason
    assert not result.figures
