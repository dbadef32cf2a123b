"""A tree that draws one column from the people who are alike in earlier columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from attrveil.core.arrays import sums_by
from attrveil.core.randomness import draw_seed
from attrveil.core.storage import Part
from attrveil.synthesis.levels import Levels
from attrveil.synthesis.traits import traits_of

MOST_ROWS = 100_000  # that decide the splits. The leaves count everyone.
MARKS, DESCRIBING_INPUTS = 12, 8
LEAF = -1


@dataclass(frozen=True, eq=False)
class Splits(Part):
    """How rows are sent to leaves. The last four fields have an entry for each node."""

    inputs: tuple[int, ...]  # the columns that it may ask for
    positions: tuple[np.ndarray, ...]  # for each of them, where each level stands in its order
    asks: np.ndarray  # a place in `inputs`, or LEAF
    thresholds: np.ndarray
    children: np.ndarray  # for a position up to the threshold, and beyond it
    gains: np.ndarray  # the people in the node, times the share of their variance that it explains

    @classmethod
    def grown(
        cls,
        codes: np.ndarray,
        levels: list[Levels],
        column: int,
        inputs: list[int],
        leaf_size: int,
        rng: np.random.Generator,
    ) -> Self:
        from sklearn.tree import DecisionTreeRegressor  # drawing needs no scikit-learn

        rows = rng.permutation(len(codes))[:MOST_ROWS]
        own, earlier = codes[rows, column], codes[:, inputs][rows]
        y = _outputs(levels[column], own, earlier)[own]
        positions = tuple(_positions(levels[c], codes[rows, c], y) for c in inputs)
        model = DecisionTreeRegressor(min_samples_leaf=leaf_size, random_state=draw_seed(rng))
        tree = model.fit(_positioned(earlier, positions), y).tree_
        children = np.column_stack([tree.children_left, tree.children_right]).astype(np.int32)
        people, variances = tree.n_node_samples, np.maximum(tree.impurity, 1e-12)
        gains = people - (people * variances)[children].sum(axis=1) / variances
        asks = np.maximum(tree.feature, LEAF).astype(np.int16)
        return cls(tuple(inputs), positions, asks, tree.threshold.astype("f"), children, gains)

    def pruned(self, price: float) -> "Splits":
        """Without the branches whose splits gain less than this on average."""
        worth, children = np.zeros(len(self.asks)), self.children.tolist()
        for node in np.flatnonzero(self.asks != LEAF)[::-1].tolist():  # children come later
            left, right = children[node]
            worth[node] = max(0, self.gains[node] - price + worth[left] + worth[right])
        asks = np.where(worth > 0, self.asks, LEAF)
        # The gains are of no further use, and are computed from a few people's values.
        return Splits(
            self.inputs, self.positions, asks, self.thresholds, self.children, np.empty(0)
        )

    def leaves_of(self, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        x = _positioned(codes[rows[:, None], np.array(self.inputs, int)], self.positions)
        nodes, moving = np.zeros(len(x), np.int64), np.arange(len(x))
        while len(moving := moving[self.asks[nodes[moving]] != LEAF]):
            own = nodes[moving]
            is_beyond = x[moving, self.asks[own]] > self.thresholds[own]
            nodes[moving] = self.children[own, is_beyond.astype(np.int8)]
        return nodes


@dataclass(frozen=True, eq=False)
class ColumnTree(Part):
    """The last three fields have an entry for each level that occurs in a leaf, leaf by leaf."""

    splits: Splits
    leaves: np.ndarray
    codes: np.ndarray
    people: np.ndarray

    @classmethod
    def counted(cls, splits: Splits, codes: np.ndarray, column: int, weights: np.ndarray) -> Self:
        leaves, size = splits.leaves_of(codes, np.arange(len(codes))), codes[:, column].max() + 1
        pairs, of_row = np.unique(leaves * size + codes[:, column], return_inverse=True)
        leaves, own = (part.astype(np.int32) for part in np.divmod(pairs, size))
        return cls(splits, leaves, own, np.bincount(of_row, weights).astype(np.float32))

    def draw(self, leaves: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """From each of these leaves, the code of a random person."""
        first, stop = self._starts[leaves], self._starts[leaves + 1]
        low, high = self._running[first], self._running[stop]
        chosen = low + rng.random(len(leaves)) * (high - low)
        return self.codes[np.minimum(np.searchsorted(self._running, chosen, "right"), stop) - 1]

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.searchsorted(self.leaves, np.arange(len(self.splits.asks) + 1))

    @cached_property
    def _running(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.people, dtype=np.float64)])


def _outputs(levels: Levels, codes: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """What a tree is to predict of each level.

    Categories that are too many for a mark each are described by their people's earlier columns.
    """
    outputs = traits_of(levels, MARKS)
    if len(levels.words) > MARKS and (x := earlier[:, :DESCRIBING_INPUTS]).size:
        x = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9)
        outputs = np.hstack([outputs, sums_by(codes, x, len(levels)) / _people(levels, codes)])
    # Sums of such numbers are exact, so that every processor finds the same splits.
    return np.round(outputs * 2**14) / 2**14


def _positions(levels: Levels, codes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Numbers keep their order. Words follow, by their mean of the output they explain best."""
    first, positions = len(levels.numbers), np.arange(len(levels), dtype=np.int32)
    if len(levels.words) > 2:
        sums, people = sums_by(codes, y, len(levels))[first:], _people(levels, codes)[first:]
        means = (sums / people)[:, (sums**2 / people).sum(axis=0).argmax()]
        positions[first + np.argsort(means, kind="stable")] = np.arange(first, len(levels))
    return positions


def _people(levels: Levels, codes: np.ndarray) -> np.ndarray:
    return np.maximum(np.bincount(codes, minlength=len(levels)), 1)[:, None]


def _positioned(codes: np.ndarray, positions: tuple[np.ndarray, ...]) -> np.ndarray:
    x = np.zeros((len(codes), max(1, len(positions))), np.float32)  # a tree needs some input
    for place, own in enumerate(positions):
        x[:, place] = own[codes[:, place]]
    return x
