import math
import random
from types import SimpleNamespace

import numpy as np
import pytest

from apps.comparison.core.audit import CLAIMED, CONTROL, Audit, Guessing, blindness, count_right, run_audit
from apps.comparison.core.audit_bound import lower_bound
from apps.synthesis.core.plans import Plan
from apps.taggers.core.settings import SettingError
from tests.comparison.core.few_words import few_words  # noqa: F401
from tests.synthesis.core.tiny import make_notes, make_plan, save_gpt2


@pytest.mark.parametrize(("canaries", "delta", "bound"), [(100, 0, 0.702), (100, 1e-4, 0.699), (1000, 1e-4, 0.673)])
def test_the_worked_values(canaries, delta, bound):
    assert lower_bound(canaries, 100, 75, delta) == pytest.approx(bound, abs=1e-3)


def test_guesses_that_chance_explains_give_0_and_the_verdict_says_what_that_proves():
    assert [lower_bound(100, 100, right, 1e-6) for right in (0, 50, 58)] == [0, 0, 0]
    audit = Audit(Plan("terms", 1))
    assert "A bound of 0 proves nothing" in audit.verdict(Guessing(500, 100, 0))
    assert "above the claimed 1" in audit.verdict(Guessing(500, 200, audit.reach))
    assert (audit.cautions, "cannot refute ε = 8" in Audit(Plan("terms", 8)).cautions[0]) == ([], True)


def test_a_control_that_could_not_refute_the_claim_is_a_caution():
    audit = Audit(Plan("terms", 1))
    controls = (None, *(Guessing(500, 100, bound) for bound in (0, 0.6, 2)))
    assert [len(blindness(audit, control)) for control in controls] == [1, 1, 1, 0]


def test_against_randomised_response_the_bound_is_close_and_seldom_too_high():
    draws = np.random.default_rng(0).binomial(1000, 1 / (1 + math.exp(-1)), 400)
    distinct, repeats = np.unique(draws, return_counts=True)
    too_high = next(right for right in distinct[::-1] if lower_bound(1000, 1000, int(right), 0) <= 1)
    assert 0 < repeats[distinct > too_high].sum() <= 30
    assert lower_bound(1000, 1000, int(np.median(draws)), 0) > 0.85


def test_guesses_go_to_both_ends_and_ties_tell_nothing():
    assert count_right([3, 0, 2, 1, 4], [True, False, False, True, True], 3) == 3
    rng = random.Random(0)
    assert 450 < count_right([0.0] * 1000, [rng.random() < 0.5 for _ in range(1000)], 1000) < 550


def remove_the_noise(monkeypatch):
    """The accountant, the clipping and the thresholds are left as they are."""
    # In this order, since importing the first takes its `gaussian` from the second.
    for module in ("language.descent", "noise"):
        monkeypatch.setattr(f"apps.synthesis.core.{module}.gaussian", lambda shape, _: np.zeros(shape))


@pytest.mark.parametrize("engine", ["terms", "finetune"])
def test_the_real_mechanism_is_caught_with_its_noise_removed_and_not_with_it(engine, tmp_path, monkeypatch):
    if engine == "terms":
        audit = Audit(make_plan("terms", 1.0), 200, 100)
    else:
        tuning = {"epochs": 20, "batch_patients": 1000, "rank": 16, "chunk_tokens": 80, "learning_rate": 0.006}
        audit = Audit(make_plan("finetune", 0.5, model=str(save_gpt2(tmp_path / "model")), **tuning), 60, 40)
    # A true mechanism fails an audit now and then, so its noise is fixed here.
    monkeypatch.setattr("apps.synthesis.core.noise.os", SimpleNamespace(urandom=random.Random(0).randbytes))
    noised = run_audit(audit, CLAIMED, make_notes(4), tmp_path / "work", 0)
    remove_the_noise(monkeypatch)
    broken = run_audit(audit, CLAIMED, make_notes(4), tmp_path / "work", 0)
    assert noised.bound < audit.plan.epsilon < broken.bound
    assert not list((tmp_path / "work").iterdir())


def test_the_control_has_no_noise_and_reaches_the_highest_bound(tmp_path):
    audit = Audit(Plan("terms", 8), 100, 40)
    assert run_audit(audit, CONTROL, make_notes(4), tmp_path, 0).bound == audit.reach > 2
    assert Audit.from_dict(audit.as_dict()) == audit


@pytest.mark.parametrize(
    ("plan", "sizes", "field"),
    [
        (Plan("terms", math.inf), {}, "epsilon"),
        (Plan("finetune", 8, settings={"unit": "note"}), {}, "unit"),
        (Plan("terms", 8), {"canaries": 100, "guesses": 101}, "guesses"),
        (Plan("terms", 8), {"canaries": 3, "guesses": 2}, "canaries"),
    ],
)
def test_an_audit_with_no_claim_or_bad_sizes_is_refused(plan, sizes, field):
    with pytest.raises(SettingError) as refusal:
        Audit(plan, **sizes)
    assert refusal.value.name == field
