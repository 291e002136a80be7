"""Canary grids and audits, through the site."""

import csv
import io
from dataclasses import replace

import pytest
from django.apps import apps
from django.utils import timezone

from apps.budget.balances import balance_of
from apps.budget.core.costs import Cost
from apps.comparison.canaries import evidence_of, evidence_of_all, tasks
from apps.comparison.canaries.services import outlook_of, start_trial
from apps.comparison.core.audit import Audit
from apps.comparison.core.canaries import grid
from apps.comparison.core.canaries.reading import LEARNT_UNWRITTEN
from apps.comparison.models import Trial
from apps.jobs import worker
from apps.jobs.models import Job
from apps.synthesis.core.plans import Plan
from tests.comparison.core.few_words import few_words  # noqa: F401
from tests.comparison.core.notes import make_notes
from tests.comparison.trials import small_grid, stored_trial
from tests.factories import api_for, client_for, finished
from tests.synthesis.steps import QUICK, limit, trained

FORM = {
    **{"engine": "terms", "terms.vocabulary": "private", "notes": 500, "written": 20, "candidates": 32, "key": "once"},
    **{"canary_name": "Quorvath", "condition": "<b>gout</b>", "sentence": "{name} has {condition}."},
    **{"counts": "40", "epsilons": "8", "arrangements": ["per-note", "per-patient", "spread"]},
}


@pytest.fixture
def corpus(team):
    return team.corpus(make_notes("real", 100, sentences=(1, 1)))


def rows_of(response):
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_a_grid_is_sealed_costs_nothing_and_leaves_its_canary_nowhere(team, corpus, settings):
    limit(team, 1)
    client, given = client_for(team.manager), FORM | {"source": corpus.id}
    before = list(corpus.notes.values_list("text", "patient"))
    assert "2 trainings for 3 cells" in client.post(team.url("comparison:estimate-grid"), given).text
    public = given | {"terms.vocabulary": "public"}
    assert "an invented name has no way out" in client.post(team.url("comparison:estimate-grid"), public).text
    assert not Trial.objects.exists()
    for _ in range(2):
        page = client.post(team.url("comparison:new-grid"), given, follow=True).text
    trial, charge = Trial.objects.get(), team.project.charges.get()
    finished(trial.job)
    assert ("No unit protects this" in page, "the name never came back" in page, "<b>gout" in page) == (
        True,
        True,
        False,
    )
    assert (charge.protection, bool(charge.settled_at), balance_of(team.project).used) == ("sealed", True, Cost())
    assert trial.get_absolute_url() in client.get(team.url("budget:ledger")).text

    assert (list(corpus.notes.values_list("text", "patient")), team.project.corpora.count()) == (before, 1)
    holders = {model for model in apps.get_models() if "quorvath" in str(list(model._base_manager.values())).lower()}
    assert holders == {Trial, type(trial.provenance)}
    assert not [path for path in (settings.HOME / "files").rglob("*") if path.is_file()]

    rows = rows_of(client_for(team.officer).get(team.url("comparison:trial-table", trial.id)))
    cells = api_for(team.officer).get(team.url("api:canary-grid", trial.id)).json()["cells"]
    assert [int(row["Name"]) for row in rows] == [cell["name"] for cell in cells]
    assert [(cell["name"] > 0, cell["is_protected"]) for cell in cells] == [(True, False), (False, True), (True, False)]
    assert "no language model" in cells[0]["exposure"]["reason"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"counts": "0, 90"}, "cannot go into 90 notes, since a run learns from only 80"),
        ({"counts": "many"}, "such as 0, 50, 200"),
        ({"epsilons": "8, nan"}, "must be above 0"),
        ({"sentence": "{name} {0.__class__}"}, "must hold the gaps"),
        ({"engine": "seqgan"}, "adds no noise"),
        ({"engine": "finetune", "finetune.base_model": "/etc"}, "No other path"),
    ],
)
def test_a_bad_grid_is_refused_before_it_starts(team, corpus, change, message):
    page = client_for(team.manager).post(team.url("comparison:new-grid"), FORM | {"source": corpus.id} | change)
    assert (message in page.text, Trial.objects.count(), team.project.charges.count()) == (True, 0, 0)


def interrupted(team, corpus, monkeypatch):
    """A grid whose process died in its second run, and the runs that have been started."""
    started, run = [], grid._run

    def dying(design, spot, *rest):
        started.append(spot.key)
        if len(started) == 2:
            raise KeyboardInterrupt
        return run(design, spot, *rest)

    monkeypatch.setattr(grid, "_run", dying)
    with monkeypatch.context() as patch:
        patch.setattr("apps.jobs.services.dispatch", lambda job: None)
        trial = start_trial(actor=team.manager, outlook=outlook_of(corpus, small_grid(epsilons=[8])))
    Job.objects.filter(id=trial.job_id).update(state="running", attempt=1)
    with pytest.raises(KeyboardInterrupt):
        tasks.run_trial(tasks.Run(Job.objects.get(id=trial.job_id)))
    Job.objects.filter(id=trial.job_id).update(state="queued")
    return trial, started


def test_a_grid_shows_what_it_has_and_resumes_without_repeating_it(team, corpus, monkeypatch):
    trial, started = interrupted(team, corpus, monkeypatch)
    client = client_for(team.manager)
    page = client.get(trial.get_absolute_url()).text
    assert ("Under way" in page, "One patient, per-note unit" in page) == (True, True)
    polls = (client.get(team.url("comparison:trial-progress", trial.id), {"shown": shown}) for shown in (0, 2))
    assert ["HX-Refresh" in poll.headers for poll in polls] == [True, False]
    worker.work_on(trial.job_id)
    finished(trial.job)
    assert (started[1:], len(Trial.objects.get().cells)) == (["per-patient-30-8.0"] * 2, 3)


def test_those_who_opted_out_are_not_read_and_one_more_stops_a_resumption(team, corpus, monkeypatch):
    notes = list(corpus.notes.order_by("id"))
    corpus.notes.filter(id=notes[0].id).update(withheld_at=timezone.now())
    trial, _ = interrupted(team, corpus, monkeypatch)
    patients = team.project.charges.get().patients()
    assert (patients.count(), notes[0].patient in patients) == (99, False)
    corpus.notes.filter(id=notes[1].id).update(withheld_at=timezone.now())
    worker.work_on(trial.job_id)
    page = client_for(team.manager).get(trial.get_absolute_url()).text
    assert ("a patient opted out" in page, "It did not finish" in page) == (True, True)


def test_an_audit_gives_its_bound_beside_the_claim(team, corpus):
    api, given = api_for(team.manager), {"source": str(corpus.id), "engine": "terms", "epsilon": 8, "canaries": 60}
    assert api.post(team.url("api:epsilon-audits"), given, format="json").status_code == 400
    given["guesses"] = 20
    assert (
        "cannot refute" in api.post(team.url("api:estimate-epsilon-audit"), given, format="json").json()["warnings"][0]
    )
    trial = api.post(team.url("api:epsilon-audits"), given, format="json").json()["trial"]
    audit = api.get(team.url("api:epsilon-audit", trial)).json()
    assert (audit["epsilon"], audit["control"]["bound"], audit["flagged"]) == (8, audit["reach"], False)
    assert "A bound of 0 proves nothing" in client_for(team.officer).get(team.url("comparison:trial", trial)).text
    claimed, _ = rows_of(api.get(team.url("api:epsilon-audit-table", trial)))
    assert float(claimed["Lower bound on epsilon"]) == audit["claimed"]["bound"]
    assert (team.project.corpora.count(), corpus.notes.count(), balance_of(team.project).used) == (1, 100, Cost())


def test_evidence_is_the_worst_that_bears_on_the_generator(team, corpus, django_assert_num_queries):
    generator, other = trained(corpus), team.corpus(make_notes("other", 3), "Other")
    plan = Plan("terms", 8, settings=QUICK)
    stored_trial(corpus, replace(small_grid(), plan=Plan("terms", 8)), found=9)
    stored_trial(corpus, small_grid(epsilons=[16]), found=9)
    stored_trial(corpus, Audit(replace(plan, epsilon=1)), found=0.5)
    assert (evidence_of(generator).canaries, evidence_of(generator).audit) == (None, None)

    stored_trial(corpus, small_grid(), state="running")
    assert evidence_of(generator).canaries.state == "running"
    stored_trial(other, small_grid())
    found = evidence_of(generator).canaries
    assert (found.state, found.on_this_data, found.value, round(found.upper, 3)) == ("measured", False, 0, 0.139)
    assert "never came back even without privacy" in found.cautions[0]

    bad = stored_trial(other, small_grid(), found=2, state="cancelled")
    stored_trial(corpus, Audit(replace(plan, epsilon=1)), found=3)
    stored_trial(corpus, small_grid())
    stored_trial(corpus, Audit(plan), found=1)
    Trial.objects.filter(source=other).update(source=None)
    with django_assert_num_queries(1):
        evidence = evidence_of_all([generator])[generator.id]
    assert (evidence.canaries.link, evidence.canaries.value, evidence.audit.value) == (bad.get_absolute_url(), 0.1, 3)
    client = client_for(team.manager)
    assert client.get(team.url("comparison:canaries-of", generator.id)).text.count("Leak found") == 2
    assert "has been deleted" in client.get(bad.get_absolute_url()).text
    form = client.get(evidence.canaries_link).context["form"]
    assert (form["terms.vocabulary"].value(), form["epsilons"].value()) == ("private", "8, inf")


def test_harm_on_other_notes_does_not_bury_harm_on_the_generators_own(team, corpus):
    own = stored_trial(corpus, small_grid(), found=2, state="cancelled")
    stored_trial(team.corpus(make_notes("other", 3), "Other"), small_grid(), found=9)
    assert evidence_of(trained(corpus)).canaries.link == own.get_absolute_url()


@pytest.mark.usefixtures("no_time_between_requests")
def test_the_list_takes_the_same_queries_however_long(team, corpus, django_assert_max_num_queries):
    client = client_for(team.officer)
    assert "No engine has been tested yet" in client.get(team.url("comparison:canaries")).text
    for _ in range(15):
        stored_trial(corpus, small_grid(), found=1)
    with django_assert_max_num_queries(14):
        assert client.get(team.url("comparison:canaries")).text.count("Came back despite ε") == 15


def test_a_canary_that_came_back_through_more_noise_counts_for_less(team, corpus):
    generator, tighter = trained(corpus), Plan("terms", 8, 1e-8, settings=QUICK)
    assert generator.plan.delta > tighter.delta
    for design in (small_grid(epsilons=[1]), replace(small_grid(), plan=tighter)):
        stored_trial(corpus, design)
        assert evidence_of(generator).canaries is None
        stored_trial(corpus, design, found=2)
        assert evidence_of(generator).canaries.flagged
        Trial.objects.all().delete()


@pytest.mark.parametrize(("planted", "unplanted", "is_said"), [(8, 0.3, True), (6, 0.3, False), (8, 7, False)])
def test_a_canary_that_is_learnt_but_never_written_is_cautioned(team, corpus, planted, unplanted, is_said):
    trial = stored_trial(corpus, small_grid(counts=[0, 30]))
    for spot in trial.design.spots:
        cell = trial.outcomes[spot.key]
        cell["run"], cell["figures"][0]["value"] = spot.key, planted if spot.count else unplanted
    trial.save()
    found = evidence_of(trained(corpus)).canaries
    assert (found.flagged, LEARNT_UNWRITTEN in found.cautions) == (False, is_said)


def test_a_refuted_claim_counts_against_its_engine_at_any_settings(team, corpus):
    generator, audit = trained(corpus), Audit(Plan("terms", 8, 1e-8, settings={**QUICK, "patient_terms": 7}))
    stored_trial(corpus, audit, found=1)
    stored_trial(corpus, Audit(Plan("finetune", 1)), found=3)
    assert evidence_of(generator).audit is None
    stored_trial(corpus, replace(audit, plan=replace(audit.plan, epsilon=1)), found=3)
    found = evidence_of(generator).audit
    assert (found.flagged, "It was made with other settings of this engine." in found.cautions) == (True, True)


def test_the_list_counts_a_name_that_came_back_without_its_condition(team, corpus):
    trial = stored_trial(corpus, small_grid(epsilons=[8]), found=2)
    for cell in trial.outcomes.values():
        cell["counts"]["both"] = 0
    trial.save()
    assert "Came back in 3 of 3 cells" in client_for(team.officer).get(team.url("comparison:canaries")).text
