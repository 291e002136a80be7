import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from apps.ml.pretrained import ModelError
from apps.synthesis.core import store
from apps.synthesis.core.generator import perplexity_of
from apps.synthesis.core.language import models as models_module
from apps.synthesis.core.language.costs import Shape, guess_shape
from apps.synthesis.core.language.decoding import Draft, complete, sample
from apps.synthesis.core.language.models import load_language_model
from apps.synthesis.core.language.writing import reference_losses
from apps.synthesis.core.training import train
from apps.taggers.core.settings import SettingError
from tests.synthesis.core.tiny import WORDS, make_notes, make_plan, save_gpt2

GREEDY = {"note_tokens": 12, "top_k": 1, "top_p": 1, "temperature": 1, "repeat_penalty": 0}
FAMILIES = ["gpt2", "llama", "mistral"]


@pytest.fixture(scope="module")
def tuned(models, tmp_path_factory):
    plan = make_plan("finetune", math.inf, model=models["gpt2"], epochs=6, learning_rate=0.03, rank=8)
    notes = [replace(note, text=note.text.removeprefix("The patient has")) for note in make_notes()]
    torch.manual_seed(0)
    return train(plan, notes, tmp_path_factory.mktemp("tuned"))


def own_share(notes):
    """Of the label words in the notes, the share that belong to the note's own label."""
    found = [(label == note.meta["ward"]) for note in notes for label in WORDS for w in WORDS[label] if w in note.text]
    assert len(found) >= len(notes) / 4
    return np.mean(found)


@pytest.mark.parametrize("logit", [math.nan, math.inf, 3e38])
def test_logits_that_have_overflowed_are_a_clear_error(logit):
    with pytest.raises(ModelError, match="give no numbers"):
        sample(torch.tensor([[0.0, 1.0], [2.0, logit]]), {**GREEDY, "temperature": 0.5}, torch.Generator())


@pytest.mark.parametrize("family", FAMILIES)
def test_batched_cached_decoding_matches_one_text_at_a_time_with_no_cache(models, monkeypatch, family):
    monkeypatch.setattr(models_module, "has_fast_bfloat16", lambda device: False)
    model = load_language_model(models[family])
    prompts = [model.encode(text) for text in ("The", "The patient has angina and", "femur stent", "x" * 20)]
    drafts = [Draft(prompt, torch.zeros(16, device=model.device)) for prompt in prompts]
    list(complete(model, drafts, GREEDY, seed=0))
    for draft in drafts:
        tokens = list(draft.prompt)
        for _ in draft.written:
            hidden = model.body(torch.tensor([tokens], device=model.device), use_cache=False).last_hidden_state
            tokens.append(int((hidden[0, -1] @ model.head.T).argmax()))
        assert tokens == [*draft.prompt, *draft.written]
        assert draft.has_ended or len(draft.written) == 12


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [0.1, 0.5, 0.15, 0.25]),
        ({"top_k": 2}, [0, 2 / 3, 0, 1 / 3]),
        ({"top_p": 0.8}, [0, 5 / 9, 1.5 / 9, 2.5 / 9]),
        ({"temperature": 0.5}, np.array([0.01, 0.25, 0.0225, 0.0625]) / 0.345),
    ],
)
def test_sampling_follows_top_k_top_p_and_temperature(settings, expected):
    logits = torch.tensor([0.1, 0.5, 0.15, 0.25]).log().repeat(8000, 1)
    drawn = sample(logits, {**GREEDY, "top_k": 0, **settings}, torch.Generator().manual_seed(0))
    assert (drawn.bincount(minlength=4) / 8000).tolist() == pytest.approx(list(expected), abs=0.02)


def test_tuning_lowers_perplexity_and_follows_the_label(models, tuned):
    notes = [replace(note, text=note.text.removeprefix("The patient has")) for note in make_notes(8)]
    assert tuned.perplexity(notes) < perplexity_of(reference_losses(models["gpt2"], [n.text for n in notes])) / 2
    assert own_share(list(tuned.generate(300, sampling={"top_k": 4, "repeat_penalty": 0}))) > 0.7


def test_private_tuning_lowers_perplexity_too(models, tmp_path):
    plan = make_plan("finetune", model=models["llama"], epochs=1, batch_patients=100, learning_rate=0.012)
    notes = make_notes(8)
    base = perplexity_of(reference_losses(models["llama"], [note.text for note in notes]))
    assert train(plan, make_notes(800), tmp_path).perplexity(notes) < 0.8 * base


def test_a_seed_fixes_the_writing_and_sampling_can_be_changed(tuned):
    def texts(**options):
        return [note.text for note in tuned.generate(5, **options)]

    assert texts(seed=1) == texts(seed=1) != texts(seed=2)
    assert len(set(texts(label="Bone", sampling={"top_k": "1"}))) == 1
    with pytest.raises(SettingError, match="rank"):
        tuned.generate(1, sampling={"rank": 4})
    with pytest.raises(ModelError, match="at most 144 tokens"):
        texts(sampling={"note_tokens": 500})


def test_writing_can_be_cancelled_within_a_batch(tuned):
    reports = []

    def progress(step, done=0, total=None):
        reports.append(done)
        if len(reports) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(tuned.generate(50, progress=progress))
    assert reports == [0, 0, 0]


@pytest.mark.parametrize(("family", "tuning_share"), [("gpt2", 0), ("mistral", 0.3)])
def test_steering_brings_the_labels_terms_into_the_text(models, tmp_path, family, tuning_share):
    plan = make_plan("steered", model=models[family], tuning_share=tuning_share, note_tokens=64, batch_patients=150)
    generator = train(plan, make_notes(300), tmp_path)
    assert bool(generator.parts["adapters"].arrays) == bool(tuning_share)
    assert own_share(list(generator.generate(20, sampling={"steering": 20}))) > 0.75


def test_a_generator_refuses_a_base_model_that_has_changed(models, tmp_path):
    shutil.copytree(models["gpt2"], tmp_path / "model")
    train(make_plan("steered", model=str(tmp_path / "model")), make_notes(), tmp_path / "generator")
    save_gpt2(tmp_path / "model", seed=1)
    with pytest.raises(ModelError, match="has changed"):
        list(store.load(tmp_path / "generator").generate(1))


def test_a_note_that_spells_a_special_token_is_only_text(models):
    model = load_language_model(models["gpt2"])
    assert model.end not in model.encode("before <end> after")


@pytest.mark.parametrize("family", FAMILIES)
def test_the_estimated_shape_counts_the_models_weights(models, family):
    body = load_language_model(models[family]).body
    matrices = [each for name, each in body.named_parameters() if each.ndim == 2 and name.split(".")[1].isdigit()]
    assert guess_shape(models[family]).body == sum(each.numel() for each in matrices)


def test_a_model_that_is_not_here_yet_is_sized_by_its_name():
    shape = guess_shape("example/Unseen-7B-v0.1")
    assert isinstance(shape, Shape)
    assert shape.body == 7e9
