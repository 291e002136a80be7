from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from apps.budget.models import Charge
from apps.demo import synthesis_steps
from tests.factories import api_for
from tests.oversight.approving import approved
from tests.synthesis.steps import LABELLED, QUICK, clinic_notes, limit


@pytest.fixture
def body(team):
    source = str(team.corpus(clinic_notes()).id)
    return {"source": source, "engine": "terms", "epsilon": 8, "settings": QUICK, **LABELLED}


def test_from_a_budget_to_synthetic_notes(team, body):
    manager, officer = api_for(team.manager), api_for(team.officer)
    assert officer.get(team.url("api:privacy-budget")).json()["left"] is None
    for epsilon in (5, 10):
        assert officer.post(team.url("api:budget-limits"), {"epsilon": epsilon}).status_code == 201
    history = manager.get(team.url("api:budget-limits")).json()["results"]
    assert [(one["epsilon"], one["delta"]) for one in history] == [(10, 1e-6), (5, 1e-6)]

    outlook = manager.post(team.url("api:estimate-generator"), body).json()
    assert (outlook["patients"], outlook["notes"], outlook["refusal"]) == (60, 120, None)
    assert outlook["left_after"] == {"epsilon": 2, "delta": 2e-7}
    assert not Charge.objects.exists()

    job = manager.post(team.url("api:generators"), body).json()
    generator = officer.get(team.url("api:generator", job["generator"])).json()
    assert (generator["is_ready"], generator["protection"], job["result"]["generator"]) == (
        True,
        "private",
        generator["id"],
    )
    assert (generator["statement"]["unit"], generator["statement"]["epsilon"]) == ("patient", 8)
    assert generator["charge"]["counted"] == {"epsilon": 8, "delta": 8e-7}
    assert officer.get(team.url("api:privacy-budget")).json()["patients"] == [
        {"epsilon": 8, "delta": 8e-7, "patients": 60}
    ]

    asked = {"count": 6, "sampling": {"note_terms": 2}}
    corpus = manager.post(team.url("api:write-notes", generator["id"]), asked).json()["result"]["corpus"]
    approved(team, team.project.corpora.get(id=corpus))
    notes = manager.get(team.url("api:notes", corpus)).json()["results"]
    assert [len(note["text"].split()) for note in notes] == [2] * 6
    assert officer.get(team.url("api:generators")).json()["results"][0]["corpora"][0]["corpus"] == corpus

    refusal = manager.post(team.url("api:estimate-generator"), body).json()["refusal"]
    refused = manager.post(team.url("api:generators"), body)
    assert (refused.status_code, refused.json()["detail"]) == (400, refusal)
    assert manager.post(team.url("api:generators"), body | {"sealed": True}).status_code == 202


@pytest.mark.parametrize("change", [{"epsilon": None}, {"epsilon": True}, {"epsilon": "nan"}, {"seald": True}])
def test_a_slip_never_passes_for_a_run(team, body, change):
    assert api_for(team.manager).post(team.url("api:generators"), body | change).status_code == 400
    assert not Charge.objects.exists()


def test_no_privacy_is_asked_for_by_name_and_has_no_epsilon(team, body):
    api = api_for(team.manager)
    limit(team, 1)
    job = api.post(team.url("api:generators"), body | {"epsilon": "inf"}).json()
    generator = api.get(team.url("api:generator", job["generator"])).json()
    assert (generator["protection"], generator["statement"]["is_private"]) == ("unprotected", False)
    assert (generator["plan"]["epsilon"], generator["charge"]["reserved"]) == (None, None)


@pytest.mark.parametrize("total", [{"epsilon": 0}, {"epsilon": "nan"}, {"epsilon": "inf"}, {"epsilon": 1, "delta": 1}])
def test_a_total_must_mean_something(team, total):
    assert api_for(team.officer).post(team.url("api:budget-limits"), total).status_code == 400


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("key", "statuses", "runs"), [({}, [202, 202, 400, 400], 2), ({"key": "retried"}, [202] * 4, 1)]
)
def test_launches_sent_together_stay_within_the_total(team, body, monkeypatch, key, statuses, runs):
    def post(api):
        try:
            return api.post(team.url("api:generators"), body | key | {"epsilon": 4}).status_code
        finally:
            connection.close()

    monkeypatch.setattr("apps.jobs.services.dispatch", lambda job: None)
    limit(team, 10)
    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(post, [api_for(team.manager) for _ in range(4)])) == statuses
    assert Charge.objects.count() == team.project.generators.count() == team.project.jobs.count() == runs


def test_the_demos_step_spends_once_however_often_it_runs(team):
    corpus = team.corpus(clinic_notes())
    assert team.officer  # Who sets the budget.
    assert synthesis_steps.play(corpus) == synthesis_steps.play(corpus)
    counts = (team.project.budget_limits.count(), Charge.objects.count(), team.project.corpora.count())
    assert counts == (1, 1, 2)
