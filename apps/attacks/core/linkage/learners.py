"""The classifiers that a linkage attacker may use."""

from apps.attacks.core.linkage.choices import CLASSIFIERS, DEFAULT_EPOCHS, MOST_EPOCHS, QUICK
from apps.base.core.errors import ClinSynthError
from apps.ml.classifiers import DEFAULT_ENCODER
from apps.ml.classifiers.encoder import EncoderLearner
from apps.ml.classifiers.protocol import Learner
from apps.ml.classifiers.quick import QuickLearner

QUICK_LEARNER = QuickLearner(least_texts=2, sharpens=True)


def learner(classifier: str, base_model: str = DEFAULT_ENCODER, epochs: int = DEFAULT_EPOCHS, seed: int = 0) -> Learner:
    if classifier not in CLASSIFIERS:
        raise ClinSynthError(f"there is no classifier named {classifier}; use one of {', '.join(CLASSIFIERS)}")
    if not 1 <= epochs <= MOST_EPOCHS:
        raise ClinSynthError(f"epochs is a whole number from 1 to {MOST_EPOCHS}")
    return QUICK_LEARNER if classifier == QUICK else EncoderLearner(base_model, epochs, seed=seed)
