"""Drawing rows column by column, each from the leaf of a tree on the columns before it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attrveil.core.storage import Part
from attrveil.synthesis.levels import UNKNOWN, Levels
from attrveil.synthesis.rules import Rows, Rule, Sum
from attrveil.synthesis.trees import ColumnTree

CELL_TRIES, ROW_TRIES = 20, 200


@dataclass(frozen=True, eq=False)
class Generator(Part):
    """Its first column is given to `draw`, and the others are drawn to suit that."""

    levels: tuple[Levels, ...]
    rules: tuple[Rule, ...]
    order: tuple[int, ...]  # in which the columns are drawn
    trees: tuple[ColumnTree, ...]  # in that order
    width: int  # the columns that it was fitted on. Any further ones are gaps between those.

    def draw(self, first: np.ndarray, rng: np.random.Generator) -> Rows:
        """An independent row for each of these codes. One that is UNKNOWN is drawn too."""
        shape = len(first), len(self.levels)
        drawn = Rows(np.zeros(shape, np.int32), np.zeros(shape), self.levels)
        rows = np.arange(len(first))
        for _ in range(ROW_TRIES):
            drawn.put(rows, 0, first[rows])
            self._draw_column(0, drawn, rows[first[rows] == UNKNOWN], rng)
            failed = [self._draw_column(step, drawn, rows, rng) for step in range(1, shape[1])]
            if not len(rows := np.unique(np.concatenate(failed))):
                break
        return drawn

    def _draw_column(
        self, step: int, drawn: Rows, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Returns the rows for which no cell was found that keeps the rules."""
        column, tree, rules = self.order[step], self.trees[step], self._rules_by_step[step]
        leaves = tree.splits.leaves_of(drawn.codes, rows)
        for _ in range(CELL_TRIES):
            drawn.put(rows, column, tree.draw(leaves, rng))
            for rule in rules:
                rule.mend(drawn, rows, column)
            broken = np.any([np.zeros(len(rows)), *(r.is_broken(drawn, rows) for r in rules)], 0)
            rows, leaves = rows[broken], leaves[broken]
            if not len(rows):
                break
        return rows

    @cached_property
    def _rules_by_step(self) -> list[list[Rule]]:
        found: list[list[Rule]] = [[] for _ in self.order]
        for rule in sorted(self.rules, key=lambda rule: isinstance(rule, Sum)):  # a sum overrules
            found[max(map(self.order.index, rule.columns))].append(rule)
        return found
