import pytest

from apps.synthesis.core.terms import words


@pytest.fixture(autouse=True)
def few_words(monkeypatch):
    """A hundredth of the public word list, the whole of which takes a second to noise."""
    listed = words._listed
    monkeypatch.setattr(words, "_listed", lambda language: listed(language)[::100])
