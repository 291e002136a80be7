"""A run's life, and what the ledger says at each turn of it."""

import math
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.base.core.errors import ClinSynthError
from apps.budget.balances import balance_of, cost_to
from apps.budget.core.costs import Cost
from apps.budget.models import Charge
from apps.budget.services import OverBudget
from apps.corpora.core.notes import Note
from apps.corpora.storing import store_notes
from apps.jobs import services as jobs
from apps.jobs import worker
from apps.jobs.models import Job
from apps.jobs.run import Run
from apps.jobs.sweeper import sweep
from apps.releases.models import Release
from apps.releases.services import start_release
from apps.releases.services.opt_outs import add_opt_outs
from apps.synthesis import sources
from apps.synthesis.core.workspace import Workspace
from apps.synthesis.models import Generator
from apps.synthesis.proposals import Proposal, outlook_of
from apps.synthesis.services import delete_generator
from apps.synthesis.training import work_folder
from tests.factories import finished
from tests.synthesis.steps import LABELLED, clinic_notes, launch, limit, trained, written


class WorkerDied(BaseException):
    pass


@pytest.fixture
def corpus(team):
    return team.corpus(clinic_notes())


@pytest.fixture
def draws(monkeypatch):
    """The name of each noisy result that a run pays for. `draws.before_second` runs once, after the first."""

    class Draws(list):
        before_second = None

    made, store = Draws(), Workspace.store

    def counted(workspace, name, part):
        if len(made) == 1 and (interruption := made.before_second):
            made.before_second = None
            interruption()
        made.append(name)
        store(workspace, name, part)

    monkeypatch.setattr(Workspace, "store", counted)
    return made


def repeats(draws):
    assert len(draws) > 1
    return len(draws) - len(set(draws))


def die():
    raise WorkerDied


def training_job():
    return Job.objects.get(kind="train-generator")


def resume():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    sweep()
    return Generator.objects.get()


@pytest.fixture
def crashed(corpus, draws):
    draws.before_second = die
    with pytest.raises(WorkerDied):
        launch(corpus)
    return Charge.objects.get()


def used(team):
    return balance_of(team.project).used


def test_a_run_costs_what_its_statement_says_and_writing_costs_nothing(team, corpus):
    limit(team, 8)
    generator = trained(corpus, **LABELLED)
    assert used(team) == Cost(generator.statement.epsilon, generator.statement.delta) == Cost(8, 1e-6)
    assert {one.external_id for one in generator.patients()} == {f"p{n}" for n in range(60)}
    assert not work_folder(generator.job).exists()
    for notes in (written(generator, 20).notes.all(), written(generator, 20).notes.all()):
        assert all(("angina" in note.text) for note in notes if note.meta["ward"] == "heart")
    assert used(team) == Cost(8, 1e-6)
    with pytest.raises(OverBudget):
        launch(corpus, 0.1)
    assert Generator.objects.count() == 1


def test_by_default_a_run_takes_its_share_of_delta(team, corpus):
    limit(team, 10)
    assert [trained(corpus, epsilon).plan.delta for epsilon in (8, 2)] == [8e-7, 2e-7]
    limit(team, 20, delta=1e-3)
    assert trained(corpus, 5).plan.delta == 1e-6


def test_the_share_is_reserved_before_a_note_is_read(team, corpus, monkeypatch):
    seen, read = [], sources.read
    monkeypatch.setattr(sources, "read", lambda *given: seen.append(used(team)) or read(*given))
    trained(corpus)
    assert seen == [Cost(8, 1e-6)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"epsilon": 0}, "must be above 0"),
        ({"epsilon": -1}, "must be above 0"),
        ({"epsilon": math.nan}, "must be above 0"),
        ({"delta": 0.5}, "delta"),
        ({"label_field": "ward", "label_values": ["heart"]}, "“lung”, which is not among the public values"),
        ({"label_field": "ward"}, "public values"),
        ({"label_field": "wards", "label_values": ["heart"]}, "no note has a value"),
        ({"settings": {"colour": 1}}, "no setting named"),
        ({"engine": "finetune", "settings": {"base_model": "/srv/models/one"}}, "No other path"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_reserved(corpus, change, cause):
    with pytest.raises(ClinSynthError, match=cause):
        launch(corpus, **change)
    assert not Charge.objects.exists()


def test_an_empty_corpus_spends_nothing(team):
    with pytest.raises(ClinSynthError, match="empty"):
        launch(team.corpus([]))
    assert "empty" in launch(team.corpus([Note("blank", " \n", "p1")])).job.error
    assert used(team) == Cost()


def test_a_cancelled_run_keeps_what_it_spent_and_gives_back_the_rest(team, corpus, draws):
    draws.before_second = lambda: jobs.cancel_job(actor=team.manager, job=training_job())
    generator = launch(corpus)
    assert (generator.job.state, generator.is_ready) == ("cancelled", False)
    assert 1 < used(team).epsilon < 7
    assert used(team).delta == 1e-6
    assert not work_folder(generator.job).exists()
    delete_generator(actor=team.manager, generator=generator)
    assert (used(team).epsilon > 1, Charge.objects.get().patients().count()) == (True, 60)


def test_a_failed_run_keeps_what_it_spent(team, corpus, draws):
    draws.before_second = lambda: 1 / 0
    assert launch(corpus).job.state == "failed"
    assert 1 < used(team).epsilon < 7


def test_a_run_cancelled_while_it_waits_costs_nothing(team, corpus, monkeypatch):
    monkeypatch.setattr(jobs, "dispatch", lambda job: None)
    job = launch(corpus).job
    assert used(team) == Cost(8, 1e-6)
    jobs.cancel_job(actor=team.manager, job=job)
    assert used(team) == Cost()


def test_a_resumed_run_draws_no_stored_noise_again_and_is_charged_once(team, crashed, draws):
    assert (1 < crashed.spent_epsilon < 7, used(team)) == (True, Cost(8, 1e-6))
    generator = resume()
    assert (finished(generator.job).attempt, repeats(draws), used(team)) == (2, 0, Cost(8, 1e-6))
    assert written(generator).note_count == 10


def test_a_second_delivery_does_nothing(team, corpus, draws):
    draws.before_second = lambda: worker.work_on(training_job().id)
    generator = trained(corpus)
    worker.work_on(generator.job.id)
    assert (repeats(draws), Charge.objects.count(), used(team)) == (0, 1, Cost(8, 1e-6))


def test_a_stalled_worker_that_wakes_after_its_run_has_ended_spends_and_leaves_nothing(team, crashed, draws):
    stalled = Run(training_job())
    generator = resume()
    worker.execute(stalled)
    assert (repeats(draws), used(team), work_folder(generator.job).exists()) == (0, Cost(8, 1e-6), False)
    assert written(generator).note_count == 10


def test_a_run_whose_checkpoints_are_lost_fails_rather_than_pay_twice(team, crashed):
    shutil.rmtree(work_folder(crashed.job))
    assert "spend its budget twice" in resume().job.error
    assert used(team) == Cost() + crashed.spent


def test_notes_added_after_the_launch_are_not_read(team, corpus, crashed):
    store_notes(None, corpus, [*clinic_notes(5, start=100), Note("late", "Seen again.", "p1")])
    generator = resume()
    assert (generator.statement.patients, generator.training_notes().count()) == (60, 120)


def test_a_run_on_a_release_is_charged_to_the_real_patients(team, corpus):
    finished(start_release(actor=team.manager, source=corpus))
    limit(team, 10, by_patient=True)
    add_opt_outs(actor=team.officer, project=team.project, patients=["p7"])
    generator = trained(Release.objects.get().corpus)
    patients = {one.external_id: one.id for one in team.project.patients.all()}
    assert [cost_to(team.project, patients[name]).epsilon for name in ("p6", "p7")] == [8, 0]
    assert generator.statement.patients == 59
    assert any("release" in line for line in generator.statement.outside)
    with pytest.raises(OverBudget):
        launch(corpus, 3)


def test_notes_with_no_patient_id_are_warned_of_in_a_release_too(team):
    corpus = team.corpus([replace(note, patient=None) for note in clinic_notes(5)])
    finished(start_release(actor=team.manager, source=corpus))
    for generator in (trained(corpus), trained(Release.objects.get().corpus)):
        assert generator.charge.unidentified
        assert "no patient id" in generator.warnings[0]
        assert "no patient id" in generator.statement.warnings[0]


def test_the_estimate_counts_patients_as_the_run_does(team):
    unnamed = [Note(f"u{n}", f"Seen for gout, visit {n % 3}.") for n in range(6)]
    corpus = team.corpus([*clinic_notes(4), *unnamed])
    census = outlook_of(Proposal(corpus, "terms", 8)).selection.census
    assert census.patients == trained(corpus).statement.patients == 7


def test_patients_who_opt_out_before_the_run_begins_are_neither_read_nor_charged(team, corpus, monkeypatch):
    add_opt_outs(actor=team.officer, project=team.project, patients=["P1"])
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "dispatch", lambda job: None)
        launch(corpus)
    add_opt_outs(actor=team.officer, project=team.project, patients=["p2"])
    generator = resume()
    assert (generator.statement.patients, generator.charge.patient_count, generator.opted_out) == (58, 58, 2)
    assert not generator.patients().filter(external_id__in=["p1", "p2"]).exists()


def test_a_run_does_not_resume_on_a_patient_who_has_opted_out(team, crashed):
    add_opt_outs(actor=team.officer, project=team.project, patients=["p2"])
    assert "opted out after it began" in resume().job.error
    assert (used(team), crashed.patients().count()) == (Cost() + crashed.spent, 60)


def test_after_an_opt_out_only_a_private_generator_still_writes(team, corpus):
    private, baseline = trained(corpus), trained(corpus, math.inf)
    add_opt_outs(actor=team.officer, project=team.project, patients=["p2"])
    assert len(sources.opted_out_since(private)) == 1
    written(private)
    with pytest.raises(ClinSynthError, match="opted out"):
        written(baseline)
