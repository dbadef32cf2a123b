"""FARE (Jovanović et al. 2023): release the leaf of a tree that was split with fairness in mind.

A tree grows best split first, on (1 − γ)·Gini_Y − γ·Gini_A. Each budget gets the most accurate tree
of a grid whose certificate is expected to meet it, both judged on validation rows.
"""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from attrveil.certificates.bounds import tabulate, total_variations
from attrveil.core.arrays import flatten
from attrveil.core.target import Target
from attrveil.encoders.coders import Tree
from attrveil.encoders.codes import Codes
from attrveil.encoders.encoder import Encoder
from attrveil.methods.base import Task
from attrveil.methods.budgeted import Budgeted, expected_slack, release_name

log = logging.getLogger(__name__)

GAMMAS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.999)
MIN_LEAF_SHARES = (0.002, 0.01, 0.04)
BINS = 256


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


class Cut(NamedTuple):
    gain: float
    variable: int
    levels: np.ndarray  # those that move to the new leaf


class Grower:
    """Holds the training rows as levels of variables: categories, or bins of a number."""

    def __init__(self, task: Task) -> None:
        x = flatten(task.train.x)
        self.categories, self.shape = task.categories, (task.targets, task.classes)
        self.numeric = sorted(set(range(x.shape[1])) - {c for g in self.categories for c in g})
        self.edges = [_edges(x[:, column]) for column in self.numeric]
        levels = [x[:, group].argmax(axis=1) for group in self.categories]
        levels += [
            np.searchsorted(e, x[:, c]) for e, c in zip(self.edges, self.numeric, strict=True)
        ]
        self.levels = np.array(levels)
        self.labels = task.train.y * task.classes + task.train.a

    def grow(self, gamma: float, max_leaves: int, min_rows: int) -> Tree:
        members = [np.arange(len(self.labels))]
        cuts = [self._best_cut(members[0], gamma, min_rows)]
        leaves, tests = [], []
        while len(members) < max_leaves:
            leaf = int(np.argmax([cut.gain for cut in cuts]))
            cut, rows = cuts[leaf], members[leaf]
            if cut.gain <= 1e-9:
                break
            moves = np.isin(self.levels[cut.variable, rows], cut.levels)
            members[leaf] = rows[~moves]
            members.append(rows[moves])
            cuts[leaf] = self._best_cut(members[leaf], gamma, min_rows)
            cuts.append(self._best_cut(members[-1], gamma, min_rows))
            leaves.append(leaf)
            tests.append(self._test(cut))
        columns = tuple(columns for columns, _ in tests)
        thresholds = tuple(threshold for _, threshold in tests)
        return Tree(tuple(leaves), columns, thresholds)

    def _test(self, cut: Cut) -> tuple[tuple[int, ...], float]:
        """The cut in the terms of a Tree: columns, and the threshold that moves a row."""
        if cut.variable < len(self.categories):
            return tuple(self.categories[cut.variable][level] for level in cut.levels), 0.0
        number = cut.variable - len(self.categories)
        return (self.numeric[number],), float(self.edges[number][cut.levels[0] - 1])

    def _best_cut(self, rows: np.ndarray, gamma: float, min_rows: int) -> Cut:
        best = Cut(0, 0, rows[:0])
        if len(rows) < 2 * min_rows:
            return best
        pairs, labels = self.shape[0] * self.shape[1], self.labels[rows]
        for variable, levels in enumerate(self.levels[:, rows]):
            size = (levels.max() + 1) * pairs
            counts = np.bincount(levels * pairs + labels, minlength=size).reshape(-1, *self.shape)
            present = np.flatnonzero(counts.any(axis=(1, 2)))
            if len(present) < 2:
                continue
            categorical = variable < len(self.categories)
            orders = present[_orderings(counts[present])] if categorical else present[None]
            total = counts.sum(axis=0)
            left = counts[orders[:, :-1]].cumsum(axis=1)
            gains = _purity(left, gamma) + _purity(total - left, gamma) - _purity(total, gamma)
            sizes = left.sum(axis=(-2, -1))
            gains[np.minimum(sizes, len(rows) - sizes) < min_rows] = 0
            order, place = np.unravel_index(gains.argmax(), gains.shape)
            if gains[order, place] > best.gain:
                best = Cut(gains[order, place], variable, orders[order, place + 1 :])
        return best


def _edges(values: np.ndarray) -> np.ndarray:
    """The upper edges of a number's bins: after each value, or after quantiles if it has many.

    An edge may be stored, so it lies halfway to the next value, and is nobody's own.
    """
    distinct = last = np.unique(values)
    if len(distinct) > BINS:
        steps = np.linspace(0, 1, BINS // 2)
        last = np.unique([np.quantile(v, steps, method="lower") for v in (values, distinct)])
    following = np.append(distinct, np.inf)[np.searchsorted(distinct, last, "right")]
    return last / 2 + following.astype(np.float64) / 2


def _purity(counts: np.ndarray, gamma: float) -> np.ndarray:
    """What a split maximises: −rows·((1 − γ)·Gini_Y − γ·Gini_A), up to a constant."""
    targets, classes = counts.sum(axis=-1), counts.sum(axis=-2)
    squares = (1 - gamma) * (targets**2).sum(axis=-1) - gamma * (classes**2).sum(axis=-1)
    return squares / targets.sum(axis=-1)


def _orderings(counts: np.ndarray) -> np.ndarray:
    """Orders of a variable's levels whose prefixes are the candidate splits.

    Levels are ranked by their rate of a target class within 1, 2 or 4 strata of their rate of the
    attribute, and the strata are interleaved, so that both sides get a share of each.
    """
    rows = counts.sum(axis=(1, 2))
    attribute_rank = np.argsort(np.argsort(counts[:, :, -1].sum(axis=1) / rows))
    orders = []
    for rate in (counts.sum(axis=2) / rows[:, None]).T[1:]:
        for parts in (1, 2, 4):
            strata = attribute_rank * parts // len(rows)
            same_stratum, lower_rate = strata[:, None] == strata, rate[:, None] > rate
            rank_in_stratum = (same_stratum & lower_rate).sum(axis=1)
            relative_rank = (rank_in_stratum + 0.5) / np.bincount(strata)[strata]
            orders.append(np.lexsort((rate, relative_rank)))
    return np.array(orders)
