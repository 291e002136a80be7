"""Drawing and reading an audit sample, by page and by API."""

import pytest

from apps.annotation.models import Assignment
from apps.oversight.models import AuditSample
from tests.factories import api_for, client_for
from tests.oversight.sampling import MISSED, annotate, audited, clinic, release_of


def test_the_form_shows_the_cost_first_and_the_page_shows_leaks_only_at_the_end(team):
    release, client = release_of(team, clinic(team, 3, leaking=range(3))), client_for(team.manager)
    assert b"has not been audited" in client.get(team.url("oversight:audit", release.id)).content
    url = team.url("oversight:new-sample", release.id)
    page = client.get(url, {"tier": "public"})
    assert (page.context["form"]["bound"].value(), page.context["outlook"].chosen.design.patients) == ("1", 3)
    filled = {"bound": 50, "patients": 2, "double_share": 0}
    assert b"For 2 of 3 patients" in client.post(url, filled, headers={"HX-Request": "true"}).content
    assert b"needs two annotators" in client.post(url, {**filled, "double_share": 20}).content
    assert not AuditSample.objects.exists()
    sample_page = client.post(url, filled).url
    sample = annotate(team, AuditSample.objects.get(), most=1)
    assert MISSED.encode() not in client.get(sample_page).content
    assert api_for(team.officer).get(team.url("api:sample-leaks", sample.id)).json()["count"] == 0
    assert b"Delete the batch" not in client.get(sample.batch.get_absolute_url()).content
    annotate(team, sample)
    assert client.get(sample_page).content.count(MISSED.encode()) == 2
    assert b"2 real identifiers that samples found" in client.get(team.url("oversight:audit", release.id)).content
    assert b"2 of 2 patients had a leak" in client.get(release.get_absolute_url()).content
    assert client.post(team.url("oversight:fix-from-sample", sample.id)).url == team.url("releases:fixes", release.id)
    assert b"This sample is spent" in client.get(sample_page).content


def test_the_api_sizes_draws_reports_and_spends(team):
    release, api = release_of(team, clinic(team, 2, leaking=[1])), api_for(team.manager)
    url = team.url("api:release-audit", release.id)
    assert api.get(url).json() == {"bounds": None}
    cost = api.post(team.url("api:sample-cost", release.id), {"bound": 0.01}, format="json").json()
    assert (cost["chosen"]["patients"], cost["chosen"]["effort"]["timed_notes"]) == (2, 0)
    drawn = api.post(url, {"bound": 0.01}, format="json").json()
    assert drawn["figures"] is None
    annotate(team, AuditSample.objects.get())
    assert api.get(url).json()["bounds"]["figures"]["patients"] == {"found": 1, "of": 2, "value": 0.5, "upper": 0.5}
    assert "No patient" in api.post(url, {"bound": 0.01}, format="json").json()["detail"]
    [leaking] = api.get(team.url("api:sample-leaks", drawn["id"])).json()["results"]
    assert [leak["label"] for leak in leaking["leaks"]] == ["DOCTOR"]
    spent = api.post(team.url("api:spend-sample", drawn["id"]), {"use": "training"}, format="json").json()
    assert spent["why_spent"] == "its gold was used for training"
    assert "higher bound" in api.post(url, {"bound": 0.01, "expected": 0.02}, format="json").json()["detail"]
    for wish in ({"bound": 0}, {"bound": "nan"}, {"bound": 0.1, "cap": 0}):
        assert api.post(url, wish, format="json").status_code == 400


def test_the_cost_is_at_the_projects_own_pace(team):
    release = release_of(team, clinic(team, 9))
    audited(team, release, 5)
    Assignment.objects.update(active_seconds=90)
    wish = {"bound": 0.01, "patients": 4}
    cost = api_for(team.manager).post(team.url("api:sample-cost", release.id), wish, format="json").json()
    assert cost["chosen"]["effort"]["hours"] == pytest.approx(4 * 90 / 3600)
    assert (cost["look"], cost["confidence"]) == (2, 0.995)
