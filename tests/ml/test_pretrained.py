import json

import pytest

from apps.ml import pretrained
from apps.ml.pretrained import ModelError
from tests.tiny_models import save_encoder


@pytest.fixture
def encoder(tmp_path):
    return save_encoder(tmp_path)


def load(folder):
    return pretrained.load_model(str(folder), "AutoModel", pretrained.load_config(str(folder)))


def test_a_model_that_cannot_be_downloaded_says_what_to_do(monkeypatch):
    def out_of_reach(*_, **__):
        raise OSError

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("transformers.AutoConfig.from_pretrained", out_of_reach)
    with pytest.raises(ModelError, match=r"clinsynth/absent could not be downloaded.*give its folder"):
        pretrained.load_config("clinsynth/absent")


def test_a_folder_that_lacks_a_part_names_it(encoder):
    (encoder / "tokenizer.json").unlink()
    with pytest.raises(ModelError, match="tokenizer"):
        pretrained.load_tokenizer(str(encoder))
    config = json.loads((encoder / "config.json").read_bytes())
    (encoder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    with pytest.raises(ModelError, match=r"lacks weights.*layer\.2"):
        load(encoder)
    (encoder / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(ModelError, match="cannot be loaded"):
        load(encoder)
    (encoder / "config.json").unlink()
    with pytest.raises(ModelError, match=r"holds no config\.json"):
        load(encoder)


def test_a_models_own_code_is_never_run(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    with pytest.raises(ModelError, match="needs code of its own"):
        load(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_description_rebuilds_the_shape_and_keeps_no_path(encoder):
    model = load(encoder)
    fields = pretrained.describe_config(model.config)
    assert str(encoder) not in json.dumps(fields)
    rebuilt = pretrained.build_model("AutoModel", fields)
    assert [weight.shape for weight in rebuilt.parameters()] == [weight.shape for weight in model.parameters()]
    with pytest.raises(ModelError, match="newer release"):
        pretrained.build_model("AutoModel", fields | {"model_type": "not-yet"})
