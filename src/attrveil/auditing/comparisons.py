"""The readings that take several columns, and that no model would put together from few rows."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from attrveil.auditing.cells import EXACT, FEW_VALUES, readings_of_weekday
from attrveil.auditing.readings import FEWEST_ROWS, Amounts, Categories, Reading

CLOSE = 0.9  # the correlation of ranks from which two columns are taken to measure the same thing
DATE_PARTS = {"year": (1900, 2100), "month": (1, 12), "day": (1, 31)}


def readings_between(readings: list[Reading]) -> Iterator[Reading]:
    """`readings` are those of single columns. A comparison is filed under its later column."""
    hashes = {
        reading.column: pd.util.hash_array(np.array(reading.names, object))[reading.codes]
        for reading in readings
        if isinstance(reading, Categories) and reading.aspect in ("", EXACT)
        if len(reading.names or ()) > FEW_VALUES
    }
    for first, second in combinations(hashes, 2):
        equal = hashes[first] == hashes[second]
        if FEWEST_ROWS <= equal.sum() < len(equal):
            yield Categories(second, f"whether it equals {first}", 1 * equal, ["no", "yes"])

    numbers = pd.DataFrame(
        {c.column: c.values for c in readings if isinstance(c, Amounts) and not c.aspect}
    )
    likeness = numbers[[name for name in numbers if name in hashes]][:5000].rank().corr()
    for first, second in combinations(likeness, 2):
        if likeness.loc[first, second] >= CLOSE:
            gap = (numbers[second] - numbers[first]).to_numpy()
            yield Amounts(second, f"its difference from {first}", gap)
    for start in range(numbers.shape[1] - 2):
        yield from _of_split_date(numbers.iloc[:, start : start + 3])


def _of_split_date(three: pd.DataFrame) -> Iterator[Reading]:
    """The weekday, if three columns side by side are a year, a month and a day in any order."""
    month, day, year = three.max().sort_values().index
    parts = three[[year, month, day]].set_axis(list(DATE_PARTS), axis=1).dropna()
    in_range = all(parts[part].between(*ends).all() for part, ends in DATE_PARTS.items())
    if len(parts) and in_range:
        times = pd.to_datetime(parts.astype(int), errors="coerce", utc=True).reindex(three.index)
        yield from readings_of_weekday(day, times)
