"""FARE (Jovanović et al. 2023): release the leaf of a tree that was split with fairness in mind.

Each budget gets the most accurate tree of a grid whose certificate is expected to meet it, both
judged on validation rows. Nothing enforces the budget afterwards.
"""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import Field

from attrveil.data.dataset import indicators
from attrveil.encoders.coders import Tree
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import Codes
from attrveil.evaluation.certificates import tabulate, total_variations
from attrveil.methods.shared.base import Task
from attrveil.methods.shared.budgeted import Budgeted, expected_slack, release_name
from attrveil.methods.shared.fair_tree import Grower

log = logging.getLogger(__name__)

GAMMAS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.999)
MIN_LEAF_SHARES = (0.002, 0.01, 0.04)


class Trial(NamedTuple):
    tree: Tree
    accuracy: float
    advantage: float


class Fare(Budgeted):
    max_leaves: int = Field(64, ge=2, le=256, description="Every size up to this is tried")

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        trials = list(self._trials(task))
        truth = indicators(task.train.y, task.targets)

        def release(budget: float) -> Codes:
            allowed = max(budget, min(trial.advantage for trial in trials))
            best = max(
                (trial for trial in trials if trial.advantage <= allowed),
                key=lambda trial: (trial.accuracy, -trial.advantage),
            )
            return Codes.calibrated(best.tree, task.train.x, truth)

        # The fit draws nothing at random, so all seeds agree.
        return [Encoder((), {release_name(b): release(b) for b in self.max_advantage})] * len(seeds)

    def _trials(self, task: Task) -> Iterator[Trial]:
        grower, slack = Grower(task), expected_slack(task)
        train, validation = task.train, task.validation
        for gamma in GAMMAS:
            log.info("γ = %g", gamma)
            for share in MIN_LEAF_SHARES:
                tree = grower.grow(gamma, self.max_leaves, max(1, int(share * len(train.y))))
                fitted, held = tree.codes(train.x), tree.codes(validation.x)
                for leaves in range(len(tree.leaves) + 1, 0, -1):
                    predictions = tabulate(fitted, train.y, task.targets).argmax(axis=0)
                    gaps = total_variations(tabulate(held, validation.a, task.classes))
                    accuracy = float(np.mean(predictions[held] == validation.y))
                    yield Trial(tree.pruned(leaves), accuracy, float((gaps + slack).max()))
                    for codes in (fitted, held) if leaves > 1 else ():
                        codes[codes == leaves - 1] = tree.leaves[leaves - 2]
