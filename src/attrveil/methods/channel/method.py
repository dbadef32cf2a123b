"""`channel`: the most useful random map from rows to codes within a budget on the advantage.

Rows fall into cells by their predicted target and attribute. A linear programme then chooses each
cell's distribution over codes. docs/certificates.md has the details.
"""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from attrveil.certificates.bounds import DELTA, tabulate
from attrveil.certificates.intervals import upper_limit
from attrveil.core.attribute import Attribute
from attrveil.core.clustering import k_means
from attrveil.core.dataset import Split
from attrveil.core.randomness import stream
from attrveil.core.target import Number, Target
from attrveil.encoders.coders import CellTable
from attrveil.encoders.codes import Codes
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.release import Release
from attrveil.methods.base import Task
from attrveil.methods.budgeted import Budgeted, Budgets, expected_slack, release_name
from attrveil.methods.channel.cells import fit_cells
from attrveil.methods.channel.programmes import best_channel, best_channel_for_accuracy
from attrveil.methods.scorers import scorer_fitter

# Aim below the budget by a further MARGIN × √codes × the certificate's slack. Overshooting is paid
# for by mixing, which costs far more accuracy than aiming low.
MARGIN = 0.45
NUMBER_CODES = 8
ERROR_WEIGHT = 3  # of a wrong decision beside Brier's score; chosen from 0, 1, 3, 10 and 100


class Channel(Budgeted):
    takes_given = True
    takes_number = True

    codes: int | None = Field(
        None, ge=2, le=256, description="Levels of a graded score; by default one code a class"
    )
    folds: int = Field(5, ge=2, description="Pairs of models; each scores the rows it did not see")
    scorer: Literal["auto", "trees", "network"] = Field(
        "auto", description="The kind of those models; by default networks on embeddings only"
    )
    max_accuracy: Budgets = Field(
        (), description="Budgets on the attacker's accuracy, for many small classes"
    )

    @property
    def budgets(self) -> tuple[float, ...]:
        return self.max_advantage + self.max_accuracy

    @model_validator(mode="before")
    @classmethod
    def _no_default_beside_an_accuracy_budget(cls, given: Any) -> Any:
        if given.get("max_accuracy"):
            return {"max_advantage": ()} | given
        return given

    @classmethod
    def settings_to_protect(
        cls, budgets: list[float], codes: int | None, target: Target
    ) -> dict[str, Any]:
        usual = NUMBER_CODES if isinstance(target, Number) else max(4, 2 * target.width)
        return {"max_advantage": budgets, "codes": codes or usual}

    def fit_one(self, task: Task, seed: int) -> Encoder:
        rng = stream(seed, "channel")
        task, membership, peers = _groups(task)
        fitted = fit_cells(task, self.folds, scorer_fitter(self.scorer, task.train.x), rng)
        # Predicted probabilities stand in for the labels: their sums are less noisy.
        cell_count = fitted.stage.partition.size
        target_counts = tabulate(fitted.target_scores, fitted.cells, cell_count)
        class_counts = tabulate(fitted.attribute_scores, fitted.cells, cell_count)
        loss = self._loss(task.target, target_counts / len(task.train), fitted.target_scores, rng)
        slacks = 1 + MARGIN * np.sqrt(loss.shape[1])

        def calibrated(table: np.ndarray) -> Codes:
            ideal_scores = task.target.ideal_scores(task.train.y)
            return Codes.calibrated(CellTable(table), fitted.cells[:, None], ideal_scores)

        releases: dict[str, Release] = {}
        for budget in self.max_advantage:
            limits = np.maximum(budget - expected_slack(task, membership, peers) * slacks, 0)
            table = best_channel(loss, class_counts, limits, membership, peers)
            releases[release_name(budget)] = calibrated(table).with_budget(budget)
        for budget in self.max_accuracy:
            slack = upper_limit(budget * task.test_rows, task.test_rows, DELTA) - budget
            table = best_channel_for_accuracy(loss, class_counts, float(budget - slack * slacks))
            releases[f"accuracy={budget:g}"] = replace(calibrated(table), max_accuracy=budget)
        return Encoder((fitted.stage,), releases)

    def _loss(
        self, target: Target, joint: np.ndarray, scores: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The task's loss from giving each cell each code. `joint` is P(cell, target)."""
        mass = joint.sum(axis=1, keepdims=True)
        errors = mass - joint
        if self.codes is None:
            return errors
        grid = k_means(scores, self.codes, rng)
        grid = grid[np.argsort(grid[:, -1])]
        brier = mass * (1 + (grid**2).sum(axis=1)) - 2 * joint @ grid.T
        if isinstance(target, Number):
            return brier
        # Brier's score alone puts no boundary between codes where the decision changes.
        return brier + ERROR_WEIGHT * errors[:, grid.argmax(axis=1)]


def _groups(task: Task) -> tuple[Task, np.ndarray, np.ndarray]:
    """The task, and the groups whose advantage is to be bounded: their members and their peers.

    Both matrices have a row for each class and a column for each group. A group's peers are its
    members and those whom it is compared with. If something is given, they share its given value,
    and the task's classes become the pairs of a given value and a sensitive class.
    """
    membership = task.attribute.membership
    if not task.given:
        return task, membership, np.ones_like(membership)

    def paired(split: Split) -> Split:
        return replace(split, a=split.strata * task.classes + split.a)

    names = tuple(f"{w}: {a}" for w in task.given.names for a in task.attribute.names)
    pairs = replace(
        task,
        train=paired(task.train),
        validation=paired(task.validation),
        attribute=Attribute(names),
    )
    each_value = np.eye(task.given.values)
    return pairs, np.kron(each_value, membership), np.kron(each_value, np.ones_like(membership))
