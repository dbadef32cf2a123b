"""Whether a batch is like the people whom a generator was fitted with, class by class.

A *mark* is a yes-or-no fact about a row, such as a category or a side of a quantile.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from attrveil.core.arrays import groups_of
from attrveil.core.storage import Part
from attrveil.encoders.table_model import People, TableModel, released_levels
from attrveil.inputs.cohort import FEWEST_PEOPLE
from attrveil.protection.match.class_sizes import USELESS
from attrveil.synthesis.levels import CROWD, RARE, UNKNOWN, Levels

FALSE_ALARMS = 0.005
QUANTILES = 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99
MOST_CLASSES, MOST_CATEGORIES, MOST_PAIRED, DIMENSIONS = 50, 50, 60, 16
NO_CLASS = -1


@dataclass(frozen=True, eq=False)
class Population(Part):
    """Its classes are the largest combinations of the attributes, and last all others together."""

    combinations: np.ndarray  # a row for each, with its place among each attribute's classes
    sizes: np.ndarray
    marked: np.ndarray  # the people of each class with each mark, rounded down to a whole crowd

    @classmethod
    def of(cls, model: TableModel, people: People, attributes: np.ndarray) -> Self:
        """`attributes` has a row for each person, like those of `combinations`."""
        combinations, sizes = np.unique(attributes, axis=0, return_counts=True)
        largest = np.argsort(-sizes, kind="stable")[:MOST_CLASSES]
        combinations = combinations[largest[sizes[largest] >= FEWEST_PEOPLE]]
        classes, count = _classes(combinations, attributes), len(combinations) + 1
        marked, _ = _marked(model, people, classes, count)
        return cls(combinations, np.bincount(classes, minlength=count), marked // CROWD * CROWD)

    def classes_of(self, attributes: np.ndarray, is_missing: np.ndarray) -> np.ndarray:
        return np.where(is_missing, NO_CLASS, _classes(self.combinations, attributes))

    def differences(self, model: TableModel, people: People, classes: np.ndarray) -> list[int]:
        """The columns in which the people differ beyond chance, the clearest first.

        Each mark is tested in each class, and in all together. The embedding is the last column.
        """
        marked, columns = _marked(model, people, classes, len(self.sizes))
        new, fitted = self._sizes(classes)[:, None], self.sizes[:, None]
        share = new / np.maximum(new + fitted, 1)
        doubt = (CROWD - 1) / 2 * (fitted > 0)  # from the rounding
        both = marked + self.marked + doubt
        strays = marked - share * both
        variances = share * (1 - share) * both * (1 - both / np.maximum(new + fitted, 1)).clip(0)
        strays, variances, doubts = (
            np.vstack([one, one.sum(axis=0)]) for one in (strays, variances, share * doubt)
        )
        # The last term allows for the skew of small counts.
        z = -ndtri(FALSE_ALARMS / (2 * strays.size))
        excess = (np.abs(strays) / (z * np.sqrt(variances) + doubts + z**2 / 6)).max(axis=0)
        found = np.argsort(-excess, kind="stable")[: (excess > 1).sum()].tolist()
        # A column that has moved also moves its pairs, which would name all the others.
        found = [mark for mark in found if len(columns[mark]) == 1] or found[:1]
        return list(dict.fromkeys(column for mark in found for column in columns[mark]))

    def lacking(self, classes: np.ndarray) -> np.ndarray:
        """The classes that have too few people here to stand for their fitted share."""
        sizes = self._sizes(classes)
        expected = self.sizes / self.sizes.sum() * sizes.sum()
        return np.flatnonzero((sizes < USELESS) & (expected > 3 * sizes + 10))

    def weights(self, classes: np.ndarray) -> np.ndarray:
        """What gives each class its fitted share. A few people are never made to stand for many."""
        sizes = self._sizes(classes)
        weights = self.sizes / self.sizes.sum() * sizes.sum() / np.maximum(sizes, 1)
        return np.append(np.where(sizes < USELESS, weights.clip(0, 1), weights), 0)[classes]

    def _sizes(self, classes: np.ndarray) -> np.ndarray:
        return np.bincount(classes[classes != NO_CLASS], minlength=len(self.sizes))


def _classes(combinations: np.ndarray, attributes: np.ndarray) -> np.ndarray:
    classes = np.full(len(attributes), len(combinations))
    for place, combination in enumerate(combinations):
        classes[(attributes == combination).all(axis=1)] = place
    return classes


def _marked(
    model: TableModel, people: People, classes: np.ndarray, count: int
) -> tuple[np.ndarray, list[tuple[int, ...]]]:
    """The people of each class with each mark, and the columns that each mark is about."""
    codes, levels = model.codes_of(people), released_levels(model.generator)
    marks = [_marks_of_levels(own) for own in levels]
    means = model.group_embeddings[:, :DIMENSIONS].mean(axis=0)
    # Relations show in how often two columns are on the same side of their most even mark.
    sides = [
        own[codes[:, column], np.abs(level.counts @ own[:-1] / level.counts.sum() - 0.5).argmin()]
        for column, (level, own) in enumerate(zip(levels, marks[:MOST_PAIRED], strict=False))
    ]
    signs, pairs = np.where(np.column_stack(sides), 1.0, -1.0), np.triu_indices(len(sides), 1)
    about: list[tuple[int, ...]] = [(c,) for c, own in enumerate(marks) for _ in own.T]
    about += [*[(len(marks),)] * len(means), *zip(*np.array(pairs).tolist(), strict=True)]
    marked = np.zeros((count + 1, len(about)), int)  # the last row is for NO_CLASS
    for rows in groups_of(classes):
        singly = [
            np.bincount(codes[rows, column] % len(own), minlength=len(own)) @ own
            for column, own in enumerate(marks)
        ]
        above = (people.embedding[rows, :DIMENSIONS] > means).sum(axis=0)
        agreeing = ((signs[rows].T @ signs[rows])[pairs] + len(rows)) // 2
        marked[classes[rows[0]]] = np.concatenate([*singly, above, agreeing])
    return marked[:-1], about


def _marks_of_levels(levels: Levels) -> np.ndarray:
    """A row for each level, and a last one for an unknown cell."""
    codes, count = np.arange(len(levels) + 1)[:, None], len(levels.numbers)
    below = np.cumsum(levels.counts[:count])
    cuts = np.unique(np.searchsorted(below, np.outer(below[-1:], QUANTILES)))
    is_strange = np.isin(codes, [levels.code_of(RARE), len(levels)])
    common = np.setdiff1d(levels.categories(MOST_CATEGORIES), [levels.code_of(RARE), UNKNOWN])
    return np.hstack([is_strange, codes == common, codes <= cuts])
