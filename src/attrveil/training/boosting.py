"""Boosted trees, for the attack and for methods alike."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from attrveil.core.dataset import Split
from attrveil.core.late import lightgbm

MAX_ROUNDS = 1000
FEW_CELLS = 500_000  # with fewer, threads cost more than they gain, above all on a busy machine
# On macOS, torch and LightGBM each load an OpenMP of their own, and threads then crash.
THREADS: dict[str, Any] = {"num_threads": 1} if sys.platform == "darwin" else {}


def boost(
    train: Split, validation: Split, classes: int, seed: int, patience: int, **settings: Any
) -> lightgbm.Booster:
    """Learn y, adding trees until the validation loss has not fallen for `patience` rounds.

    y holds each row's class; or else the weights of two classes.
    """
    objective: dict[str, Any] = {"objective": "binary"}
    if classes != 2:
        objective = {"objective": "multiclass", "num_class": classes}
    y, validation_y = train.y, validation.y
    if y.ndim == 2:
        objective = {"objective": "cross_entropy"}
        y, validation_y = y[:, 1].copy(), validation_y[:, 1].copy()  # LightGBM warns of a slice
    fixed = {"seed": seed, "deterministic": True, "force_row_wise": True, "verbose": -1}
    fixed |= {"num_threads": 1} if train.x.size < FEW_CELLS else THREADS
    rows = lightgbm.Dataset(train.x, y)
    return lightgbm.train(
        objective | fixed | settings,
        rows,
        MAX_ROUNDS,
        valid_sets=[rows.create_valid(validation.x, validation_y)],
        callbacks=[lightgbm.early_stopping(patience, verbose=False, min_delta=1e-5)],
    )


def class_probabilities(booster: lightgbm.Booster, x: np.ndarray) -> np.ndarray:
    scores = np.asarray(booster.predict(x, **THREADS))
    if booster.num_model_per_iteration() == 1:  # for two classes, it gives only the second's
        return np.stack([1 - scores, scores], axis=1)
    return scores
