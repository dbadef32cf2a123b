"""The clues that take several columns, and that no model would put together from few rows."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from attrveil.inputs.values import read_keys, read_numbers
from attrveil.protection.examination.clues import FEWEST_ROWS, Amounts, Categories, Clue
from attrveil.protection.examination.readings import FEW_VALUES, clues_of_times

CLOSE = 0.9  # the correlation of ranks from which two columns are taken to measure the same thing
DATE_PARTS = {"year": (1900, 2100), "month": (1, 12), "day": (1, 31)}


def clues_between(table: pd.DataFrame, decimal: str) -> Iterator[Clue]:
    """Each clue is filed under the last of its columns."""
    keys = {name: read_keys(cells, decimal).cat for name, cells in table.items()}
    varied = [name for name in keys if len(keys[name].categories) > FEW_VALUES]
    hashes = {n: pd.util.hash_array(keys[n].categories.to_numpy())[keys[n].codes] for n in varied}
    numbers = pd.DataFrame({name: read_numbers(cells, decimal) for name, cells in table.items()})
    likeness = numbers[varied][:5000].rank().corr()
    for first, second in combinations(varied, 2):
        equal = hashes[first] == hashes[second]
        if FEWEST_ROWS <= equal.sum() < len(equal):
            yield Categories(second, f"whether it equals {first}", 1 * equal, ["no", "yes"])
        if likeness.loc[first, second] >= CLOSE:
            gap = (numbers[second] - numbers[first]).to_numpy()
            if np.isfinite(gap).any():
                yield Amounts(second, f"its difference from {first}", gap)
    for start in range(numbers.shape[1] - 2):
        yield from _of_split_date(numbers.iloc[:, start : start + 3])


def _of_split_date(three: pd.DataFrame) -> Iterator[Clue]:
    """The weekday, if three columns side by side are a year, a month and a day in any order."""
    month, day, year = three.max().sort_values().index
    parts = three[[year, month, day]].set_axis(list(DATE_PARTS), axis=1).dropna()
    in_range = all(parts[part].between(*ends).all() for part, ends in DATE_PARTS.items())
    if len(parts) and in_range:
        times = pd.to_datetime(parts.astype(int), errors="coerce", utc=True).reindex(three.index)
        for clue in clues_of_times(str(three.columns[-1]), times):
            if clue.reading == "weekday":
                yield clue
