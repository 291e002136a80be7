import math
from dataclasses import asdict

import pytest

from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.budget.balances import balance_of
from apps.budget.services import OverBudget
from apps.comparison import services, sweeps
from apps.comparison.board import Board
from apps.comparison.core.groups import QUICK_LEAKAGE
from apps.comparison.splitting import split_of
from apps.comparison.sweep_plans import SweepOutlook, SweepPlan, outlook_of_sweep
from apps.comparison.sweeps import resume_sweep, start_sweep, stop_sweep
from apps.jobs import sweeper, tidying, worker
from apps.jobs.models import Job, State
from apps.releases.services import start_release
from tests.comparison.steps import clinic, plan_of
from tests.factories import api_for, client_for, finished
from tests.synthesis.steps import QUICK, limit


@pytest.fixture(autouse=True)
def few_measures(monkeypatch):
    monkeypatch.setattr(sweeps, "QUICK", (*QUICK_LEAKAGE, "documents"))
    monkeypatch.setattr(services, "AT_FIRST", (*QUICK_LEAKAGE, "documents", "crossed"))


@pytest.fixture
def queue(monkeypatch):
    """Jobs wait until the test runs the oldest."""
    monkeypatch.setattr("apps.jobs.services.dispatch", lambda job: None)

    def work(most=100):
        while most and (job := Job.objects.filter(state=State.QUEUED).order_by("created_at").first()):
            worker.work_on(job.id)
            most -= 1

    return work


def used(team):
    return balance_of(team.project).used.epsilon


def test_a_sweep_costs_what_it_said_and_is_measured_on_patients_that_it_held_out(team):
    source, api = clinic(team), api_for(team.manager)
    limit(team, 30)
    body = {"sources": [source.id], "engines": ["terms"], "epsilons": [8, 20, "inf"], "count": 60, "key": "once"}
    body |= {"held_out_share": 0.4, "label_field": "ward", "label_values": ["Heart", "Bone"]}
    body |= {"settings": {"terms": QUICK}}
    said = api.post(team.url("api:estimate-sweep"), body, format="json").json()
    assert (said["cost"]["epsilon"], said["left_after"]["epsilon"], said["held_out_patients"]) == (28, 2, 24)
    assert said["seconds"] == pytest.approx(sum(run["seconds"] for run in said["runs"]))
    assert used(team) == 0

    first, again = (api.post(team.url("api:sweeps"), body, format="json").json() for _ in range(2))
    assert first["comparison"]["id"] == again["comparison"]["id"]
    assert asdict(balance_of(team.project).used) == said["cost"]
    assert [run["is_done"] for run in first["runs"]] == [True] * 3
    assert [one["epsilon"] for one in first["corpora"]] == [8, 20, None]
    assert {one["groups"]["documents"]["result"]["tables"][0]["rows"][0][4] for one in first["corpora"]} == {24}
    crossed = {(row[1], row[3]) for row in first["crossed"]["result"]["tables"][0]["rows"]}
    assert {("Real", "Real"), ("Terms, no privacy", "Real"), ("Real plus Terms, no privacy", "Real")} <= crossed
    held_out = split_of(source, None, 0.4).patients
    for generator in team.project.generators.all():
        assert generator.patients().count() == 36
        assert not generator.patients().filter(id__in=held_out).exists()


@pytest.mark.parametrize("is_foreseen", [True, False])
def test_a_sweep_that_does_not_fit_spends_nothing(team, monkeypatch, is_foreseen):
    limit(team, 10)
    if not is_foreseen:  # As when another run takes the budget between the estimate and the launch.
        monkeypatch.setattr(SweepOutlook, "refusal", None)
    with pytest.raises(OverBudget, match="past the privacy budget"):
        start_sweep(actor=team.manager, plan=plan_of(clinic(team), [4, 8]))
    assert [rows.count() for rows in (team.project.charges, team.project.comparisons, Job.objects)] == [0, 0, 0]
    assert Entry.objects.filter(action="budget.refuse").count() == 1


def test_a_sealed_sweep_costs_nothing_and_starts_only_once_its_cost_was_shown(team):
    limit(team, 1)
    client, form = client_for(team.manager), {"sources": [clinic(team).id], "engines": ["terms"], "epsilons": "8"}
    form |= {"count": 20, "share": 40, "sealed": "on", "terms.vocabulary": "private"}
    assert "Nothing was started" in client.post(team.url("comparison:new-sweep"), form).text
    estimate = client.post(team.url("comparison:estimate-sweep"), form)
    assert "No budget" in estimate.text
    client.post(team.url("comparison:new-sweep"), form | {"seen": estimate.context["seen"]})
    comparison = team.project.comparisons.get()
    (column,) = Board(comparison).columns
    assert (used(team), column.corpus.sealed, column.contender.standing) == (0, True, "sealed")
    assert client.get(team.url("comparison:table", comparison.id, "figures")).status_code == 200
    assert client.get(team.url("comparison:table", comparison.id, "pairs")).status_code == 404


def test_a_second_click_leads_to_the_sweep_that_the_first_one_paid_for(team, queue):
    limit(team, 12)
    client, form = client_for(team.manager), {"sources": [clinic(team).id], "engines": ["terms"], "epsilons": "8"}
    form |= {"count": 20, "share": 40, "key": "once", "terms.vocabulary": "private"}
    form["seen"] = client.post(team.url("comparison:estimate-sweep"), form).context["seen"]
    places = {client.post(team.url("comparison:new-sweep"), form).get("Location") for _ in range(2)}
    assert (places, used(team)) == ({team.project.comparisons.get().get_absolute_url()}, 8)


def test_stopping_frees_what_was_not_spent_and_trained_generators_carry_on(team, queue):
    comparison = start_sweep(actor=team.manager, plan=plan_of(clinic(team), [4, 8]))
    assert used(team) == 12
    with pytest.raises(ClinSynthError, match="still working"):
        services.delete_comparison(actor=team.manager, comparison=comparison)
    queue(1)
    stop_sweep(actor=team.manager, sweep=comparison.sweep)
    queue()
    assert (used(team), Board(comparison).is_running, Board(comparison).columns) == (4, False, [])

    client_for(team.manager).post(team.url("comparison:resume", comparison.id))
    queue()
    assert (used(team), [run.is_done for run in Board(comparison).runs]) == (4, [True, False])
    with pytest.raises(ClinSynthError, match="needs a new sweep"):
        resume_sweep(actor=team.manager, sweep=comparison.sweep)


def test_a_restart_between_two_steps_neither_loses_nor_repeats_one(team, queue, monkeypatch):
    comparison = start_sweep(actor=team.manager, plan=plan_of(clinic(team)))
    with monkeypatch.context() as died:
        died.setattr(tidying, "tidy", lambda job_id: None)
        queue()
    assert Board(comparison).is_running
    sweeper.sweep()
    queue()
    Job.objects.update(tidied=False)
    sweeper.sweep()
    assert [run.is_done for run in Board(comparison).runs] == [True]
    assert Job.objects.count() == 3


def test_runs_on_a_release_hold_out_its_real_patients_and_seqgan_runs_once(team):
    source = clinic(team)
    finished(start_release(actor=team.manager, source=source))
    release = team.project.releases.get().corpus
    outlook = outlook_of_sweep(SweepPlan([source, release], ["terms", "seqgan"], [1, 8], held_out_share=0.4))
    assert sorted(run.proposal.epsilon for run in outlook.runs) == [1, 1, 8, 8, math.inf, math.inf]
    assert {run.outlook.selection.census.patients for run in outlook.runs} == {36}
    assert (outlook.terms.real, outlook.cost.epsilon) == (source, 18)


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"held_out_share": 0.1}, "Too few notes would be held out"),
        ({"epsilons": [0]}, "must be above 0"),
        ({"epsilons": [math.nan]}, "must be above 0"),
        ({"epsilons": range(1, 26)}, "at most 24 runs"),
        ({"count": 5}, "from 20 to"),
        ({"label_values": ["Heart"]}, "not among the public values"),
    ],
)
def test_a_sweep_that_could_not_be_compared_is_refused_before_it_spends(team, changes, says):
    with pytest.raises(ClinSynthError, match=says):
        start_sweep(actor=team.manager, plan=plan_of(clinic(team), **changes))
    assert not team.project.charges.exists()
