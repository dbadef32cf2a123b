"""A reading is one way to look at one column: as an amount, as categories, as words, or by meaning.

Each gives features for the attackers, and conditions that a person could check by eye. What it
learns of the attribute it learns out of fold, so no row's feature has seen its own class.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import RidgeClassifier, SGDClassifier

from attrveil.auditing.sample import FOLDS, HELD_OUT, Sample
from attrveil.core.arrays import one_hot, robust_scores
from attrveil.core.attribute import MOST_JUDGED_CLASSES
from attrveil.core.randomness import stream

LINEAR_UP_TO = 10  # typical distances from the middle. Beyond that, an amount grows by its log.
PRIOR_ROWS = 2
BANDS = 16
SHUFFLES = 20  # of the classes, which show what chance gives
QUANTILES = np.array([0.003, 0.006, 0.012, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5])
FEWEST_ROWS = 30  # of a condition, which is shown and so must be no one person's value


class Conditions(NamedTuple):
    met: sparse.csc_array  # a column for each condition, with a 1 for each row that meets it
    texts: list[str]


@dataclass(frozen=True, eq=False)
class Reading:
    column: str
    aspect: str  # such as "its spelling". Empty for the column's own value.

    learns: ClassVar[bool] = True

    @property
    def needs_sign(self) -> bool:
        """Whether the attackers get it only if it shows a sign of the attribute."""
        return True

    @property
    def subject(self) -> str:
        return f"{self.column} ({self.aspect})" if self.aspect else self.column

    def sign(self, sample: Sample, a: np.ndarray, expected: np.ndarray) -> float:
        """How clearly the training rows' classes stray from what is expected, in standard errors.

        `expected` has each training row's chance of each class without this reading.
        """
        raise NotImplementedError

    def features(self, sample: Sample, a: np.ndarray, classes: int) -> np.ndarray:
        raise NotImplementedError

    def conditions(self) -> Conditions | None:
        return None


@dataclass(frozen=True, eq=False)
class Amounts(Reading):
    values: np.ndarray  # NaN where a cell has none
    spelt: Callable[[float], str] = "{:.10g}".format
    always: bool = False  # it needs no sign, as it may tell only in combination

    learns = False

    @property
    def needs_sign(self) -> bool:
        return bool(self.aspect) and not self.always

    def bands(self, count: int = BANDS) -> np.ndarray:
        """Each row's band, of about equally many rows."""
        known = self.values[~np.isnan(self.values)]
        edges = np.quantile(known, np.linspace(0, 1, count + 1)[1:], method="lower")
        return np.searchsorted(edges, self.values).astype(np.min_scalar_type(count))

    def sign(self, sample: Sample, a: np.ndarray, expected: np.ndarray) -> float:
        return _sign(self.bands(), sample, a, expected)

    def features(self, sample: Sample, a: np.ndarray, classes: int) -> np.ndarray:
        scores = np.nan_to_num(robust_scores(self.values))
        beyond = np.maximum(np.abs(scores) - LINEAR_UP_TO, 0)
        tamed = scores.clip(-LINEAR_UP_TO, LINEAR_UP_TO) + np.sign(scores) * np.log1p(beyond)
        return tamed[:, None]

    def conditions(self) -> Conditions:
        known = self.values[~np.isnan(self.values)]
        met, texts = [], []
        for sign, shares, end in (("≤", QUANTILES, known.min()), ("≥", 1 - QUANTILES, known.max())):
            for cut in np.unique(np.quantile(known, shares, method="nearest")):
                met.append(self.values <= cut if sign == "≤" else self.values >= cut)
                texts.append(f"{self.subject} {'=' if cut == end else sign} {self.spelt(cut)}")
        return _common(sparse.csc_array(np.column_stack(met)), texts.__getitem__)


@dataclass(frozen=True, eq=False)
class Categories(Reading):
    codes: np.ndarray
    names: Sequence[str] | None  # None if a category cannot be put in words

    def sign(self, sample: Sample, a: np.ndarray, expected: np.ndarray) -> float:
        return _sign(self.codes, sample, a, expected)

    def marks(self, most: int) -> np.ndarray:
        """A feature of 0 or 1 for each of the commonest categories."""
        counts = np.bincount(self.codes)
        commonest = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else most]
        return self.codes[:, None] == commonest[counts[commonest] >= 5]

    def features(self, sample: Sample, a: np.ndarray, classes: int) -> np.ndarray:
        """How much each row's category raises the log odds of each class."""

        def learnt(taught: np.ndarray, asked: np.ndarray) -> np.ndarray:
            counts = _counts(self.codes[taught], a[taught], int(self.codes.max()) + 1, classes)
            prior = (counts.sum(axis=0) + 1) / (counts.sum() + classes)
            rows = counts.sum(axis=1, keepdims=True)
            shares = (counts + PRIOR_ROWS * prior) / (rows + PRIOR_ROWS)
            return (np.log(shares / (1 - shares)) - np.log(prior / (1 - prior)))[self.codes[asked]]

        return _out_of_fold(learnt, sample, classes)

    def conditions(self) -> Conditions | None:
        names, rows = self.names, np.arange(len(self.codes))
        if names is None:
            return None
        met = sparse.csc_array((np.ones(len(rows), bool), (rows, self.codes)))
        return _common(met, lambda code: f"{self.subject} = {_quoted(names[code])}")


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
        return _common(met, lambda word: f"{self.column} contains {_quoted(self.words[word])}")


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

    return _out_of_fold(learnt, sample, classes)


def _out_of_fold(
    learnt: Callable[[np.ndarray, np.ndarray], np.ndarray], sample: Sample, classes: int
) -> np.ndarray:
    """`learnt` gives a score of each class for some rows, having been taught by others."""
    scores, trains = np.zeros((len(sample.folds), classes), np.float32), sample.folds != HELD_OUT
    for fold in (*range(FOLDS), HELD_OUT):
        asked = sample.folds == fold
        if asked.any():
            scores[asked] = learnt(np.flatnonzero(trains & ~asked), np.flatnonzero(asked))
    return scores[:, 1:] if classes == 2 else scores


def _counts(codes: np.ndarray, a: np.ndarray, categories: int, classes: int) -> np.ndarray:
    cells = codes.astype(np.int64) * classes + a
    return np.bincount(cells, minlength=categories * classes).reshape(-1, classes)


def class_chances(codes: np.ndarray, sample: Sample, a: np.ndarray) -> np.ndarray:
    """For each training row, the share of each class among the training rows with its code."""
    rows = sample.data.train.x
    counts = _counts(codes[rows], a[rows], int(codes.max()) + 1, a.max() + 1)
    return (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[codes[rows]]


def _sign(codes: np.ndarray, sample: Sample, a: np.ndarray, expected: np.ndarray) -> float:
    """Pearson's statistic for the worst class; or one category's, as that can drown in the sum."""
    rows = sample.data.train.x
    members = sparse.csr_array((np.ones(len(rows)), (codes[rows], np.arange(len(rows)))))
    counts = _counts(codes[rows], a[rows], members.shape[0], expected.shape[1])
    shared = counts.sum(axis=1) > 1
    counts, members = counts[shared], members[np.flatnonzero(shared)]
    if len(counts) < 2:
        return 0
    means, variances = members @ expected, members @ (expected * (1 - expected))
    shares = means / counts.sum(axis=1, keepdims=True)
    squares = (counts - means) ** 2 / np.maximum(variances, 1e-9)
    # The variance of a square is 2 for large counts, and more for small ones.
    varies = variances > 1e-6
    spread = varies * (2 + (1 - 6 * shares * (1 - shares)) / np.maximum(variances, 1e-9))
    overall = (squares - varies).sum(axis=0) / np.sqrt(np.maximum(spread.sum(axis=0), 1))
    single = np.sqrt(np.where(variances >= 3, squares, 0).max()) - 1
    return float(max(overall.max(), single))


def _common(met: sparse.csc_array, text_of: Callable[[int], str]) -> Conditions:
    rows = np.diff(met.indptr)
    common = np.flatnonzero((rows >= FEWEST_ROWS) & (rows < met.shape[0]))
    return Conditions(met[:, common].astype(bool), [text_of(index) for index in common.tolist()])


def _quoted(text: str) -> str:
    return f"'{text[:40]}…'" if len(text) > 40 else f"'{text}'"
