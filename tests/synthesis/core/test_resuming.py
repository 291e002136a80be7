"""A run that is cancelled, crashes or is delivered twice pays for what it stored, and for nothing twice."""

import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from apps.synthesis.core.accounting import epsilon_of
from apps.synthesis.core.language import descent, tuning
from apps.synthesis.core.parts import Part
from apps.synthesis.core.training import train
from apps.synthesis.core.workspace import ResumeError
from tests.synthesis.core.tiny import make_notes, make_plan

STEPS = 4


class StoppedError(Exception):
    pass


class Run:
    def __init__(self, folder, plan):
        self.plan, self.out, self.work, self.ledger = plan, folder / "out", folder / "work", []

    def __call__(self, notes=None, **options):
        options = {"spend": self.spend, "spent": max(self.ledger, default=0), **options}
        return train(self.plan, notes or make_notes(), self.out, work=self.work, **options)

    def spend(self, epsilon, delta):
        self.ledger.append(epsilon)

    def stop_at(self, name, number=0, **options):
        def progress(step, done=0, total=None):
            if (step, done) == (name, number):
                raise StoppedError

        with pytest.raises(StoppedError):
            self(progress=progress, **options)

    def stored(self):
        return {path.stem: Part.read(path).steps for path in self.work.glob("*.safetensors")}


@pytest.fixture
def steps_taken(monkeypatch):
    taken, finish = [], descent.Descent.finish_step
    monkeypatch.setattr(descent.Descent, "finish_step", lambda self, rate: taken.append(finish(self, rate)))
    return taken


@pytest.fixture
def tuned(models, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "CHECKPOINT_SECONDS", 0)
    return Run(tmp_path, make_plan("finetune", model=models["gpt2"], batch_patients=60 // STEPS))


@pytest.fixture
def counted(tmp_path):
    return Run(tmp_path, make_plan())


def test_a_resumed_run_takes_only_the_steps_that_are_left(tuned, steps_taken):
    tuned.stop_at("Tuning", 2)
    assert not tuned.out.exists()
    assert tuned.stored() == {"adapters": 2}
    adapters, labels = tuned().statement.mechanisms
    assert len(steps_taken) == adapters.steps == STEPS
    expected = [epsilon_of([replace(adapters, steps=steps)], 1e-6) for steps in range(1, STEPS + 1)]
    assert tuned.ledger == [*expected, epsilon_of([adapters, labels], 1e-6)]
    assert 7.8 < tuned.ledger[-1] <= 8


def test_a_resumed_run_ends_where_an_unbroken_one_does(tuned, tmp_path):
    # With no noise, all patients in each step and one chunk in each note, only the starting point is random.
    tuned.plan = replace(tuned.plan, epsilon=math.inf, settings={**tuned.plan.settings, "epochs": 4})
    notes = make_notes(6)
    tuned.stop_at("Tuning", 1, notes=notes)
    unbroken = Run(tmp_path / "copy", tuned.plan)
    shutil.copytree(tuned.work, unbroken.work)
    tuned.stop_at("Tuning", 2, notes=notes)
    tuned.stop_at("Tuning", 3, notes=notes)
    ours, theirs = (run(notes).parts["adapters"].arrays for run in (tuned, unbroken))
    for name in theirs:
        np.testing.assert_allclose(ours[name], theirs[name], atol=1e-5)
    assert set(tuned.ledger) == {math.inf}


def test_each_result_is_paid_for_before_it_is_stored(tuned):
    seen = []
    tuned(spend=lambda epsilon, delta: seen.append(tuned.stored()))
    assert seen == [{}, *({"adapters": steps} for steps in range(1, STEPS + 1))]


def test_a_refused_payment_stores_nothing(counted):
    def refuse(epsilon, delta):
        raise StoppedError

    with pytest.raises(StoppedError):
        counted(spend=refuse)
    assert counted.stored() == {}
    assert not counted.out.exists()


def test_a_crash_between_paying_and_storing_is_not_charged_twice(counted):
    def crash(epsilon, delta):
        counted.spend(epsilon, delta)
        raise StoppedError

    with pytest.raises(StoppedError):
        counted(spend=crash)
    counted()
    assert counted.ledger[0] == counted.ledger[1] < counted.ledger[2] <= 8


def test_a_second_delivery_draws_no_new_noise_and_spends_nothing(tuned, steps_taken):
    first = tuned().parts["adapters"].arrays
    ledger = list(tuned.ledger)
    second = tuned(make_notes()[::-1]).parts["adapters"].arrays
    assert (tuned.ledger, len(steps_taken)) == (ledger, STEPS)
    assert all((first[name] == second[name]).all() for name in first)


def test_two_deliveries_at_once_take_turns(counted):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: counted().parts["terms"].arrays["strength"], range(2))
    assert (first == second).all()
    assert len(counted.ledger) == 2


@pytest.mark.parametrize("lost", ["*", "terms.safetensors", "journal.json"])
def test_a_run_whose_progress_is_lost_is_refused(counted, lost):
    counted.stop_at("Saving the generator")
    for path in counted.work.glob(lost):
        path.unlink()
    with pytest.raises(ResumeError, match="twice"):
        counted()
    assert len(counted.ledger) == 2


def test_parts_of_an_unknown_run_are_never_taken_over(counted):
    counted()
    (counted.work / "journal.json").unlink()
    counted.plan = make_plan(epsilon=1)
    with pytest.raises(ResumeError):
        counted(spent=0)


def test_other_notes_or_settings_cannot_take_over_a_run(counted):
    counted.stop_at("Saving the generator")
    with pytest.raises(ResumeError, match="changed"):
        counted(make_notes(61))
    counted.plan = make_plan(epsilon=1)
    with pytest.raises(ResumeError, match="changed"):
        counted()


def test_public_notes_cost_nothing_and_are_learnt_once(tuned, steps_taken):
    tuned.plan = replace(tuned.plan, settings={**tuned.plan.settings, "public_chunks": 16})
    public = {"public_texts": ["A public note on a fracture."]}
    tuned.stop_at("Tuning", 0, **public)
    assert (tuned.ledger, len(steps_taken)) == ([], 2)
    assert any("given as public" in line for line in tuned(**public).statement.outside)
    assert len(steps_taken) == 2 + STEPS
