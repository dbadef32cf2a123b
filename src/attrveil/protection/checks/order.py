"""Whether an order of the rows, such as the file's or that of their ids, follows the data.

Such an order is side knowledge: a person's place in it says something about their true row. Both
tests here are exact if the order is random, so that is refused with probability `FALSE_ALARMS` at
most. Passing them is no proof that an order is random.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from attrveil.core.arrays import groups_of
from attrveil.files.column import Column
from attrveil.notices import Notice, RefusalError, notice
from attrveil.protection.batch import Batch

FALSE_ALARMS = 1e-3
PARTS = 8
FEWEST_ROWS = 10
MARKED_CLASSES = 100
ID_CHARACTERS = 12  # at each end

Marks = tuple[list[str], np.ndarray]  # the column behind each mark, and a row of marks a person


def row_order(batch: Batch) -> list[Notice]:
    in_the_file = np.arange(len(batch.x))
    if not batch.options.shuffle and (column := follows(_marks(batch), batch.strata, in_the_file)):
        raise RefusalError("order_follows", column)
    return []


def kept_ids(batch: Batch) -> Iterator[Notice]:
    if batch.ids and batch.kept:
        # Ties are broken at random, or they would keep the file's order.
        shuffled = np.random.default_rng(0).permutation(len(batch.x))
        texts = pd.Series(batch.people, dtype="string").iloc[shuffled]
        orders = [shuffled[np.argsort(values, kind="stable")] for values in _sortings(texts)]
        if column := follows(_marks(batch), batch.strata, *orders):
            raise RefusalError("ids_follow", batch.ids.name, column)
        yield notice("id_outside_guarantee", batch.ids.name)


def follows(marks: Marks, strata: np.ndarray, *orders: np.ndarray) -> str | None:
    """The column that one of the orders follows most clearly, if any does.

    People are compared only within a given value, since an attacker knows that anyway.
    """
    names, marked = marks
    groups = [order[rows] for order in orders for rows in groups_of(strata[order])]
    groups = [rows for rows in groups if len(rows) >= FEWEST_ROWS]
    chances = np.array([chance for rows in groups for chance in _chances(marked[rows])])
    if not chances.size or chances.min() * chances.size > FALSE_ALARMS:
        return None
    return names[int(chances.min(axis=0).argmin())]


def _chances(marked: np.ndarray) -> Iterator[np.ndarray]:
    """For each test in turn, and each mark, the chance of a result so far from the usual."""
    rows, count = len(marked), marked.sum(axis=0)
    # Sorted, grouped or alternating rows have too few runs of a mark, or too many.
    runs = marked[0] + (marked[1:] & ~marked[:-1]).sum(axis=0)
    yield _two_sided(runs, rows, np.minimum(rows - count + 1, rows), count)
    # A slow drift shows in how many of the marks come before some point.
    for end in np.arange(1, PARTS) * rows // PARTS:
        yield _two_sided(marked[:end].sum(axis=0), rows, int(end), count)


def _two_sided(
    found: np.ndarray, total: int, good: np.ndarray | int, drawn: np.ndarray
) -> np.ndarray:
    below = hypergeom.cdf(found, total, good, drawn)
    above = hypergeom.sf(found - 1, total, good, drawn)
    return 2 * np.minimum(below, above)


def _sortings(ids: pd.Series) -> Iterator[np.ndarray]:
    """Ways to sort ids: as text, by the number that ends them, and by each single character."""
    yield ids.to_numpy(object)
    yield Column(ids.str.extract(r"(\d+)\D*$", expand=False)).numbers
    characters = min(ID_CHARACTERS, int(ids.str.len().max()))
    for place in range(-characters, characters):
        yield pd.factorize(ids.str[place], sort=True)[0]


def _marks(batch: Batch) -> Marks:
    """Yes-or-no facts about each person: their classes, and each feature's side of its median."""
    names, marks = [], []
    for name, found in batch.attributes.items():
        found = found.with_missing_class()
        commonest = np.argsort(-np.bincount(found.of_row))[:MARKED_CLASSES]
        names += [name] * len(commonest)
        marks.append(found.of_row[:, None] == commonest)
    x = batch.x
    medians = np.median(x, axis=0)
    names += [name for name, place in batch.schema.places.items() for _ in place]
    marks.append(np.where(medians < x.max(axis=0), x > medians, x >= medians))
    return names, np.hstack(marks)
