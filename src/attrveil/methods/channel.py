"""`channel`: the most useful random map from rows to codes within a budget on the advantage.

Rows fall into cells by their predicted target and attribute. A linear programme then chooses each
cell's distribution over codes. docs/methods.md has the details.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from attrveil.data.dataset import indicators
from attrveil.encoders.coders import Table
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import Codes, Vectors
from attrveil.evaluation.certificates import DELTA, tabulate
from attrveil.evaluation.intervals import upper_limit
from attrveil.methods.shared.base import Task
from attrveil.methods.shared.budgeted import Budgeted, Budgets, expected_slack, release_name
from attrveil.methods.shared.clustering import k_means
from attrveil.methods.shared.programmes import best_channel, best_channel_for_accuracy
from attrveil.randomness import stream

# Aim this many slacks, times √codes, below what the budget allows. Overshooting is paid for by
# mixing, which costs far more accuracy than aiming low.
MARGIN = 0.45


class Channel(Budgeted):
    codes: int | None = Field(
        None, ge=2, le=256, description="Levels of a graded score; by default one code a class"
    )
    folds: int = Field(5, ge=2, description="Pairs of models; each scores the rows it did not see")
    scorer: Literal["trees", "network"] = Field(
        "trees", description="The kind of those models. A network suits embeddings"
    )
    max_accuracy: Budgets = Field(
        (), description="Budgets on the attacker's accuracy, for many small classes"
    )

    @model_validator(mode="before")
    @classmethod
    def _no_default_beside_an_accuracy_budget(cls, given: Any) -> Any:
        return {"max_advantage": ()} | given if given.get("max_accuracy") else given

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        return [self._fit_one(task, seed) for seed in seeds]

    def _fit_one(self, task: Task, seed: int) -> Encoder:
        from attrveil.methods.shared.fold_models import fit_cells  # LightGBM is slow to import

        rng = stream(seed, "channel")
        trunk, target, attribute, cells = fit_cells(task, self.folds, self.scorer, rng)
        # Predicted probabilities stand in for the labels: their sums are less noisy.
        targets, classes = (tabulate(p, cells, trunk.partition.size) for p in (target, attribute))
        loss = self._loss(targets / len(cells), target, rng)
        truth = indicators(task.train.y, task.targets)

        releases: dict[str, Vectors | Codes] = {}
        slacks = 1 + MARGIN * np.sqrt(loss.shape[1])
        for budget in self.max_advantage:
            limits = np.maximum(budget - expected_slack(task, task.members) * slacks, 0)
            table = Table(best_channel(loss, classes, limits, task.members))
            codes = Codes.calibrated(table, cells[:, None], truth)
            releases[release_name(budget)] = replace(codes, max_advantage=budget)
        for budget in self.max_accuracy:
            slack = upper_limit(budget * task.test_rows, task.test_rows, DELTA) - budget
            table = Table(best_channel_for_accuracy(loss, classes, float(budget - slack * slacks)))
            codes = Codes.calibrated(table, cells[:, None], truth)
            releases[f"accuracy={budget:g}"] = replace(codes, max_accuracy=budget)
        return Encoder((trunk,), releases)

    def _loss(self, joint: np.ndarray, scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The task's loss from giving a cell a code. `joint` is P(cell, target)."""
        mass = joint.sum(axis=1, keepdims=True)
        if self.codes is None:
            return mass - joint
        grid = k_means(scores, self.codes, rng)
        grid = grid[np.argsort(grid[:, -1])]
        return mass * (1 + (grid**2).sum(axis=1)) - 2 * joint @ grid.T  # the Brier score
