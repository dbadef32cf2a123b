"""What every row of a table obeys. Trees keep such a rule only roughly, so draws are held to it.

A rule holds among the rows that have its cells.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from attrveil.core.storage import Part
from attrveil.synthesis.levels import UNKNOWN, Cells, Levels


class Rows(NamedTuple):
    """Drawn rows. A number is that of its level, unless it is a `Sum`."""

    codes: np.ndarray
    numbers: np.ndarray  # NaN for a word
    levels: Sequence[Levels]

    def put(self, rows: np.ndarray, column: int, codes: np.ndarray) -> None:
        self.codes[rows, column] = codes
        self.numbers[rows, column] = self.levels[column].each_number[codes]

    def cells(self, column: int) -> Cells:
        cells = self.levels[column].cells_of(self.codes[:, column])
        return cells._replace(numbers=self.numbers[:, column])


@dataclass(frozen=True, eq=False)
class Rule(Part):
    """It is applied to some `rows` of the drawn ones, when the `last` of its columns is drawn."""

    columns: tuple[int, ...]

    def mend(self, drawn: Rows, rows: np.ndarray, last: int) -> None:
        """Derive that column, if the others settle it."""

    def is_broken(self, drawn: Rows, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Determines(Rule):
    """The first column determines the second."""

    implied: np.ndarray  # the second's code for each level of the first, or UNKNOWN

    def mend(self, drawn: Rows, rows: np.ndarray, last: int) -> None:
        if last == self.columns[1]:
            rows = rows[self.is_broken(drawn, rows)]
            drawn.put(rows, last, self.implied[drawn.codes[rows, self.columns[0]]])

    def is_broken(self, drawn: Rows, rows: np.ndarray) -> np.ndarray:
        first, second = (drawn.codes[rows, column] for column in self.columns)
        is_blank = drawn.levels[self.columns[1]].is_blank[second]
        return (self.implied[first] != UNKNOWN) & (self.implied[first] != second) & ~is_blank


@dataclass(frozen=True, eq=False)
class Ordered(Rule):
    """The first column never exceeds the second."""

    strictly: bool

    def is_broken(self, drawn: Rows, rows: np.ndarray) -> np.ndarray:
        first, second = (drawn.numbers[rows, column] for column in self.columns)
        return first >= second if self.strictly else first > second


@dataclass(frozen=True, eq=False)
class Sum(Rule):
    """The last column is the constant plus the others, each with its sign."""

    signs: tuple[int, ...]
    constant: float

    def mend(self, drawn: Rows, rows: np.ndarray, last: int) -> None:
        rows = rows[~np.isnan(drawn.numbers[rows[:, None], self.columns]).any(axis=1)]
        parts, levels = drawn.numbers[rows[:, None], self.columns[:-1]], drawn.levels[last]
        total = (parts * self.signs).sum(axis=1) + self.constant
        drawn.codes[rows, last] = levels.nearest(total)
        scale = levels.scale
        drawn.numbers[rows, last] = np.round(total * scale) / scale if scale else total

    def is_broken(self, drawn: Rows, rows: np.ndarray) -> np.ndarray:
        """A difference that is never negative must not become so."""
        last = self.columns[-1]
        return (drawn.numbers[rows, last] < 0) & (drawn.levels[last].numbers[0] >= 0)


@dataclass(frozen=True, eq=False)
class Apart(Rule):
    """Some categories of the first column never meet some of the second."""

    categories: tuple[np.ndarray, ...]  # for each of the two columns, each level's category
    never: np.ndarray  # for each pair of categories

    def is_broken(self, drawn: Rows, rows: np.ndarray) -> np.ndarray:
        pairs = zip(self.categories, self.columns, strict=True)
        first, second = (own[drawn.codes[rows, column]] for own, column in pairs)
        return self.never[first, second]
