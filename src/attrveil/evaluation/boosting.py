"""Boosted trees, for the attack and for methods alike."""

from typing import Any

import lightgbm
import numpy as np

MAX_ROUNDS = 1000


def boost(
    train: tuple[np.ndarray, np.ndarray],
    check: tuple[np.ndarray, np.ndarray],
    classes: int,
    seed: int,
    patience: int,
    **settings: Any,
) -> lightgbm.Booster:
    """Add trees until the log loss on the `check` rows has not fallen for `patience` rounds."""
    objective = (
        {"objective": "binary"}
        if classes == 2
        else {"objective": "multiclass", "num_class": classes}
    )
    fixed = {"seed": seed, "deterministic": True, "force_row_wise": True, "verbose": -1}
    rows = lightgbm.Dataset(*train)
    return lightgbm.train(
        objective | fixed | settings,
        rows,
        MAX_ROUNDS,
        valid_sets=[rows.create_valid(*check)],
        callbacks=[lightgbm.early_stopping(patience, verbose=False, min_delta=1e-5)],
    )


def class_probabilities(booster: lightgbm.Booster, x: np.ndarray) -> np.ndarray:
    scores = np.asarray(booster.predict(x))
    return scores if scores.ndim == 2 else np.stack([1 - scores, scores], axis=1)
