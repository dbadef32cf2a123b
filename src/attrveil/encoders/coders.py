"""Ways to give a row one of finitely many codes."""

from dataclasses import dataclass

import numpy as np

from attrveil.core.arrays import flatten, one_hot
from attrveil.core.clustering import nearest_centre
from attrveil.core.storage import Part


@dataclass(frozen=True, eq=False)
class Coder(Part):
    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """(rows, codes): the chance of each code, from that row alone."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class NearestCentre(Coder):
    centres: np.ndarray

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return one_hot(nearest_centre(flatten(x), self.centres), len(self.centres))


@dataclass(frozen=True, eq=False)
class CellTable(Coder):
    """Looks up the code probabilities of a row's cell.

    A row has a cell under each of several models. One of them is followed at random.
    """

    codes_given_cell: np.ndarray

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return np.mean([self.codes_given_cell[cells] for cells in x.T], axis=0)


@dataclass(frozen=True, eq=False)
class Tree(Coder):
    """The leaf of a decision tree.

    Split i moves a row from leaf `leaves[i]` to the new leaf i + 1 if any of its `columns[i]`
    exceeds `thresholds[i]`. Several columns are several levels of one categorical variable.
    """

    leaves: tuple[int, ...]
    columns: tuple[tuple[int, ...], ...]
    thresholds: tuple[float, ...]

    def pruned(self, leaves: int) -> "Tree":
        """The tree as it was when it had that many leaves."""
        kept = slice(leaves - 1)
        return Tree(self.leaves[kept], self.columns[kept], self.thresholds[kept])

    def codes(self, x: np.ndarray) -> np.ndarray:
        x, codes = flatten(x), np.zeros(len(x), np.int64)
        for index, leaf in enumerate(self.leaves):
            rows = np.flatnonzero(codes == leaf)
            moves = (x[rows[:, None], self.columns[index]] > self.thresholds[index]).any(axis=1)
            codes[rows[moves]] = index + 1
        return codes

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return one_hot(self.codes(x), len(self.leaves) + 1)
