"""The classifiers that attack a release.

Each learns the attribute from `train`, may stop early by `check`, and returns a function from
released rows to class probabilities.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from torch import nn

from attrveil.data.dataset import Split
from attrveil.evaluation.boosting import boost, class_probabilities
from attrveil.networks.blueprints import Blueprint, Mlp
from attrveil.networks.convolutional import WideResNet
from attrveil.randomness import stream
from attrveil.training.game import classification, cross_entropy
from attrveil.training.inference import apply
from attrveil.training.loop import Entry
from attrveil.training.loop import train as train_network
from attrveil.training.schedule import Schedule

Guess = Callable[[np.ndarray], np.ndarray]
Attacker = Callable[[Split, Split, int, int], Guess]

CLIP = 0.25  # standard deviations
NEIGHBOURS = 25
MAX_REFERENCE_ROWS = 30_000  # keeps the search linear in the rows
MLP_HIDDEN = (128, 64)
MLP_SCHEDULE = Schedule(
    optimiser="adam", learning_rate=0.006, batch_size=512, epochs=13, decay_every=10
)
WRN_WIDTHS = (16, 32, 64)
WRN_SCHEDULE = Schedule(
    optimiser="adam", learning_rate=0.002, batch_size=64, epochs=6, decay_every=5
)
FEWEST_BATCHES = 12  # or few rows would get too few steps to learn anything
TREES = {"learning_rate": 0.15, "num_leaves": 31, "max_bin": 63, "lambda_l2": 1.0}


def linear(train: Split, check: Split, classes: int, seed: int) -> Guess:
    # Whitening exposes a signal that sits in a small difference between large columns.
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(train.x, rowvar=False)))
    whiten = axes / np.sqrt(np.maximum(variances, 1e-10))
    guess = _fit(LogisticRegression(max_iter=200), train.x @ whiten, train.a, classes)
    return lambda z: guess(z @ whiten)


def clipped(train: Split, check: Split, classes: int, seed: int) -> Guess:
    """Linear on nearly the inputs' signs, which is the best reading under heavy Laplace noise."""
    middle = np.median(train.x, axis=0)

    def signs(z: np.ndarray) -> np.ndarray:
        return ((z - middle) / CLIP).clip(-1, 1)

    guess = _fit(LogisticRegression(C=0.01, max_iter=200), signs(train.x), train.a, classes)
    return lambda z: guess(signs(z))


def trees(train: Split, check: Split, classes: int, seed: int) -> Guess:
    booster = boost((train.x, train.a), (check.x, check.a), classes, seed, patience=10, **TREES)
    return lambda z: class_probabilities(booster, z)


def neighbours(train: Split, check: Split, classes: int, seed: int) -> Guess:
    kept = train.take(stream(seed, "neighbours").permutation(len(train.a))[:MAX_REFERENCE_ROWS])
    model = KNeighborsClassifier(min(NEIGHBOURS, len(kept.a)), weights="distance")
    return _fit(model, kept.x, kept.a, classes)


def mlp(train: Split, check: Split, classes: int, seed: int) -> Guess:
    return _network([Mlp(train.x.shape[1:], MLP_HIDDEN, classes)], MLP_SCHEDULE, train, check, seed)


def convolutional(train: Split, check: Split, classes: int, seed: int) -> Guess:
    """For a release that is still an image."""
    f = WideResNet(train.x.shape[1:], WRN_WIDTHS)
    return _network([f, Mlp((f.width,), outputs=classes)], WRN_SCHEDULE, train, check, seed)


def lookup(train: Split, check: Split, classes: int, seed: int) -> Guess:
    """Class frequencies for each code: the best that can be learned from a finite release."""
    codes, index = np.unique(train.x, return_inverse=True)
    counts = np.zeros((len(codes) + 1, classes))  # the last row serves unseen codes
    np.add.at(counts, (index, train.a), 1)
    counts += (counts.sum(axis=0) + 1) / (len(index) + classes)
    table = counts / counts.sum(axis=1, keepdims=True)
    return lambda z: table[np.where(np.isin(z, codes), np.searchsorted(codes, z), -1)]


def _network(
    parts: list[Blueprint], schedule: Schedule, train: Split, check: Split, seed: int
) -> Guess:
    players = {str(index): part for index, part in enumerate(parts)}
    game = classification(players, score=lambda logits, labels: -cross_entropy(logits, labels))
    size = min(schedule.batch_size, math.ceil(len(train.a) / FEWEST_BATCHES))
    entry = Entry(seed, train._replace(y=train.a), check._replace(y=check.a))
    [result] = train_network(game, [entry], schedule.model_copy(update={"batch_size": size}))
    net = nn.Sequential(*result.net.values())
    return lambda z: softmax(apply(net, z).astype(np.float64), axis=1)


def _fit(model: ClassifierMixin, x: np.ndarray, a: np.ndarray, classes: int) -> Guess:
    """Fit a scikit-learn model, which answers only for the classes that it has seen."""
    seen = np.unique(a)
    if len(seen) > 1:
        model.fit(x, a)

    def guess(z: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(z), classes))
        probabilities[:, seen] = model.predict_proba(z) if len(seen) > 1 else 1
        return probabilities

    return guess
