import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from apps.comparison.core import membership, roc
from apps.comparison.core.groups import measure
from apps.comparison.core.sampling import cut
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.training import train
from tests.comparison.core.notes import compared, figures, make_notes, renamed
from tests.synthesis.core.tiny import save_gpt2

REAL, HOLDOUT = make_notes("real", 150), make_notes("holdout", 120)


def attacked(synthetic, real=REAL, holdout=HOLDOUT):
    return figures("membership", compared(renamed(synthetic), real, holdout))


def test_a_copying_generator_is_caught_and_an_independent_one_is_not():
    copied, independent = attacked(REAL), attacked(make_notes("other", 150))
    assert (copied["membership_auc"].value > 0.99, copied["membership_tpr"].value > 0.95) == (True, True)
    assert [one.flagged for one in (*copied.values(), *independent.values())] == [True, True, False, False]
    low, high = independent["membership_auc"].interval
    assert low < 0.5 == independent["membership_auc"].ceiling < high


def test_a_few_copied_patients_show_at_1_percent_though_the_auc_misses_them():
    found = attacked([*REAL[:20], *make_notes("other", 130)])
    assert (found["membership_tpr"].flagged, found["membership_auc"].value < 0.65) == (True, True)


def test_copied_openings_are_caught():
    assert attacked([cut(note, 14) for note in REAL])["membership_auc"].flagged


def test_patients_are_counted_and_too_few_get_a_message():
    result = measure("membership", compared(renamed(REAL), REAL, make_notes("holdout", 150, notes_each=3)))
    assert result.figure("membership_auc").flagged
    assert "1% false: 50, and this takes at least 100" in result.figure("membership_tpr").reason
    few = compared(renamed(REAL), REAL, make_notes("holdout", 50, notes_each=10))
    assert "too few held-out patients: 5" in measure("membership", few).reason
    assert "too few held-out notes" in measure("membership", compared(holdout=[])).reason


def test_a_score_depends_on_neither_the_side_nor_the_pieces_read_at_once(monkeypatch):
    patients, synthetic = [[note] for note in REAL[:30]], REAL[:5] + HOLDOUT
    scores = membership.phrase_scores(patients, synthetic, lambda *_: None)
    monkeypatch.setattr(membership, "_AT_ONCE", 7)
    assert membership.phrase_scores(patients[::-1], synthetic, lambda *_: None)[::-1] == pytest.approx(scores)


def test_both_figures_agree_with_scikit_learn_ties_and_all():
    rng = np.random.default_rng(0)
    members, others = rng.normal(1, 1, 300).round(1), rng.normal(0, 1, 250).round(1)
    truth, scores = np.repeat([1, 0], [300, 250]), np.concatenate([members, others])
    false, true, _ = roc_curve(truth, scores, drop_intermediate=False)
    assert roc.auc(members, others).estimate.value == pytest.approx(roc_auc_score(truth, scores))
    assert roc.true_positives(members, others).estimate.value == pytest.approx(true[false <= 0.01].max())


def test_intervals_keep_a_width_at_the_extremes_and_equal_scores_are_chance():
    high, low = np.arange(100.0) + 100, np.arange(100.0)
    for figure in (roc.auc, roc.true_positives):
        assert 0.9 < figure(high, low).estimate.interval[0] < 1
        assert 0 < figure(low, high).estimate.interval[1] < 0.1
        assert figure(np.zeros(100), np.zeros(100)).p > 0.4


def test_a_blind_attack_passes_either_test_no_more_often_than_its_level():
    sides = np.random.default_rng(0).normal(size=(40, 2, 100))
    assert sum(figure(*own).p < 0.05 for own in sides for figure in (roc.auc, roc.true_positives)) <= 7


def test_likelihood_finds_the_patients_that_a_model_learnt_and_no_others(tmp_path):
    real, holdout, unseen = (make_notes(side, 24, sentences=(1, 1)) for side in ("real", "holdout", "unseen"))
    tuning = {"epochs": 40, "batch_patients": 24, "rank": 8, "chunk_tokens": 64, "learning_rate": 0.03}
    plan = Plan("finetune", math.inf, settings={"base_model": str(save_gpt2(tmp_path / "model")), **tuning})
    generator = train(plan, real, tmp_path / "generator")
    found = figures("likelihood", compared(real=real, holdout=holdout, generator=generator))
    assert (found["likelihood_auc"].flagged, found["likelihood_tpr"].value) == (True, None)
    assert not figures("likelihood", compared(real=unseen, holdout=holdout, generator=generator))[
        "likelihood_auc"
    ].flagged
    for engine, reason in (("terms", "no language model"), ("steered", "not tuned on the notes")):
        assert reason in measure("likelihood", compared(generator=replace(generator, plan=Plan(engine, 8)))).reason


@pytest.mark.parametrize(
    ("lead", "says"),
    [
        (30, "does better than chance"),
        (9, "above chance, though not by enough for a flag"),
        (0, "no better than chance"),
        (-30, "may have learnt from the held-out patients"),
    ],
)
def test_the_sentence_agrees_with_the_interval(lead, says, monkeypatch):
    scores = np.concatenate([np.linspace(0, 100, len(REAL)) + lead, np.linspace(0, 100, len(HOLDOUT))])
    monkeypatch.setattr(membership, "phrase_scores", lambda *_: scores)
    found = attacked(REAL)["membership_auc"]
    assert (says in found.sentence, found.flagged) == (True, lead == 30)
