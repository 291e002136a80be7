import pytest

from tests.synthesis.core.tiny import save_model


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The folder of a tiny model of each family."""
    import torch

    with torch.random.fork_rng(devices=[]):  # Or whichever test asks first would draw other numbers than it does later.
        return {name: str(save_model(tmp_path_factory.mktemp(name), name)) for name in ("gpt2", "llama", "mistral")}
