import json
import logging

import pytest
from django.db import OperationalError
from django.test import Client

from apps.base.logs import DiscreetFormatter, JsonFormatter
from apps.ml.pretrained import locate
from apps.projects import invitations
from tests.factories import api_for, client_for

SECRET = "Zebedee"


def failing(monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(invitations, "find", fail)
    monkeypatch.setattr(invitations, "invite", fail)


@pytest.mark.parametrize("formatter", [DiscreetFormatter, JsonFormatter])
def test_a_failed_request_is_logged_by_its_route_without_its_link_or_the_errors_text(
    site, caplog, monkeypatch, formatter
):
    caplog.set_level(logging.INFO)
    failing(monkeypatch, KeyError(SECRET))
    assert Client(raise_request_exception=False).get(f"/join/{SECRET}/").status_code == 500
    lines = [formatter().format(logging.makeLogRecord({**vars(one), "exc_text": None})) for one in caplog.records]
    assert "KeyError" in lines[0]
    assert all("projects:join" in line and SECRET not in line for line in lines)
    if formatter is JsonFormatter:
        assert json.loads(lines[-1])["status"] == 500


def test_metrics_need_their_token_and_hold_nothing_that_was_typed(team, settings):
    def scrape(token):
        return Client().get("/metrics", headers={"Authorization": f"Bearer {token}"})

    assert scrape("").status_code == 404
    settings.METRICS_TOKEN = "scrape"
    assert scrape("é").status_code == 404
    client_for(team.manager).get(team.url("projects:overview") + f"?q={SECRET}")
    Client().generic(SECRET, f"/{SECRET}/")
    text = scrape("scrape").text
    assert 'method="GET",route="projects:overview",status="2xx"' in text
    assert SECRET.lower() not in text.lower()
    assert str(team.project.id) not in text


@pytest.mark.parametrize(
    ("error", "status", "reason"), [(OSError(28, SECRET), 507, "disk is full"), (OperationalError(SECRET), 503, "busy")]
)
def test_a_fault_of_the_machine_is_named_by_page_and_api(team, monkeypatch, error, status, reason):
    failing(monkeypatch, error)
    for answer in (
        Client().get("/join/x/"),
        api_for(team.manager).post(team.url("api:invitations"), {"role": "reader"}),
    ):
        assert (answer.status_code, reason in answer.text, SECRET in answer.text) == (status, True, False)


def test_a_model_in_the_sites_folder_takes_the_place_of_the_hubs(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINSYNTH_MODELS", str(tmp_path))
    (folder := tmp_path / "owner" / "model").mkdir(parents=True)
    (folder / "config.json").write_text("{}")
    assert (locate("owner/model"), locate("owner/other")) == (str(folder), "owner/other")
