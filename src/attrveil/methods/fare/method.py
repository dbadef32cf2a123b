"""FARE (Jovanović et al. 2023): release the leaf of a tree that was split with fairness in mind.

Each budget gets the most accurate tree of a grid whose certificate is expected to meet it, both
judged on validation rows.
"""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from attrveil.certificates.bounds import tabulate, total_variations
from attrveil.core.target import Target
from attrveil.encoders.coders import Tree
from attrveil.encoders.codes import Codes
from attrveil.encoders.encoder import Encoder
from attrveil.methods.base import Task
from attrveil.methods.budgeted import Budgeted, expected_slack, release_name
from attrveil.methods.fare.tree import Grower

log = logging.getLogger(__name__)

GAMMAS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.999)
MIN_LEAF_SHARES = (0.002, 0.01, 0.04)


class RatedTree(NamedTuple):
    tree: Tree
    accuracy: float
    advantage: float  # what its certificate is expected to be


class Fare(Budgeted):
    max_leaves: int = Field(64, ge=2, le=256, description="Every size up to this is tried")

    @classmethod
    def settings_to_protect(
        cls, budgets: list[float], codes: int | None, target: Target
    ) -> dict[str, Any]:
        settings = super().settings_to_protect(budgets, codes, target)
        return (settings | {"max_leaves": codes}) if codes else settings

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        trees = list(self._rated_trees(task))
        ideal_scores = task.target.ideal_scores(task.train.y)

        def release(budget: float) -> Codes:
            allowed = max(budget, min(rated.advantage for rated in trees))
            best = max(
                (rated for rated in trees if rated.advantage <= allowed),
                key=lambda rated: (rated.accuracy, -rated.advantage),
            )
            return Codes.calibrated(best.tree, task.train.x, ideal_scores).with_budget(budget)

        encoder = Encoder((), {release_name(b): release(b) for b in self.max_advantage})
        return [encoder] * len(seeds)  # the fit draws nothing at random

    def _rated_trees(self, task: Task) -> Iterator[RatedTree]:
        grower = Grower(task)
        for gamma in GAMMAS:
            log.info("γ = %g", gamma)
            for share in MIN_LEAF_SHARES:
                min_rows = max(1, int(share * len(task.train)))
                yield from _every_size(grower.grow(gamma, self.max_leaves, min_rows), task)


def _every_size(tree: Tree, task: Task) -> Iterator[RatedTree]:
    """The tree, and each smaller one that it grew from."""
    train, validation = task.train, task.validation
    slack = expected_slack(task, np.eye(task.classes), np.ones((task.classes, task.classes)))
    train_codes, validation_codes = tree.codes(train.x), tree.codes(validation.x)
    for leaves in range(len(tree.leaves) + 1, 0, -1):
        predictions = tabulate(train_codes, train.y, task.targets).argmax(axis=0)
        accuracy = float(np.mean(predictions[validation_codes] == validation.y))
        gaps = total_variations(tabulate(validation_codes, validation.a, task.classes))
        yield RatedTree(tree.pruned(leaves), accuracy, float((gaps + slack).max()))
        if leaves > 1:  # undo the last split
            newest, parent = leaves - 1, tree.leaves[leaves - 2]
            train_codes[train_codes == newest] = parent
            validation_codes[validation_codes == newest] = parent
