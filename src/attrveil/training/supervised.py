"""Fitting one classifier, for attackers, probes and scorers."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.special import softmax
from torch import Tensor, nn

from attrveil.data.dataset import Split
from attrveil.networks.blueprints import Blueprint
from attrveil.training.game import classification, cross_entropy
from attrveil.training.inference import apply
from attrveil.training.loop import Entry, train
from attrveil.training.schedule import Schedule

FEWEST_BATCHES = 12  # or few rows would get too few steps to learn anything

Examples = tuple[np.ndarray, np.ndarray]  # features and labels
Guess = Callable[[np.ndarray], np.ndarray]  # from features to class probabilities


def likelihood(logits: Tensor, labels: Tensor) -> Tensor:
    return -cross_entropy(logits, labels)


def fit_classifier(
    blueprint: Blueprint,
    schedule: Schedule,
    examples: Examples,
    check: Examples,
    seed: int,
    score: Callable[[Tensor, Tensor], Tensor] = likelihood,
    checkpoint: Path | None = None,
) -> nn.Module:
    """At the epoch with the best `score` on the `check` examples."""
    size = min(schedule.batch_size, max(2, math.ceil(len(examples[0]) / FEWEST_BATCHES)))
    entry = Entry(seed, *(Split(x, y, np.zeros(len(y), int)) for x, y in (examples, check)))
    game, fitted = (
        classification({"net": blueprint}, score),
        schedule.model_copy(update={"batch_size": size}),
    )
    return train(game, [entry], fitted, checkpoint=checkpoint)[0].net["net"]


def guess_of(net: nn.Module) -> Guess:
    return lambda z: softmax(apply(net, z).astype(np.float64), axis=1)
