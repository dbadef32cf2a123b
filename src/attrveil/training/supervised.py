"""Fitting one classifier of any architecture, with torch."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from attrveil.core.dataset import Split
from attrveil.core.late import nn
from attrveil.core.target import SingleLabel, Target
from attrveil.networks.blueprints import Blueprint
from attrveil.training.device import apply
from attrveil.training.game import supervised
from attrveil.training.loop import Entry, train_models
from attrveil.training.schedule import Schedule


def fit_classifier(
    blueprint: Blueprint,
    schedule: Schedule,
    train: Split,
    validation: Split,
    seed: int,
    target: type[Target] = SingleLabel,
    checkpoint: Path | None = None,
) -> nn.Module:
    """Learn y, and keep the epoch with the best validation loss."""
    schedule = schedule.for_rows(len(train))
    game = supervised({"net": blueprint}, target, by_loss=True)
    [result] = train_models(game, [Entry(seed, train, validation)], schedule, checkpoint=checkpoint)
    return result.net["net"]


def probabilities_of(net: nn.Module) -> Callable[[np.ndarray], np.ndarray]:
    """The function from rows to a classifier's class probabilities."""
    return lambda x: SingleLabel.from_logits(apply(net, x))
