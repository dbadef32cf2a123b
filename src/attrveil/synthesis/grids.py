"""The values that a column can have, on which the mean of some of its numbers must be put."""

from typing import Literal, NamedTuple

import numpy as np

MILLISECONDS = 86_400_000  # in a day
WEEK = 7

# A time is in days since 1970, and a span in days. Of a place in a list, only the order counts.
Unit = Literal["amount", "time", "span", "place"]


class Grid(NamedTuple):
    """The numbers (first + step × k) / scale, such as all cents, or all multiples of 50."""

    scale: float
    first: int
    step: int

    @classmethod
    def of(cls, values: np.ndarray, unit: Unit) -> "Grid | None":
        """The coarsest grid that has all the values. Times are taken to the millisecond."""
        is_time = unit in ("time", "span")
        for scale in [MILLISECONDS] if is_time else 10.0 ** np.arange(13):
            if not len(values) or np.abs(values).max() >= 2**53 / scale:
                return None
            ticks = np.round(values * scale).astype(np.int64)
            if is_time or np.array_equal(ticks / scale, values):
                step = max(1, int(np.gcd.reduce(np.diff(ticks))))
                return cls(float(scale), int(ticks[0] % step), step)
        return None

    def nearest(self, wanted: np.ndarray, avoided: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """For each wanted number, the nearest on the grid that is none of the avoided ones.

        It is between the two ends, unless every number there is avoided.
        """
        exact, (low, high) = ((x * self.scale - self.first) / self.step for x in (wanted, ends))
        low, high = np.ceil(low - 1e-6), np.floor(high + 1e-6)
        places = np.round(exact).clip(low, max(low, high))
        taken = np.unique(np.round((avoided * self.scale - self.first) / self.step))
        block = np.cumsum(np.diff(taken, prepend=-np.inf) > 1)  # of places that are all taken
        hits = np.flatnonzero(np.isin(places, taken))
        own = block[np.searchsorted(taken, places[hits])]
        below = taken[np.searchsorted(block, own)] - 1
        above = taken[np.searchsorted(block, own, "right") - 1] + 1
        goes_down = exact[hits] - below <= above - exact[hits]
        places[hits] = np.where((goes_down | (above > high)) & (below >= low), below, above)
        return (self.first + self.step * places) / self.scale


def on_calendar(
    grid: Grid,
    means: np.ndarray,
    clocks: np.ndarray,
    middles: np.ndarray,
    values: np.ndarray,
    avoided: np.ndarray,
) -> np.ndarray:
    """`Grid.nearest` for the mean times of runs, which would often fall at night or on a Sunday.

    Args:
        clocks: each run's mean time of day.
        middles: each run's middle member, whose weekday it keeps.
        values: all the column's times, which may be the first or the last days of months.
    """
    ends = values[[0, -1]]
    if grid.step % MILLISECONDS:  # the mean time of day is enough to make it nobody's own
        return grid.nearest(np.floor(middles) + clocks, avoided, ends)
    for offset in (0, 1):
        if (_first_days(_months(values + offset)) == values + offset).all():
            months = (_months(days + offset) for days in (means + 15, avoided, ends))
            return _first_days(Grid(1, 0, 1).nearest(*months)) - offset
    if grid.step != MILLISECONDS:
        return grid.nearest(means, avoided, ends)
    found, weekdays = np.empty(len(means)), np.floor(middles) % WEEK
    for weekday in range(WEEK):
        weekly = grid._replace(first=grid.first + weekday * grid.step, step=WEEK * grid.step)
        own = weekdays == weekday
        found[own] = weekly.nearest(means[own], avoided[np.floor(avoided) % WEEK == weekday], ends)
    return found


def _months(days: np.ndarray) -> np.ndarray:
    return np.floor(days).astype("int64").astype("M8[D]").astype("M8[M]").astype(float)


def _first_days(months: np.ndarray) -> np.ndarray:
    return months.astype("int64").astype("M8[M]").astype("M8[D]").astype(float)
