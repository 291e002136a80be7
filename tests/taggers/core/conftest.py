import pytest

from apps.taggers.core.engines import rule_tagger, train
from tests.taggers.core.samples import invented_notes


@pytest.fixture(scope="session")
def rules():
    return rule_tagger("en")


@pytest.fixture(scope="session")
def crf():
    return train(invented_notes(80), engine="crf", language="en")
