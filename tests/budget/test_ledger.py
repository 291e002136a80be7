import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest
from django.db import connection

from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.budget import services
from apps.budget.balances import balance_of, cost_to, patients_by_cost
from apps.budget.core.costs import Cost
from apps.budget.models import Charge
from apps.budget.services import OverBudget, set_limit, settle, spend
from apps.corpora.services import delete_corpus
from apps.jobs.models import Job, State
from tests.budget.runs import run_on
from tests.factories import Team, finished, ward_notes


@pytest.fixture
def corpus(team):
    return team.corpus(ward_notes(4))


def limit(team, epsilon, delta=1e-6, **more):
    return set_limit(actor=team.officer, project=team.project, epsilon=epsilon, delta=delta, **more)


def used(team):
    return balance_of(team.project).used


def test_runs_before_any_total_are_not_limited_and_count_against_the_first(team, corpus):
    run_on(corpus, 500), run_on(corpus, 400)
    assert (used(team), balance_of(team.project).left) == (Cost(900, 2e-7), None)
    limit(team, 10)
    assert balance_of(team.project).left.epsilon == 0
    with pytest.raises(OverBudget):
        run_on(corpus, 0.01)


def test_a_run_past_the_budget_leaves_nothing_but_the_record_of_its_refusal(team, corpus):
    limit(team, 10)
    run_on(corpus, 8)
    with pytest.raises(OverBudget, match=r"needs ε = 2\.1 and δ = 1e-07, and the project has ε = 2 and δ = 9e-07 left"):
        run_on(corpus, 2.1)
    assert (Charge.objects.count(), Job.objects.count(), Entry.objects.first().action) == (1, 1, "budget.refuse")
    run_on(corpus, 2)


def test_delta_adds_up_too(team, corpus):
    limit(team, 10)
    run_on(corpus, 1, 6e-7)
    with pytest.raises(OverBudget, match="δ = 4e-07 left"):
        run_on(corpus, 1, 6e-7)


def test_sealed_and_unprotected_runs_are_recorded_with_their_patients_and_never_charged(team, corpus):
    limit(team, 1)
    charges = [run_on(corpus, 50, sealed=True), run_on(corpus, None), run_on(corpus, None, sealed=True)]
    spend(charges[0], 50)
    assert [(one.protection, one.patients().count()) for one in charges] == [
        ("sealed", 4),
        ("unprotected", 4),
        ("sealed", 4),
    ]
    assert (used(team), patients_by_cost(team.project)) == (Cost(), [])


def test_a_run_holds_its_share_until_it_ends_and_then_keeps_what_it_spent(team, corpus):
    stopped, unstarted = run_on(corpus, 8), run_on(corpus, 1)
    for epsilon in (1, 3, 2):  # A resumed run goes back to its checkpoint.
        spend(stopped, epsilon)
    assert used(team) == Cost(9, 2e-7)
    for charge in (stopped, unstarted, stopped):
        settle(charge)
    assert used(team) == Cost(3, 1e-7)
    assert Entry.objects.filter(action="budget.settle").count() == 2
    with pytest.raises(ClinSynthError, match="settled already"):
        spend(stopped, 4)


@pytest.mark.parametrize("epsilon", [8.001, float("inf"), float("nan")])
def test_no_step_may_pass_the_reservation(corpus, epsilon):
    with pytest.raises(ClinSynthError, match="more than it reserved"):
        spend(run_on(corpus, 8), epsilon)


def test_a_launch_that_fails_reserves_nothing(team, corpus):
    with pytest.raises(ZeroDivisionError):
        run_on(corpus, 8, launch=lambda charge: 1 / 0)
    assert not Charge.objects.exists()


def test_by_patient_runs_add_up_only_where_they_overlap(team, corpus):
    others, both = team.corpus(ward_notes(4, start=4)), team.corpus(ward_notes(2, start=3))
    limit(team, 10)
    run_on(corpus, 8)
    with pytest.raises(OverBudget):
        run_on(others, 6)
    limit(team, 10, by_patient=True)
    run_on(others, 6)
    with pytest.raises(OverBudget, match="some of these patients have ε = 2 "):
        run_on(both, 3)
    run_on(both, 2)
    sums = [(cost.epsilon, count) for cost, count in patients_by_cost(team.project)]
    assert sums == [(10, 1), (8, 1), (8, 3), (6, 3)]
    assert cost_to(team.project, team.project.patients.get(external_id="p3").id) == Cost(10, 2e-7)


def test_notes_with_no_patient_id_are_charged_to_everyone(team, corpus):
    def unnamed():
        return team.corpus([replace(note, patient=None) for note in ward_notes(3)])

    limit(team, 10, by_patient=True)
    run_on(unnamed(), 6)
    for later in (unnamed(), corpus):
        with pytest.raises(OverBudget):
            run_on(later, 6)
    run_on(corpus, 3)
    with pytest.raises(OverBudget):
        run_on(unnamed(), 2)


def test_deleting_a_corpus_and_importing_it_again_starts_no_new_account(team, corpus):
    limit(team, 10, by_patient=True)
    run_on(corpus, 8)
    Job.objects.update(state=State.FAILED)
    finished(delete_corpus(actor=team.manager, corpus=corpus))
    with pytest.raises(OverBudget):
        run_on(team.corpus(ward_notes(4)), 8)


def test_another_projects_runs_do_not_count(team, corpus):
    run_on(Team(prefix="other-").corpus(ward_notes(4)), 8)
    assert used(team) == Cost()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("by_patient", [False, True])
def test_launches_at_the_same_moment_never_pass_the_total(team, corpus, monkeypatch, by_patient):
    limit(team, 10, by_patient=by_patient)
    everyone_has_read = threading.Barrier(8)

    def balance_then_wait(*arguments):
        """If launches could read the balance side by side, all eight would meet here, and all would find room."""
        balance = balance_of(*arguments)
        with suppress(threading.BrokenBarrierError):
            everyone_has_read.wait(0.5)
        return balance

    def launch(_):
        try:
            return bool(run_on(corpus, 3))
        except OverBudget:
            return False
        finally:
            connection.close()

    monkeypatch.setattr(services, "balance_of", balance_then_wait)
    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(launch, range(8))) == 3
    assert (used(team), Job.objects.count()) == (Cost(9, 3e-7), 3)
