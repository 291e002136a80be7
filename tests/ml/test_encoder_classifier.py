import numpy as np
import pytest

from apps.ml.classifiers.encoder import EncoderLearner
from apps.ml.classifiers.protocol import predict
from apps.ml.pretrained import ModelError
from tests.tiny_models import save_encoder


def test_it_learns_a_word_that_lies_beyond_its_first_window(tmp_path):
    learner = EncoderLearner(str(save_encoder(tmp_path)), epochs=12, learning_rate=0.01, window=8, batch_texts=2)
    texts = [f"{'Takes daily ' * 4}{'Seen ' * (n % 3)}{word}" for n in range(4) for word in ("Boston", "Irish")]

    classifier = learner.fit(texts, ["town", "nation"] * 4)

    assert predict(classifier, [f"{'helps daily ' * 5}{word}" for word in ("Irish", "Boston")]) == ["nation", "town"]
    assert np.allclose(classifier.probabilities(["", "\ud800"]).sum(axis=1), 1)
    assert [word.texts for word in classifier.telling_words(3)["town"] if word.word == "boston"] == [4]


def test_a_folder_that_holds_no_model_is_refused(tmp_path):
    with pytest.raises(ModelError, match=r"holds no config\.json"):
        EncoderLearner(str(tmp_path)).fit(["a", "b"], ["a", "b"])
