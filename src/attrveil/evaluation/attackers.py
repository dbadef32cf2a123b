"""The classifiers that attack a release.

Each learns the attribute from `train`, may stop early by `check`, and returns a function from
released rows to class probabilities.
"""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from attrveil.data.dataset import Split
from attrveil.evaluation.boosting import boost, class_probabilities
from attrveil.networks.blueprints import Blueprint, Chain, Mlp
from attrveil.networks.convolutional import WideResNet
from attrveil.randomness import stream
from attrveil.training.schedule import Schedule
from attrveil.training.supervised import Guess, fit_classifier, guess_of

Attacker = Callable[[Split, Split, int, int], Guess]

CLIP = 0.25  # standard deviations
NEIGHBOURS = 25
MAX_REFERENCE_ROWS = 30_000  # keeps the search linear in the rows
MLP_HIDDEN = (128, 64)
MLP_SCHEDULE = Schedule(
    optimiser="adam", learning_rate=0.006, batch_size=512, epochs=13, decay_every=10
)
MOST_DENSE_CLASSES = 1000  # for solvers that hold a table of all rows by all classes
TREES = {"learning_rate": 0.15, "num_leaves": 31, "max_bin": 63, "lambda_l2": 1.0}


def linear(train: Split, check: Split, classes: int, seed: int) -> Guess:
    # Whitening exposes a signal that sits in a small difference between large columns.
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(train.x, rowvar=False)))

    def fitted(ridge: float, c: float) -> Guess:
        whiten = axes / np.sqrt(np.maximum(variances, 1e-10) + ridge)
        return _logistic(lambda z: z @ whiten, c, train, check, classes, seed)

    if len(train.x) >= 10 * len(axes):
        return fitted(0, 1)
    # With few rows for its width, that much freedom would mostly fit noise.
    guesses = [fitted(ridge, c) for ridge, c in ((0, 1), (0.01, 0.01), (1, 0.01))]
    return max(guesses, key=lambda guess: np.mean(guess(check.x).argmax(axis=1) == check.a))


def clipped(train: Split, check: Split, classes: int, seed: int) -> Guess:
    """Linear on nearly the inputs' signs, which is the best reading under heavy Laplace noise."""
    middle = np.median(train.x, axis=0)

    def signs(z: np.ndarray) -> np.ndarray:
        return ((z - middle) / CLIP).clip(-1, 1)

    return _logistic(signs, 0.01, train, check, classes, seed)


def trees(train: Split, check: Split, classes: int, seed: int) -> Guess:
    booster = boost((train.x, train.a), (check.x, check.a), classes, seed, patience=10, **TREES)
    return lambda z: class_probabilities(booster, z)


def neighbours(train: Split, check: Split, classes: int, seed: int) -> Guess:
    kept = train.take(stream(seed, "neighbours").permutation(len(train.a))[:MAX_REFERENCE_ROWS])
    model = KNeighborsClassifier(min(NEIGHBOURS, len(kept.a)), weights="distance")
    return _fit(model, kept.x, kept.a, classes)


def mlp(train: Split, check: Split, classes: int, seed: int) -> Guess:
    return _network(Mlp(train.x.shape[1:], MLP_HIDDEN, classes), MLP_SCHEDULE, train, check, seed)


def convolutional(train: Split, check: Split, classes: int, seed: int) -> Guess:
    """For a release that is still an image."""
    large = train.x.shape[-1] >= 64
    f = WideResNet(train.x.shape[1:], (64, 128, 256) if large else (16, 32, 64))
    epochs = 15 if large else 6
    schedule = Schedule(
        optimiser="adam",
        learning_rate=0.002,
        batch_size=64,
        epochs=epochs,
        decay_every=epochs * 5 // 6,
    )
    return _network(Chain((f, Mlp((f.width,), outputs=classes))), schedule, train, check, seed)


def lookup(train: Split, check: Split, classes: int, seed: int) -> Guess:
    """Class frequencies for each code: the best that can be learned from a finite release."""
    codes, index = np.unique(train.x, return_inverse=True)
    counts = np.zeros((len(codes) + 1, classes))  # the last row serves unseen codes
    np.add.at(counts, (index, train.a), 1)
    counts += (counts.sum(axis=0) + 1) / (len(index) + classes)
    table = counts / counts.sum(axis=1, keepdims=True)
    return lambda z: table[np.where(np.isin(z, codes), np.searchsorted(codes, z), -1)]


def _network(net: Blueprint, schedule: Schedule, train: Split, check: Split, seed: int) -> Guess:
    return guess_of(fit_classifier(net, schedule, (train.x, train.a), (check.x, check.a), seed))


def _logistic(
    view: Callable[[np.ndarray], np.ndarray],
    c: float,
    train: Split,
    check: Split,
    classes: int,
    seed: int,
) -> Guess:
    if classes > MOST_DENSE_CLASSES:
        layer = Mlp(train.x.shape[1:], outputs=classes)
        guess = _network(layer, MLP_SCHEDULE, train.map(view), check.map(view), seed)
    else:
        guess = _fit(LogisticRegression(C=c, max_iter=200), view(train.x), train.a, classes)
    return lambda z: guess(view(z))


def _fit(model: ClassifierMixin, x: np.ndarray, a: np.ndarray, classes: int) -> Guess:
    """Fit a scikit-learn model, which answers only for the classes that it has seen."""
    seen = np.unique(a)
    if len(seen) > 1:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(x, a)

    def guess(z: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(z), classes))
        probabilities[:, seen] = model.predict_proba(z) if len(seen) > 1 else 1
        return probabilities

    return guess
