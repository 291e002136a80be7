"""The engines that need a model, through the site."""

import pytest

from apps.budget.balances import balance_of
from apps.budget.core.costs import Cost
from apps.ml.memory import OutOfMemoryError
from tests.factories import api_for, client_for
from tests.synthesis.core.tiny import save_gpt2
from tests.synthesis.steps import LABELLED, clinic_notes, launch, limit, trained, written

TINY = {"base_model": "tiny", "chunk_tokens": 12, "note_tokens": 10, "epochs": 1, "batch_patients": 8}


@pytest.fixture
def corpus(team, settings, tmp_path):
    settings.MODELS_FOLDER = tmp_path / "models"
    save_gpt2(settings.MODELS_FOLDER / "tiny")
    return team.corpus(clinic_notes(4))


def test_a_tuned_model_keeps_the_servers_paths_to_itself_and_survives_their_moving(team, corpus, settings, tmp_path):
    generator = trained(corpus, engine="finetune", settings=TINY, **LABELLED)
    described = api_for(team.officer).get(team.url("api:generator", generator.id)).text
    assert ("base model tiny " in described, str(tmp_path) in described) == (True, False)
    assert "Too few patients" in generator.warnings[0]
    settings.MODELS_FOLDER = settings.MODELS_FOLDER.rename(tmp_path / "moved")
    assert written(generator, 2, sampling={"top_k": 5}).note_count == 2


def test_the_note_as_the_unit_is_never_charged_or_shown_as_private(team, corpus):
    limit(team, 1)
    generator = trained(corpus, engine="finetune", settings=TINY | {"unit": "note"})
    assert (generator.name[-11:], written(generator, 1).protection) == ("not private", "unprotected")
    assert (generator.patients().count(), balance_of(team.project).used) == (4, Cost())
    for url in (generator.get_absolute_url(), team.url("synthesis:statement", generator.id)):
        page = client_for(team.officer).get(url).text
        assert ("Not private" in page, "ε = 8" in page) == (True, False)


def test_a_damaged_model_or_too_little_memory_spends_nothing(team, corpus, settings, monkeypatch):
    def too_little(*_):
        raise OutOfMemoryError("the model needs more memory")

    with monkeypatch.context() as patch:
        patch.setattr("apps.synthesis.core.language.models.require_memory", too_little)
        assert "more memory" in launch(corpus, engine="finetune", settings=TINY).job.error
    (settings.MODELS_FOLDER / "tiny" / "model.safetensors").unlink()
    assert "cannot be loaded" in launch(corpus, engine="steered", settings=TINY).job.error
    assert balance_of(team.project).used == Cost()
