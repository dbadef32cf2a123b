"""Fitting a generator: its levels, its rules, the order of its columns, and its trees."""

import logging

import numpy as np
import pandas as pd

from attrveil.core.progress import counted
from attrveil.synthesis.discovery import SAMPLE_ROWS, Discovery
from attrveil.synthesis.gaps import gaps
from attrveil.synthesis.generator import Generator
from attrveil.synthesis.levels import Cells, Levels
from attrveil.synthesis.rules import Determines, Rule, Sum
from attrveil.synthesis.traits import traits_of
from attrveil.synthesis.trees import ColumnTree, Splits

log = logging.getLogger(__name__)

MOST_INPUTS = 20  # of one tree
MANY_LEVELS = 100
PRICES = 0, 2, 3, 5, 8, 12  # of a split. Chance seldom gives one that gains the last.
TRIAL_CELLS, MOST_COPIES = 300_000, 0.005


def fit_generator(
    columns: list[Cells],
    everyone: list[Cells],
    weights: np.ndarray,
    leading: int,
    leaf_size: int,
    rng: np.random.Generator,
) -> Generator:
    """Fit on the rows of `columns`, each with its weight.

    Args:
        everyone: the same columns, perhaps with more rows. No own number of theirs becomes a level.
        leading: so many columns are drawn first, and only guide the others.
    """
    levels, codes = [], np.empty((len(weights), len(columns)), np.int32, "F")
    for column, pair in enumerate(zip(columns, everyone, strict=True)):
        found, codes[:, column] = Levels.of(*pair)
        levels.append(found)
    sample = rng.permutation(len(weights))[:SAMPLE_ROWS]
    rules = Discovery(columns, levels, codes, sample).rules()
    for gap, rule in list(gaps(columns, levels, rules)):
        found, own = Levels.of(gap, gap)
        levels, codes, rules = [*levels, found], np.column_stack([codes, own]), [*rules, rule]
        # The derived column's levels only approximate it, so they cannot settle the other's.
        rules = [
            r for r in rules if not (isinstance(r, Determines) and {*r.columns} <= {*rule.columns})
        ]
    closeness, shown = _closeness(levels, codes[sample]), slice(leading, len(columns))
    order = [*range(leading), *_order(range(leading, len(levels)), levels, rules, closeness)]

    grown = []
    for step, column in enumerate(order):
        log.info("Column %d of %d", step + 1, len(order), extra=counted(step, len(order)))
        earlier = [one for one in order[:step] if len(levels[one]) > 1]
        inputs = sorted(earlier, key=lambda one: -closeness[column, one])[:MOST_INPUTS]
        grown.append(Splits.grown(codes, levels, column, inputs, leaf_size, rng))

    # Trees that follow chance lead back to the people whom they were fitted on.
    for price in PRICES:
        trees = tuple(
            ColumnTree.counted(splits.pruned(price), codes, column, weights)
            for splits, column in zip(grown, order, strict=True)
        )
        generator = Generator(tuple(levels), tuple(rules), tuple(order), trees, len(columns))
        trial = generator.draw(rng.choice(codes[:, 0], TRIAL_CELLS // len(order)), rng)
        if _excess_copies(trial.codes[:, shown], codes[:, shown]) <= MOST_COPIES:
            break
    return generator


def _closeness(levels: list[Levels], codes: np.ndarray) -> np.ndarray:
    """For each pair of columns, the sum of the squared covariances of their main traits."""
    traits = [traits_of(own, 4)[codes[:, column]] for column, own in enumerate(levels)]
    x, starts = np.hstack(traits), np.cumsum([0, *(own.shape[1] for own in traits[:-1])])
    squares = (x.T @ x / len(x)) ** 2
    closeness = np.add.reduceat(np.add.reduceat(squares, starts), starts, axis=1)
    return (closeness * (1 - np.eye(len(levels)))).round(9)


def _order(
    columns: range, levels: list[Levels], rules: list[Rule], closeness: np.ndarray
) -> list[int]:
    """The columns that say most of the others come first, and sums last.

    A tree that may split by hundreds of categories finds mostly chance, so such a column comes
    late. So does one of many levels that can be looked up.
    """
    totals = [rule.columns[-1] for rule in rules if isinstance(rule, Sum)]
    determined = {rule.columns[1] for rule in rules if isinstance(rule, Determines)}

    def rank(column: int) -> tuple[bool, float]:
        own = levels[column]
        is_late = len(own if column in determined else own.words) > MANY_LEVELS
        return is_late, -len(own) if is_late else -closeness[column].sum()

    return [*sorted(set(columns) - set(totals), key=lambda c: (rank(c), c)), *totals]


def _excess_copies(drawn: np.ndarray, fitted: np.ndarray) -> float:
    """How much more often a draw is some fitted person's unique row than a new person's would be.

    By Good and Turing's estimate, the latter is the share of the people whose row occurs twice.
    """
    own, theirs = (
        pd.util.hash_pandas_object(pd.DataFrame(c), index=False) for c in (drawn, fitted)
    )
    sharers = theirs.value_counts()
    return own.isin(sharers.index[sharers == 1]).mean() - 2 * (sharers == 2).sum() / len(theirs)
