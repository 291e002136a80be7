import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import pytest

from apps.corpora.core.kinds import Kind
from apps.taggers.confined import checked, located
from apps.taggers.core.engines import ENGINES
from apps.taggers.core.pipeline import budget_point
from apps.taggers.core.settings import SettingError
from apps.taggers.models import Evaluation, Tagger
from apps.taggers.services import start_evaluation
from apps.taggers.tagging import load_tagger
from apps.taggers.training import parts_of
from tests.factories import api_for, client_for, finished, ward_notes


def test_every_engine_and_setting_is_offered(team):
    team.corpus(ward_notes(1))
    listed = api_for(team.manager).get(team.url("api:engines")).json()["engines"]
    assert [engine["name"] for engine in listed] == list(ENGINES)
    page = client_for(team.manager).get(team.url("taggers:train")).text
    for engine in listed:
        assert all(f'name="{engine["name"]}.{one["name"]}"' in page for one in engine["settings"] if engine["trains"])


def test_settings_reach_the_engine_and_a_wrong_one_is_marked_on_its_field(team):
    client, url = client_for(team.manager), team.url("taggers:train")
    fields = {"layers": team.corpus(ward_notes(12)).layers.get().id, "engine": "crf", "crf.iterations": "5"}
    assert 'id="id_crf.folds_error"' in client.post(url, fields | {"crf.folds": "many"}).text
    client.post(url, fields | {"crf.folds": "2"})
    tagger = Tagger.objects.get()
    assert (tagger.settings["iterations"], tagger.leak_curve.folds) == (5, 2)


@pytest.fixture
def models(settings, tmp_path, monkeypatch):
    for folder in ("models/owner/encoder", "elsewhere"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "config.json").write_text("{}")
    settings.MODELS_FOLDER = tmp_path / "models"
    monkeypatch.chdir(tmp_path)
    return settings.MODELS_FOLDER


def test_a_model_is_a_name_or_a_folder_that_the_site_offers(models):
    for name, given in (("owner/encoder", str(models / "owner/encoder")), ("owner/other-1.5", "owner/other-1.5")):
        stored = checked("transformer", {"base_model": name})
        assert (stored["base_model"], located("transformer", stored)["base_model"]) == (name, given)


@pytest.mark.parametrize("engine", ["transformer", "ensemble"])
def test_no_other_path_is_accepted(models, engine):
    for name in (
        str(models.parent / "elsewhere"),
        "elsewhere",
        "../elsewhere",
        "owner/..",
        "~/model",
        "a/b/c",
        "C:\\m",
    ):
        with pytest.raises(SettingError, match="No other path"):
            checked(engine, {"base_model": name})


@pytest.mark.parametrize("spelling", ["base_model", "base-model", " base_model"])
def test_a_members_own_setting_is_no_way_round(models, spelling):
    given = {"members": "crf,transformer", "member_settings": f"transformer.{spelling}=elsewhere"}
    used = None
    with suppress(SettingError):
        used = parts_of("ensemble", checked("ensemble", given))["transformer"]["base_model"]
    assert used != "elsewhere"


def test_the_web_server_offers_every_engine_without_importing_torch():
    code = """
import sys, django
django.setup()
import clinsynth_web.urls
from apps.lab.plans import Contender
from apps.taggers.core.engines import ENGINES
assert sum(Contender.of(engine).models for engine in ENGINES) > 0
sys.exit(" ".join({"torch", "transformers"} & set(sys.modules)) or 0)
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


def test_a_combined_tagger_has_met_its_members_patients_and_outlives_them(team):
    api, layer = api_for(team.manager), team.corpus(ward_notes(4)).layers.get()
    member = api.post(team.url("api:taggers"), {"layers": [layer.id]}).json()["result"]["tagger"]
    url = team.url("api:combine-taggers")
    assert "from two" in api.post(url, {"taggers": [member, member]}).json()["detail"]
    ensemble = Tagger.objects.get(id=api.post(url, {"taggers": [member], "rules": True}).json()["result"]["tagger"])
    api.delete(team.url("api:tagger", member))
    finished(start_evaluation(actor=team.manager, gold=layer, tagger=ensemble))
    evaluation = Evaluation.objects.get()
    assert (ensemble.engine, evaluation.seen_patients, evaluation.scores["leaks"]) == ("ensemble", 4, 0)


def test_the_slider_and_the_api_give_the_point_that_tagging_uses_for_the_same_kinds(team):
    api, layer = api_for(team.manager), team.corpus(ward_notes(12)).layers.get()
    api.post(team.url("api:taggers"), {"layers": [layer.id], "settings": {"iterations": 8, "folds": 2}})
    tagger = Tagger.objects.get()
    url, stored = team.url("api:budget", tagger.id), load_tagger(team.project, tagger)
    for kinds in ([], [Kind.DATE]):
        budget = api.get(url, {"kinds": kinds}).json()["steps"][-1]
        answer = api.get(url, {"kinds": kinds, "max_leak_rate": budget}).json()
        assert answer["point"] == asdict(budget_point(stored, budget, kinds=kinds or None))
        asked = {"tagger": tagger.id, "kinds": kinds, "max_leak_rate": round(budget * 100, 2)}
        assert client_for(team.officer).get(team.url("taggers:budget"), asked).json()["point"] == answer["point"]
    refused = api.get(url, {"max_leak_rate": 0.001}).json()
    assert (refused["kept"], refused["point"], "gold" in refused["explanation"].lower()) == (False, None, True)
