"""The quick classifier: logistic regression with balanced classes, on sublinear TF-IDF."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.ml.classifiers.protocol import Classifier, Indifferent, TellingWord, classes_of

_MOST_SHARPENING = 9


@dataclass(frozen=True, slots=True)
class QuickLearner:
    c: float = 30.0
    longest_phrase: int = 1  # In words.
    least_texts: int = 1  # A word in fewer training texts than this is ignored.
    most_words: int | None = 200_000  # The optimiser's memory grows with words times classes.
    token_pattern: str = r"(?u)\b\w\w+\b"
    # Weigh up the words that go with a class beyond chance. One such word is otherwise lost in a long text.
    sharpens: bool = False

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> Classifier:
        return self.fit_with(self.vectoriser(), texts, labels)

    def vectoriser(self) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer

        return TfidfVectorizer(
            sublinear_tf=True,
            ngram_range=(1, self.longest_phrase),
            min_df=self.least_texts,
            max_features=self.most_words,
            token_pattern=self.token_pattern,
        )

    def fit_with(self, vectoriser: Any, texts: Sequence[str], labels: Sequence[str]) -> Classifier:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import normalize

        classes = classes_of(texts, labels)
        if len(classes) == 1:
            return Indifferent(classes)
        try:
            features = vectoriser.fit_transform(texts)
        except ValueError:  # Its only way of saying that no word is left.
            return Indifferent(classes)
        if self.sharpens:
            weights = _sharpening(features, labels)
            vectoriser.idf_ = vectoriser.idf_ * weights
            features = normalize(features.multiply(weights).tocsr())
        column = {name: number for number, name in enumerate(classes)}
        regression = LogisticRegression(C=self.c, class_weight="balanced", max_iter=300)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")  # Many rare classes are expected.
            regression.fit(features, [column[label] for label in labels])
        return QuickClassifier(classes, vectoriser, regression, features.getnnz(axis=0))


def _sharpening(features: Any, labels: Sequence[str]) -> NDArray[np.float64]:
    """1 for most words, and 1 more for each power of ten by which a word passes Bonferroni's chi-square test."""
    from sklearn.feature_selection import chi2

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        _, chances = chi2(features > 0, list(labels))
    surprise = -np.log10(np.maximum(chances * len(chances), 10.0**-_MOST_SHARPENING))
    return np.asarray(1 + np.maximum(surprise, 0) * (features.getnnz(axis=0) > 1), dtype=np.float64)


@dataclass(frozen=True, slots=True, eq=False)
class QuickClassifier:
    classes: tuple[str, ...]
    vectoriser: Any
    regression: Any
    texts_by_word: NDArray[np.int64]

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        if not texts:
            return np.zeros((0, len(self.classes)))
        return np.asarray(self.regression.predict_proba(self.vectoriser.transform(texts)), dtype=np.float64)

    def telling_words(self, count: int = 10) -> dict[str, list[TellingWord]]:
        words = self.vectoriser.get_feature_names_out()
        weights = self.regression.coef_
        if len(self.classes) == 2:  # Two classes share one row, which speaks for the second.
            weights = np.vstack([-weights, weights])
        return {
            name: [
                TellingWord(str(words[column]), float(row[column]), int(self.texts_by_word[column]))
                for column in np.argsort(-row, kind="stable")[:count]
                if row[column] > 0
            ]
            for name, row in zip(self.classes, weights, strict=True)
        }
