"""Numbers that count rows. Later rows have other values there, as they have in dates."""

import re

import numpy as np

from attrveil.files.column import Column

IDENTIFIER = re.compile(r"(^|[\W_])(id|key|index|no|nr|number)$|(?-i:[a-z]I[Dd])$", re.I)
SAVED_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)*|index|level_0")


def counts_rows(column: Column) -> bool:
    """Whether a column's numbers were handed out, one a row, and not measured."""
    name, known = column.name, np.isfinite(column.numbers)
    in_order = column.numbers[known][np.argsort(column.cells.index[known], kind="stable")]
    if len(in_order) < 3 or (in_order % 1).any():
        return False
    values = np.unique(in_order)
    repeats = len(in_order) - len(values)
    if SAVED_INDEX.fullmatch(name) and len(values) > min(100, len(in_order) / 2):
        return True
    if repeats > 0.05 * len(in_order):
        return False
    # A first column without a name is called "1".
    if IDENTIFIER.search(name) or (name == "1" and np.ptp(values) < 3 * len(values)):
        return True
    # Measurements coincide about half as often as they fall right next to each other.
    adjacent = int((np.diff(values) == 1).sum())
    if adjacent >= 25 and repeats <= adjacent / 20:
        return True
    # A file may be sorted by a measurement, but that is seldom spread evenly.
    unevenness = np.abs((values - values[0]) / np.ptp(values) - np.linspace(0, 1, len(values)))
    return bool(len(values) >= 100 and (np.diff(in_order) >= 0).all() and unevenness.max() < 0.05)
