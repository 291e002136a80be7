import subprocess
import sys

import numpy as np
import pytest

from apps.base.core.errors import InputError
from apps.ml.classifiers.protocol import predict
from apps.ml.classifiers.quick import QuickLearner

NOTES = {
    "heart": ["chest pain and murmur", "murmur at the apex", "a new murmur today"],
    "knee": ["the meniscus is torn", "pain over the meniscus", "meniscus repair today"],
    "skin": ["a rash on the chest", "the rash is new", "itching rash today"],
}


def fitted(names):
    pairs = [(text, name) for name in names for text in NOTES[name]]
    return QuickLearner().fit(*zip(*pairs, strict=True))


@pytest.mark.parametrize("names", [("knee", "heart"), ("skin", "knee", "heart")])
def test_each_class_is_told_by_its_own_word(names):
    classifier = fitted(names)

    assert classifier.classes == tuple(sorted(names))
    assert predict(classifier, ["soft murmur", "left meniscus"]) == ["heart", "knee"]
    assert np.allclose(classifier.probabilities(["murmur", ""]).sum(axis=1), 1)
    words = classifier.telling_words(1)
    assert [(word.word, word.texts) for word in words["heart"] + words["knee"]] == [("murmur", 3), ("meniscus", 3)]


def test_sharpening_finds_one_telling_word_in_long_texts():
    draw, labels = np.random.default_rng(0), ["north", "south"] * 80
    texts = [" ".join([*(f"w{n}" for n in draw.integers(3000, size=400)), label]) for label in labels]

    def right(learner):
        return np.mean(np.array(predict(learner.fit(texts[:100], labels[:100]), texts[100:])) == labels[100:])

    assert right(QuickLearner()) < 0.9
    assert right(QuickLearner(sharpens=True)) == 1


def test_no_texts_have_no_probabilities():
    assert fitted(NOTES).probabilities([]).shape == (0, 3)


def test_one_class_or_no_words_favours_nothing():
    assert fitted(["knee"]).probabilities(["murmur"]).tolist() == [[1]]
    assert QuickLearner().fit(["", "?"], ["a", "b"]).probabilities(["murmur"]).tolist() == [[0.5, 0.5]]


def test_nothing_to_learn_from_is_refused():
    with pytest.raises(InputError, match="at least one labelled text"):
        QuickLearner().fit([], [])


def test_importing_it_leaves_scikit_learn_alone():
    code = "import sys, apps.ml.classifiers.quick; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
