"""The quick classifier for a grid, which learns from and tests on the same texts many times. Each is read once."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.ml.classifiers.protocol import Classifier
from apps.ml.classifiers.quick import QuickLearner

_USUAL = QuickLearner()


class CountedLearner:
    """It gives the classifiers of `QuickLearner()`, and keeps each text's counts for as long as it lives."""

    def __init__(self) -> None:
        self._counts = _Counts()

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> Classifier:
        if _USUAL.most_words and np.count_nonzero(self._counts.of(texts).getnnz(axis=0)) > _USUAL.most_words:
            return _USUAL.fit(texts, labels)  # It is for scikit-learn to say which words go.
        return _USUAL.fit_with(_Vectoriser(self._counts), texts, labels)


class _Counts:
    def __init__(self) -> None:
        self._split = _USUAL.vectoriser().build_analyzer()
        self._rows: dict[str, NDArray[np.int32]] = {}
        self.columns: dict[str, int] = {}

    def of(self, texts: Sequence[str]) -> Any:
        """A sparse row for each text, and a column for each word that has been met so far."""
        from scipy.sparse import csr_matrix

        rows = [self._row(text) for text in texts]
        columns, counts = np.concatenate([np.zeros((2, 0), dtype=np.int32), *rows], axis=1)
        starts = np.cumsum([0, *(row.shape[1] for row in rows)])
        return csr_matrix((counts.astype(np.float64), columns, starts), shape=(len(rows), len(self.columns)))

    def _row(self, text: str) -> NDArray[np.int32]:
        if text not in self._rows:
            counts = Counter(self._split(text))
            columns = [self.columns.setdefault(word, len(self.columns)) for word in counts]
            self._rows[text] = np.array([columns, list(counts.values())], dtype=np.int32)
        return self._rows[text]


class _Vectoriser:
    """As much of a `TfidfVectorizer` as the classifier uses. It knows only the words of its own training texts."""

    def __init__(self, counts: _Counts) -> None:
        from sklearn.feature_extraction.text import TfidfTransformer

        self._counts, self._weights = counts, TfidfTransformer(sublinear_tf=True)
        self._words: list[str] = []
        self._columns: list[int] = []

    def fit_transform(self, texts: Sequence[str]) -> Any:
        counts = self._counts.of(texts)
        self._words = sorted(word for word, held in zip(self._counts.columns, counts.getnnz(0), strict=True) if held)
        self._columns = [self._counts.columns[word] for word in self._words]
        return self._weights.fit_transform(counts[:, self._columns])

    def transform(self, texts: Sequence[str]) -> Any:
        return self._weights.transform(self._counts.of(texts)[:, self._columns])

    def get_feature_names_out(self) -> list[str]:
        return self._words
