"""The slow groups, on models small enough to build here."""

import math

import pytest

from apps.comparison.core import documents
from apps.comparison.core.embeddings import PretrainedEmbedder
from apps.comparison.core.groups import measure
from apps.corpora.core.notes import Note
from apps.ml.classifiers.neural import NeuralLearner
from apps.ml.classifiers.protocol import predict
from apps.ml.devices import choose_device, has_fast_bfloat16
from apps.ml.pretrained import ModelError
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.training import train
from tests.comparison.core.notes import compared, figures, make_notes
from tests.synthesis.core.tiny import QUICK, save_gpt2
from tests.tiny_models import save_encoder

SMALL = NeuralLearner(epochs=1, least_steps=40, width=16, learning_rate=0.02)


def small(synthetic=None, **fields):
    sides = [make_notes(side, 26, wards=("Heart", "Bone"), sentences=(1, 1)) for side in "srh"]
    return compared(synthetic or sides[0], *sides[1:], **fields)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return str(save_encoder(tmp_path_factory.mktemp("encoder")))


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    return str(save_gpt2(tmp_path_factory.mktemp("gpt2")))


def test_the_neural_classifier_learns_word_order_and_is_repeatable():
    texts, labels = ["pain not fever", "fever not pain"] * 8, ["pain", "fever"] * 8
    first, second = (SMALL.fit(texts, labels) for _ in range(2))
    assert predict(first, texts[:2]) == labels[:2]
    assert (first.probabilities(texts) == second.probabilities(texts)).all()
    # A text's neighbours in a batch, and so its padding, change nothing.
    assert first.probabilities([texts[0], "", "new " * 50])[0] == pytest.approx(first.probabilities(texts[:1])[0])
    assert first.probabilities([]).shape == (0, 2)


def test_the_neural_classifier_names_its_words_and_takes_one_class_or_no_words():
    words = SMALL.fit(["the stent", "the femur"] * 8, ["Heart", "Bone"] * 8).telling_words(1)
    assert {name: (own[0].word, own[0].texts) for name, own in words.items()} == {
        "Bone": ("femur", 8),
        "Heart": ("stent", 8),
    }
    assert SMALL.fit(["a"], ["x"]).probabilities(["b"]).tolist() == [[1]]
    assert SMALL.fit(["", "."], ["x", "y"]).probabilities(["b"]).tolist() == [[0.5, 0.5]]


def test_the_neural_grid(monkeypatch):
    monkeypatch.setattr(documents, "NeuralLearner", lambda seed: SMALL)
    tstr = figures("neural", compared(options={"label_values": ("Heart", "Bone")}))["tstr_neural"]
    assert min(tstr.value, tstr.ceiling) > 0.8


def test_the_encoder_grid_fits_once_for_each_source(encoder):
    result = measure("encoder", small(options={"encoder": encoder}))
    assert [figure.name for figure in result.figures] == ["tstr_encoder", "augmented_encoder"]
    assert [row[2] for row in result.tables[0].rows] == [21, 26, 21, 47]


def test_a_pretrained_embedding_ignores_padding_and_tells_other_text_apart(encoder):
    alone, padded = (PretrainedEmbedder(encoder).embed(texts)[0] for texts in (["Seen"], ["Seen", "Takes daily " * 99]))
    assert alone == pytest.approx(padded, abs=1e-5)
    other = [Note(str(at), f"{at} 12 34 56 78 90 11") for at in range(26)]
    mauve = figures("embedding", small(other, options={"embedder": encoder}))["mauve_pretrained"]
    assert mauve.value < 0.1 < 0.6 < mauve.ceiling


def test_perplexity_both_ways(gpt2, tmp_path):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    plan = Plan("finetune", math.inf, settings={**QUICK, "base_model": gpt2})
    generator = train(plan, small().real, tmp_path / "generator")
    comparison = small(options={"reference_model": gpt2}, generator=generator)
    found = figures("perplexity", comparison)
    assert found["generator_perplexity"].value == pytest.approx(generator.perplexity(comparison.holdout), rel=0.1)

    model, tokenizer = AutoModelForCausalLM.from_pretrained(gpt2), AutoTokenizer.from_pretrained(gpt2)
    rows = [torch.tensor([[0, *tokenizer.encode(text)]]) for text in comparison.matched.synthetic.texts]
    with torch.no_grad():
        nats = sum(float(model(row, labels=row).loss) * (row.shape[1] - 1) for row in rows)
    expected = math.exp(nats / sum(row.shape[1] - 1 for row in rows))
    assert found["reference_perplexity"].value == pytest.approx(
        expected, rel=1e-2 if has_fast_bfloat16(choose_device()) else 1e-4
    )


def test_a_list_of_terms_has_no_perplexity(gpt2, tmp_path):
    generator = train(Plan("terms", math.inf), small().real, tmp_path / "generator")
    found = figures("perplexity", small(options={"reference_model": gpt2}, generator=generator))
    assert found["generator_perplexity"].reason == "the terms engine is no language model"


def test_a_missing_model_is_an_error_and_not_a_result(tmp_path):
    with pytest.raises(ModelError, match=r"config\.json"):
        measure("embedding", small(options={"embedder": str(tmp_path)}))
