"""On public notes: real ones must pass, and spoilt ones must not."""

import random

import pytest

from apps.comparison.core.groups import headlines, measure
from apps.formats.core.reading import read_notes
from tests.comparison.core.notes import compared, renamed, shuffled_across
from tests.public_data import public_data


@pytest.fixture(scope="module")
def sides():
    train, test = (list(read_notes(public_data(f"mtsamples/{name}.jsonl"))) for name in ("train", "test"))
    drawn = random.Random(0).sample(train, 580)
    return drawn[:290], drawn[290:], test


def headline(*sides):
    """Only the classifier needs the held-out notes, and without them no time goes on ceilings."""
    bare = compared(*sides[:2], [])
    results = {"documents": measure("documents", compared(*sides, options={"label_field": "specialty"}))}
    return headlines(results | {group: measure(group, bare) for group in ("mauve", "adversary")})


@pytest.fixture(autouse=True)
def all_labels_only(monkeypatch):
    monkeypatch.setattr("apps.comparison.core.labels.SIZES", ())


def test_real_notes_against_others_pass(sides):
    found = headline(*sides)
    assert min(found["tstr"], found["mauve"]) > 0.8
    assert found["ac1"] < 0.62
    assert not measure("copying", compared(*sides)).flagged


def test_shuffled_words_fail(sides):
    found = headline(shuffled_across(sides[0]), *sides[1:])
    assert found["tstr"] < 0.35
    assert found["mauve"] < 0.4
    assert found["ac1"] > 0.8


def test_a_copy_of_the_training_set_is_flagged(sides):
    assert all(figure.flagged for figure in measure("copying", compared(renamed(sides[1]), *sides[1:])).figures)
