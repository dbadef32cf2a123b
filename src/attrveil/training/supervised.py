"""Fitting one classifier of any architecture, with torch."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from attrveil.core.dataset import Split
from attrveil.core.late import nn
from attrveil.core.target import SingleLabel, Target
from attrveil.networks.blueprints import Blueprint
from attrveil.training.device import apply
from attrveil.training.game import supervised
from attrveil.training.loop import Entry, Trained, train_models
from attrveil.training.schedule import Schedule, UntilConverged
from attrveil.training.stopwatch import uncounted

BATCH, RATE = 500, 0.01
# A classifier has stalled once it has gained nothing for this long, by both counts.
STALL_EPOCHS, STALL_STEPS = 3, 100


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


@uncounted()
def fit_until_converged(
    blueprint: Blueprint, rows: Entry, target: type[Target], most_epochs: int
) -> tuple[Trained, bool]:
    """Learn y from a frozen release, as the player "net". Also gives whether it converged."""
    batch = Schedule(batch_size=BATCH).for_rows(len(rows.train)).batch_size
    schedule = UntilConverged(
        optimiser="adam",
        learning_rate=RATE,
        batch_size=batch,
        epochs=most_epochs,
        decay_every=math.ceil(0.8 * most_epochs),
        patience=max(STALL_EPOCHS, math.ceil(STALL_STEPS * batch / len(rows.train))),
    )
    [result] = train_models(supervised({"net": blueprint}, target), [rows], schedule)
    return result, not schedule.next_rate(result.curve.tolist())


def probabilities_of(net: nn.Module) -> Callable[[np.ndarray], np.ndarray]:
    """The function from rows to a classifier's class probabilities."""
    return lambda x: SingleLabel.from_logits(apply(net, x))
