"""A small convolutional network over words (Kim, 2014), learnt from the texts alone. It downloads nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from apps.ml.classifiers.protocol import Classifier, Indifferent, classes_of
from apps.ml.memory import memory_explained


@dataclass(frozen=True, slots=True)
class NeuralLearner:
    """It reads a text's first `most_words` words, and takes `least_steps` steps however few the texts are."""

    epochs: int = 8
    least_steps: int = 150
    learning_rate: float = 4e-3
    width: int = 64
    most_words: int = 400
    batch_texts: int = 16
    seed: int = 0

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> Classifier:
        from apps.ml.classifiers.convolution import NeuralClassifier, words_of

        classes = classes_of(texts, labels)
        if len(classes) == 1 or not any(map(words_of, texts)):
            return Indifferent(classes)
        with memory_explained("training", "train on fewer notes, or choose the quick classifier"):
            return NeuralClassifier(self, classes, texts, labels)
