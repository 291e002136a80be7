import random

import numpy as np
import pytest

from apps.ml.classifiers import counted
from apps.ml.classifiers.counted import CountedLearner
from apps.ml.classifiers.quick import QuickLearner


def texts_of(rng, count, words):
    return [" ".join(f"{rng.choice('Ééwx')}{rng.randrange(words)}" for _ in range(at % 30)) for at in range(count)]


@pytest.mark.parametrize("most_words", [200_000, 50])
def test_it_learns_what_the_quick_learner_does_whatever_it_has_read_before(monkeypatch, most_words):
    monkeypatch.setattr(counted, "_USUAL", plain := QuickLearner(most_words=most_words))
    rng, learner = random.Random(0), CountedLearner()
    for words in (40, 10, 80):
        texts, tested = texts_of(rng, 40, words), texts_of(rng, 20, 100)
        labels = rng.choices("abc", k=len(texts))
        own, usual = learner.fit(texts, labels), plain.fit(texts, labels)
        assert np.allclose(own.probabilities(tested), usual.probabilities(tested), atol=1e-9)
        assert own.telling_words(1)["a"][0].word == usual.telling_words(1)["a"][0].word


def test_texts_with_no_words_teach_nothing_also_after_others_that_had_some():
    learner = CountedLearner()
    for texts in (["?", ""], ["chest pain", "torn knee"], ["?", ""]):
        chances = learner.fit(texts, ["a", "b"]).probabilities(["chest"])
        assert (chances[0, 0] > 0.5) == (texts[0] == "chest pain")
