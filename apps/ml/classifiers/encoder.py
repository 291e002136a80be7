"""A pretrained encoder of the BERT family, fine-tuned to classify whole texts."""

from collections.abc import Sequence
from dataclasses import dataclass

from apps.ml.classifiers import DEFAULT_ENCODER
from apps.ml.classifiers.protocol import Classifier, Indifferent, classes_of
from apps.ml.memory import memory_explained


@dataclass(frozen=True, slots=True)
class EncoderLearner:
    """`base_model` is a name on Hugging Face, or a folder. A text is read in up to `most_windows` windows of pieces."""

    base_model: str = DEFAULT_ENCODER
    epochs: int = 3
    learning_rate: float = 5e-5
    window: int = 256
    most_windows: int = 8
    batch_texts: int = 8
    seed: int = 0

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> Classifier:
        from apps.ml.classifiers.fine_tuning import EncoderClassifier

        classes = classes_of(texts, labels)
        if len(classes) == 1:
            return Indifferent(classes)
        with memory_explained("fine-tuning", "choose a smaller base model, or the quick classifier"):
            return EncoderClassifier(self, classes, texts, labels)
