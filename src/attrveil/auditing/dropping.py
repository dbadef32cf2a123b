"""What is left of a leak as the worst columns are taken out in turn."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from attrveil.auditing.cells import RANGES
from attrveil.auditing.features import Features
from attrveil.auditing.protocols import NO_ENCODER
from attrveil.core.arrays import Form, one_hot
from attrveil.core.dataset import Dataset, Split
from attrveil.encoders.release import Guess
from attrveil.evaluation.candidates import Candidate, on_training_rows
from attrveil.evaluation.panels import PANELS, standardised
from attrveil.findings.outcome import MOST_DROPS, ClassLeak, Drop, LeakingColumn
from attrveil.methods.budgeted import DEFAULT_BUDGET
from attrveil.training.boosting import boost, class_probabilities

log = logging.getLogger(__name__)

MOST_PANELS = 3
QUICK_TREES = {
    "num_iterations": 20,
    "learning_rate": 0.3,
    "num_leaves": 10,
    "max_bin": 31,
    "bin_construct_sample_cnt": 3000,
    "lambda_l2": 1.0,
}

# From fitted attackers, their data and the columns that are gone, to the leak of each class.
Judge = Callable[[list[Candidate], Dataset, list[str]], list[ClassLeak]]


def drops(
    features: Features,
    data: Dataset,
    leaking: list[LeakingColumn],
    no_data: list[str],
    judge: Judge,
    budget: float | None,
    seed: int,
) -> Iterator[Drop]:
    """Quick attackers pick each column. Only the whole panel may say that the leak is gone.

    `no_data` are the id and the order, which are of no use if only they are left.
    """

    def is_gone(leaks: list[ClassLeak]) -> bool:
        allowed = DEFAULT_BUDGET if budget is None else budget
        found = [leak.attack_advantage for leak in leaks if leak.attack_advantage.low > 0]
        return all((one.value if budget is None else one.high) <= allowed for one in found)

    gone: list[str] = []
    panels, (_, gains) = 0, _quick_attack(features, data, seed)
    while gains and len(gone) < MOST_DROPS and panels < MOST_PANELS:
        # Trees overrate a column of many values, so one that tells by itself goes first.
        shown = [column.column for column in leaking if column.column not in gone]
        gone.append(max(shown or gains, key=lambda column: gains[column]))
        log.info("Attacking without %s", ", ".join(gone))
        features = features.without(gone)
        candidates, gains = _quick_attack(features, data, seed)
        leaks = judge(candidates, data, gone)
        if is_gone(leaks):
            panels += 1
            panel = PANELS[Form.VECTORS].fit(features.dataset(data), NO_ENCODER, seed)
            leaks = judge([*candidates, *panel], data, gone)
        left = len(set(features.columns) - set(no_data))
        yield Drop(gone[-1], leaks[0].attack_advantage, is_gone(leaks), left)
        if is_gone(leaks):
            return


def _quick_attack(
    features: Features, data: Dataset, seed: int
) -> tuple[list[Candidate], Counter[str]]:
    """Small trees and a linear model, and how much each column helped the trees."""
    gains: Counter[str] = Counter()
    # Trees find a number's ranges by themselves.
    features = replace(features, blocks=[b for b in features.blocks if b.reading.aspect != RANGES])

    def trees(train: Split, validation: Split, classes: int, seed: int) -> Guess:
        train, validation = train.attribute_as_target(), validation.attribute_as_target()
        booster = boost(train, validation, classes, seed, patience=3, **QUICK_TREES)
        for column, gain in zip(features.columns, booster.feature_importance("gain"), strict=False):
            gains[column] += int(np.ceil(gain))
        return lambda z: class_probabilities(booster, z)

    rows = standardised(features.dataset(data))
    members = {"small trees": trees, "discriminant": _discriminant}
    return [on_training_rows(name, fit, rows, seed) for name, fit in members.items()], gains


def _discriminant(train: Split, validation: Split, classes: int, seed: int) -> Guess:
    """A linear attacker that needs no iterations."""
    centre, members = train.x.mean(axis=0), one_hot(train.a, classes)
    x = (train.x - centre).astype(np.float64)
    weights = np.linalg.solve(x.T @ x + 0.01 * len(x) * np.eye(x.shape[1]), x.T @ members)
    return lambda z: members.mean(axis=0) + (z - centre) @ weights
