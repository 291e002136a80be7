import pytest

from tests.synthesis.core.tiny import save_model


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The folder of a tiny model of each family."""
    return {name: str(save_model(tmp_path_factory.mktemp(name), name)) for name in ("gpt2", "llama", "mistral")}
