"""The classifiers that attack a release.

Each learns the attribute from `train`, may stop early by `validation`, and returns a function from
released rows to class probabilities. Those that are networks are in `neural`.
"""

import warnings
from collections.abc import Callable

import numpy as np

from attrveil.core.arrays import best_classes
from attrveil.core.dataset import Split
from attrveil.encoders.release import Guess
from attrveil.evaluation.logistic import fit_logistic
from attrveil.evaluation.neural import mlp
from attrveil.training.boosting import boost, class_probabilities

Attacker = Callable[[Split, Split, int, int], Guess]  # train, validation, classes and seed
View = Callable[[np.ndarray], np.ndarray]  # what a model sees of released rows

CLIP = 0.25  # standard deviations
ENOUGH_ROWS = 10  # for each weight of a logistic regression
MOST_DENSE_CLASSES = 1000  # for solvers that hold a table of all rows by all classes
TREES = {"learning_rate": 0.15, "num_leaves": 31, "max_bin": 63, "lambda_l2": 1.0}


def linear(train: Split, validation: Split, classes: int, seed: int) -> Guess:
    # Whitening exposes a signal that sits in a small difference between large columns.
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(train.x, rowvar=False)))

    def whitened(ridge: float) -> View:
        whiten = axes / np.sqrt(np.maximum(variances, 1e-10) + ridge)
        return lambda z: z @ whiten

    def fitted(ridge: float, c: float) -> Guess:
        return _logistic(whitened(ridge), c, train, validation, classes, seed)

    guesses, rows = [fitted(ridge=0, c=1)], len(train.x)
    # With few rows for each column, full whitening overfits, so regularised fits compete.
    if rows < ENOUGH_ROWS * len(axes):
        guesses += [fitted(ridge=0.01, c=0.01), fitted(ridge=1, c=0.01)]
    # With few rows for each of many classes, Fisher's discriminant learns more from them.
    if classes > 2 and 1 < len(np.unique(train.a)) < rows < ENOUGH_ROWS * len(axes) * classes:
        guesses.append(_discriminant(whitened(ridge=0), train, classes))
    if len(guesses) == 1:
        return guesses[0]
    return max(
        guesses, key=lambda guess: np.mean(best_classes(guess, validation.x) == validation.a)
    )


def clipped(train: Split, validation: Split, classes: int, seed: int) -> Guess:
    """A linear model of little more than the inputs' signs: the best under heavy Laplace noise."""
    middle = np.median(train.x, axis=0)

    def signs(z: np.ndarray) -> np.ndarray:
        return ((z - middle) / CLIP).clip(-1, 1)

    return _logistic(signs, 0.01, train, validation, classes, seed)


def trees(train: Split, validation: Split, classes: int, seed: int) -> Guess:
    train, validation = train.attribute_as_target(), validation.attribute_as_target()
    booster = boost(train, validation, classes, seed, patience=10, **TREES)
    return lambda z: class_probabilities(booster, z)


def lookup(train: Split, validation: Split, classes: int, seed: int) -> Guess:
    """Class frequencies for each code: the best that can be learned from a finite release."""
    codes, index = np.unique(train.x, return_inverse=True)
    counts = np.zeros((len(codes) + 1, classes))  # the last row serves unseen codes
    np.add.at(counts, (index, train.a), 1)
    counts += (counts.sum(axis=0) + 1) / (len(index) + classes)
    table = counts / counts.sum(axis=1, keepdims=True)
    return lambda z: table[np.where(np.isin(z, codes), np.searchsorted(codes, z), -1)]


def _discriminant(view: View, train: Split, classes: int) -> Guess:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis  # slow to import

    model = LinearDiscriminantAnalysis("lsqr", shrinkage=1e-3)
    # It warns of every class that has a single row.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.fit(view(train.x), train.a)

    def guess(z: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(z), classes))
        probabilities[:, model.classes_] = model.predict_proba(view(z))
        return probabilities

    return guess


def _logistic(
    view: View, c: float, train: Split, validation: Split, classes: int, seed: int
) -> Guess:
    if classes > MOST_DENSE_CLASSES:
        guess = mlp(train.map(view), validation.map(view), classes, seed, hidden=())
    else:
        guess = fit_logistic(view(train.x), train.a, classes, c)
    return lambda z: guess(view(z))
