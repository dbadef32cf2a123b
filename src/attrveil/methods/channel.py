"""`channel`: the most useful random map from rows to codes within a budget on the advantage.

Rows fall into cells by their predicted target and attribute. A linear programme then chooses each
cell's distribution over codes. docs/methods.md has the details.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field
from scipy import sparse
from scipy.optimize import linprog

from attrveil.data.dataset import indicators
from attrveil.encoders.coders import Table
from attrveil.encoders.encoder import Encoder
from attrveil.encoders.releases import Codes, Vectors
from attrveil.evaluation.certificates import tabulate
from attrveil.methods.shared.base import Task
from attrveil.methods.shared.budgeted import Budgeted, expected_slack, release_name
from attrveil.methods.shared.clustering import k_means
from attrveil.randomness import stream

# Aim this many slacks, times √codes, below what the budget allows. Overshooting is paid for by
# mixing, which costs far more accuracy than aiming low.
MARGIN = 0.45


class Channel(Budgeted):
    codes: int | None = Field(
        None, ge=2, le=256, description="Levels of a graded score; by default one code a class"
    )
    folds: int = Field(5, ge=2, description="Pairs of models; each scores the rows it did not see")

    def fit(self, task: Task, seeds: Sequence[int]) -> list[Encoder]:
        return [self._fit_one(task, seed) for seed in seeds]

    def _fit_one(self, task: Task, seed: int) -> Encoder:
        from attrveil.methods.shared.fold_models import fit_cells  # LightGBM is slow to import

        rng = stream(seed, "channel")
        trunk, target, attribute, cells = fit_cells(task, self.folds, rng)
        # Predicted probabilities stand in for the labels: their sums are less noisy.
        targets, classes = (tabulate(p, cells, trunk.partition.size) for p in (target, attribute))
        loss = self._loss(targets / len(cells), target, rng)
        truth = indicators(task.train.y, task.targets)

        releases: dict[str, Vectors | Codes] = {}
        for budget in self.max_advantage:
            reserve = expected_slack(task) * (1 + MARGIN * np.sqrt(loss.shape[1]))
            table = Table(best_channel(loss, classes, np.maximum(budget - reserve, 0)))
            codes = Codes.calibrated(table, cells[:, None], truth)
            releases[release_name(budget)] = replace(codes, max_advantage=budget)
        return Encoder((trunk,), releases)

    def _loss(self, joint: np.ndarray, scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The task's loss from giving a cell a code. `joint` is P(cell, target)."""
        mass = joint.sum(axis=1, keepdims=True)
        if self.codes is None:
            return mass - joint
        grid = k_means(scores, self.codes, rng)
        grid = grid[np.argsort(grid[:, -1])]
        return mass * (1 + (grid**2).sum(axis=1)) - 2 * joint @ grid.T  # the Brier score


def best_channel(loss: np.ndarray, counts: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Q[cell, code] with the least loss, such that class a is within `limits[a]` of the rest.

    `counts` is (cell, class). The total variation of class a is Σ_code max(0, gap_a · Q[:, code]),
    and each term of that sum gets a variable of its own.
    """
    cells, codes = loss.shape
    rest = counts.sum(axis=1, keepdims=True) - counts
    gaps = (counts / counts.sum(axis=0) - rest / rest.sum(axis=0)).T
    terms = len(gaps) * codes

    def summed(rows: int) -> sparse.sparray:
        return sparse.kron(sparse.eye_array(rows), np.ones((1, codes)))

    solution = linprog(
        np.concatenate([loss.ravel() * cells, np.zeros(terms)]),
        A_ub=sparse.block_array(
            [
                [sparse.kron(gaps, sparse.eye_array(codes)), -sparse.eye_array(terms)],
                [None, summed(len(gaps))],
            ]
        ),
        b_ub=np.concatenate([np.zeros(terms), limits]),
        A_eq=sparse.hstack([summed(cells), sparse.coo_array((cells, terms))]),
        b_eq=np.ones(cells),
    )
    if not solution.success:
        raise np.linalg.LinAlgError(f"the linear programme failed: {solution.message}")
    table = solution.x[: cells * codes].reshape(cells, codes).clip(min=0)
    # The programme is indifferent about a cell without rows, so that gets the commonest code.
    table[counts.sum(axis=1) == 0] = np.eye(codes)[(counts.sum(axis=1) @ table).argmax()]
    return table / table.sum(axis=1, keepdims=True)
