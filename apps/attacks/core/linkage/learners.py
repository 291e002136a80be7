"""The classifiers that a linkage attacker may use."""

from apps.base.core.errors import ClinSynthError
from apps.ml.classifiers.encoder import DEFAULT_ENCODER, EncoderLearner
from apps.ml.classifiers.protocol import Learner
from apps.ml.classifiers.quick import QuickLearner

QUICK, ENCODER = "quick", "encoder"
CLASSIFIERS = {
    QUICK: "TF-IDF with logistic regression, which is quick",
    ENCODER: "A fine-tuned BERT-family encoder, which wants a GPU",
}
QUICK_LEARNER = QuickLearner(least_texts=2, sharpens=True)
DEFAULT_EPOCHS, MOST_EPOCHS = 3, 100


def learner(classifier: str, base_model: str = DEFAULT_ENCODER, epochs: int = DEFAULT_EPOCHS, seed: int = 0) -> Learner:
    if classifier not in CLASSIFIERS:
        raise ClinSynthError(f"there is no classifier named {classifier}; use one of {', '.join(CLASSIFIERS)}")
    if not 1 <= epochs <= MOST_EPOCHS:
        raise ClinSynthError(f"epochs is a whole number from 1 to {MOST_EPOCHS}")
    return QUICK_LEARNER if classifier == QUICK else EncoderLearner(base_model, epochs, seed=seed)
