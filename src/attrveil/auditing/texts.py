"""The readings of a text: by its words and letters, and by its meaning."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import RidgeClassifier, SGDClassifier

from attrveil.auditing.readings import (
    Conditions,
    Reading,
    common_conditions,
    out_of_fold,
    quoted_cell,
)
from attrveil.auditing.sample import Sample
from attrveil.core.arrays import one_hot
from attrveil.core.attribute import MOST_JUDGED_CLASSES
from attrveil.core.randomness import stream

SHUFFLES = 20  # of the classes, which show what chance gives
SHORT_TEXT = 32  # characters. Names, addresses and codes are read by their letters too.
MOST_WORDS = 50_000


@dataclass(frozen=True, eq=False)
class Words(Reading):
    present: sparse.csr_array  # a column for each word or run of letters
    words: Sequence[str]

    def sign(self, sample: Sample, a: np.ndarray, expected: np.ndarray) -> float:
        """The score test of all words together, as many weak ones add up; or one word's."""
        rows, rng = sample.data.train.x, stream(sample.seed, "words")
        present, strays = self.present[rows], one_hot(a[rows], expected.shape[1]) - expected
        x = TfidfTransformer().fit_transform(present).T
        found, *shuffled = (
            ((x @ order) ** 2).sum(axis=0)
            for order in (strays, *(rng.permutation(strays) for _ in range(SHUFFLES)))
        )
        overall = (found - np.mean(shuffled, axis=0)) / (np.std(shuffled, axis=0) + 1e-9)
        variances = present.T @ (expected * (1 - expected))
        squares = np.where(variances >= 3, (present.T @ strays) ** 2 / variances.clip(3), 0)
        # A fit can find more than this test, so a fainter sign will do for words.
        return float(max(overall.max() + 1.5, np.sqrt(squares.max()) - 1))

    def features(self, sample: Sample, a: np.ndarray, classes: int) -> np.ndarray:
        """A linear model's score of each class."""
        model = SGDClassifier("log_loss", max_iter=8, tol=None, random_state=sample.seed)
        x = TfidfTransformer().fit_transform(self.present)
        return _linear_scores(
            lambda rows: model.set_params(alpha=0.3 / rows), x, sample, a, classes
        )

    def conditions(self) -> Conditions:
        met = sparse.csc_array(self.present)
        return common_conditions(
            met, lambda word: f"{self.column} contains {quoted_cell(self.words[word])}"
        )


@dataclass(frozen=True, eq=False)
class Meaning(Reading):
    vectors: np.ndarray  # a sentence model's embedding of each cell

    needs_sign = False  # the user asked for it

    def sign(self, sample: Sample, a: np.ndarray, expected: np.ndarray) -> float:
        return 0

    def features(self, sample: Sample, a: np.ndarray, classes: int) -> np.ndarray:
        """A linear model's score of each class, and the embedding itself."""
        if classes > MOST_JUDGED_CLASSES:
            return self.vectors
        x = (self.vectors - self.vectors.mean(axis=0)) / (self.vectors.std(axis=0) + 1e-12)
        model = RidgeClassifier(alpha=x.shape[1])
        return np.hstack([_linear_scores(lambda rows: model, x, sample, a, classes), self.vectors])


def _linear_scores(
    model_for: Callable[[int], ClassifierMixin],
    x: np.ndarray | sparse.csr_array,
    sample: Sample,
    a: np.ndarray,
    classes: int,
) -> np.ndarray:
    """`model_for` gives the model for a number of rows."""

    def learnt(taught: np.ndarray, asked: np.ndarray) -> np.ndarray:
        scores, seen = np.zeros((len(asked), classes)), np.unique(a[taught])
        if len(seen) < 2:
            return scores
        model = model_for(len(taught))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            found = model.fit(x[taught], a[taught]).decision_function(x[asked])
        # An intercept differs from fold to fold, and says nothing of a row.
        found = found.reshape(len(asked), -1) - model.intercept_
        scores[:, seen] = np.hstack([-found, found]) if len(seen) == 2 else found
        return scores

    return out_of_fold(learnt, sample, classes)


def readings_of_words(name: str, texts: pd.Series, index: np.ndarray) -> Iterator[Reading]:
    readers: dict[str, dict[str, object]] = {
        "its words": {"token_pattern": r"[^\W\d]+|\d+|[^\w\s]", "ngram_range": (1, 2)},
        "its capitals": {"analyzer": _words_with_capitals},
    }
    # Some scripts put no spaces between words.
    is_unspaced = texts.str.count(" ").sum() < texts.str.len().sum() / 20
    if texts.str.len().median() <= SHORT_TEXT or is_unspaced:
        readers["its letters"] = {
            "analyzer": "char_wb",
            "ngram_range": (2, 4),
            "preprocessor": _start,
        }
    for aspect, settings in readers.items():
        reader = CountVectorizer(binary=True, min_df=2, max_features=MOST_WORDS, **settings)
        with suppress(ValueError):  # no word occurs twice
            present = sparse.csr_array(reader.fit_transform(texts))[index]
            yield Words(name, aspect, present, reader.get_feature_names_out())


def _start(text: str) -> str:
    return text[: 4 * SHORT_TEXT].lower()


def _words_with_capitals(text: str) -> list[str]:
    return [] if text.islower() else [w for w in re.findall(r"[^\W\d]+", text) if w != w.lower()]
