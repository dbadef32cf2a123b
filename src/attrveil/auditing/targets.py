"""How well the unprotected columns predict the target."""

from dataclasses import replace

import numpy as np

from attrveil.auditing.protocols import MOST_FITTED_ROWS
from attrveil.certificates.bounds import tabulate
from attrveil.core.dataset import Dataset
from attrveil.core.target import Number
from attrveil.inputs.cohort import Features
from attrveil.notices import Notice, notice
from attrveil.training.boosting import boost, class_probabilities

MOST_ROWS = 10_000


def unprotected_scores(data: Dataset, seed: int) -> Dataset | None:
    """The data with boosted trees' scores of the target as its features, if it has a target."""
    if not data.target.width:
        return None
    sample = data.head(MOST_FITTED_ROWS)
    booster = boost(
        sample.train.learnable(data.target),
        sample.validation.learnable(data.target),
        data.target.width,
        seed,
        patience=20,
        learning_rate=0.1,
        num_leaves=15,
    )
    return data.map(lambda x: class_probabilities(booster, x))


def target_notices(features: Features) -> list[Notice]:
    """A notice of each column whose nearest known value gives the target outright."""
    data = features.data.head((MOST_ROWS, MOST_ROWS, 0))

    if isinstance(data.target, Number):  # by its quartile
        cuts = np.quantile(data.train.y, [0.25, 0.5, 0.75])
        data = data.map_splits(lambda rows: replace(rows, y=np.searchsorted(cuts, rows.y)))

    def determines(place: range) -> bool:
        # A cell is one number here, in which each word's mark outweighs any amount.
        weights = np.maximum(1, 4e6 * np.arange(len(place)))
        seen, index = np.unique(data.train.x[:, place] @ weights, return_inverse=True)
        usual = tabulate(index, data.train.y, data.train.y.max() + 1).argmax(axis=0)
        nearest = np.searchsorted((seen[:-1] + seen[1:]) / 2, data.validation.x[:, place] @ weights)
        errors = np.mean(usual[nearest] != data.validation.y)
        constant_errors = 1 - np.bincount(data.validation.y).max() / len(data.validation)
        return bool(errors < min(0.005, 0.05 * constant_errors))

    places = features.schema.places.items() if data.target.width else ()
    return [notice("determines_target", name) for name, place in places if determines(place)]
