from dataclasses import replace

from apps.comparison.core import documents
from apps.comparison.core.groups import measure
from apps.comparison.core.sampling import count_words
from apps.ml.classifiers.protocol import Indifferent
from tests.comparison.core.notes import WARDS, compared, figures, make_notes, renamed, shuffled_across

TWO = {"label_values": ("Heart", "Bone")}


def relabelled(notes, change):
    return [replace(note, meta={"ward": change(note.meta["ward"])}) for note in notes]


class Recorder:
    """Notes every fit, and fails a test on a text that it was trained on."""

    def __init__(self):
        self.fits = []

    def fit(self, texts, labels):
        self.fits.append(list(texts))
        classifier = Indifferent(tuple(sorted(set(labels))))

        class Watched:
            classes = classifier.classes

            def probabilities(self, tested):
                assert set(tested).isdisjoint(texts)
                return classifier.probabilities(tested)

        return Watched()


def test_good_notes_reach_the_ceiling_and_shuffled_ones_do_not():
    good = figures("documents", compared())
    assert set(good) == {"tstr", "tstr_3", "augmented"}
    assert min(good["tstr"].value, good["tstr"].ceiling) > 0.9
    bad = figures("documents", compared(shuffled_across(make_notes("synthetic"))))
    assert bad["tstr"].value < 0.45 < 0.9 < bad["tstr"].ceiling


def test_the_grid_covers_three_five_and_seven_labels_and_never_tests_on_a_training_text(monkeypatch):
    monkeypatch.setattr(documents, "CountedLearner", Recorder)
    real, synthetic, holdout = (make_notes(side, 140, wards="ABCDEFG") for side in ("real", "synthetic", "holdout"))
    rows = measure("documents", compared(synthetic + renamed(real[:7] + holdout[:7]), real, holdout)).tables[0].rows
    sources = ("Real, matched", "Real", "Synthetic", "Real plus synthetic")
    cells = {(size, trained, tested) for size in (3, 5, 7) for trained in sources for tested in ("Real", "Synthetic")}
    assert {(row[0], row[1], row[3]) for row in rows} == cells | {(7, "Synthetic, all", "Real")}


def test_the_ceiling_is_trained_on_as_many_notes_that_are_as_short(monkeypatch):
    monkeypatch.setattr(documents, "CountedLearner", lambda: recorder)
    recorder = Recorder()
    measure("documents", compared(make_notes("synthetic", 48, sentences=(1, 1)), options=TWO))
    matched, whole, synthetic = ([count_words(text) for text in fit] for fit in recorder.fits[:3])
    assert sorted(matched) == sorted(synthetic) < sorted(whole)
    assert (len(matched), len(whole)) == (24, 40)


def test_a_missing_label_value_gives_a_reason_where_it_matters():
    found = figures("documents", compared(make_notes("synthetic", wards=WARDS[:3])))
    assert found["tstr"].value is None
    assert "the label Skin is missing from the synthetic notes" in found["tstr"].reason
    assert found["tstr_3"].value > 0.9


def test_a_label_that_only_the_training_notes_lack_gives_a_reason():
    assert (
        "Skin is missing from the real"
        in figures("documents", compared(real=make_notes("real", wards=WARDS[:3])))["tstr"].reason
    )


def test_a_missing_label_field_gives_a_reason():
    bare = [replace(note, meta={}) for note in make_notes("holdout")]
    assert "ward is missing from the held-out notes" in measure("documents", compared(holdout=bare)).reason
    assert "no label field" in measure("documents", compared(options={"label_field": ""})).reason


def test_labels_match_as_numbers_texts_and_lists_and_rare_ones_are_left_out():
    real = [*relabelled(make_notes("real", wards=WARDS[:2]), WARDS.index), *make_notes("rare", 2, wards=["Eye"])]
    synthetic = relabelled(make_notes("synthetic", wards=WARDS[:2]), lambda ward: [str(WARDS.index(ward))])
    holdout = relabelled(make_notes("holdout", wards=WARDS[:2]), lambda ward: f" {WARDS.index(ward)}")
    result = measure("documents", compared(synthetic, real, holdout))
    assert result.figure("tstr").value > 0.9
    assert result.notices == ("Notes left out for having no label, a rare one or several: 2.",)


def test_the_held_out_notes_as_synthetic_ones_give_no_figure():
    tstr = figures("documents", compared(renamed(make_notes("holdout"))))["tstr"]
    assert tstr.value is None
    assert "also among the synthetic" in tstr.reason
