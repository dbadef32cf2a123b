"""Pairs of columns that lie close together, such as the days of an admission and a discharge.

Each column's levels are too coarse to keep the gap between such a pair. So the gap becomes a column
of its own, which is not released, and one of the pair is derived from it.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from attrveil.synthesis.grids import Grid
from attrveil.synthesis.levels import Cells, Levels
from attrveil.synthesis.rules import Ordered, Rule, Sum

CLOSE = 0.1  # the spread of a gap, as a share of its columns'
COARSE = 0.1  # the share of the people whose number is no level


def gaps(
    columns: list[Cells], levels: list[Levels], rules: list[Rule]
) -> Iterator[tuple[Cells, Sum]]:
    """Each gap, and the sum that uses it. The gaps are numbered on from the columns."""
    times = [c for c, own in enumerate(levels) if own.unit == "time" and len(own.numbers) > 1]
    pairs = {*combinations(times, 2), *(r.columns for r in rules if isinstance(r, Ordered))}
    spreads = {pair: _spread(*(columns[c].numbers for c in pair)) for pair in sorted(pairs)}
    summed = {column for rule in rules if isinstance(rule, Sum) for column in rule.columns}
    place = len(columns)
    for pair in sorted((one for one in spreads if spreads[one] < CLOSE), key=spreads.__getitem__):
        if not any(_is_coarse(columns[column], levels[column]) for column in pair):
            continue
        for base, derived in (pair, pair[::-1]):
            if derived not in summed and _step(levels[derived]) <= _step(levels[base]):
                yield (
                    _gap(columns[base], columns[derived], levels[derived]),
                    Sum((base, place, derived), (1, 1), 0),
                )
                summed, place = summed | {base, derived}, place + 1
                break


def _spread(first: np.ndarray, second: np.ndarray) -> float:
    has_both = ~np.isnan(first + second)
    if not has_both.any():
        return np.inf
    gap, own = (np.ptp(np.quantile(x[has_both], [0.25, 0.75])) for x in (second - first, first))
    return gap / own if own else np.inf


def _is_coarse(cells: Cells, levels: Levels) -> bool:
    return bool(
        np.isin(cells.numbers[cells.of_row < 0], levels.numbers, invert=True).mean() > COARSE
    )


def _step(levels: Levels) -> float:
    grid = Grid.of(levels.numbers, levels.unit)
    return grid.step / grid.scale if grid else 0


def _gap(base: Cells, derived: Cells, levels: Levels) -> Cells:
    gap, scale = derived.numbers - base.numbers, levels.scale
    gap = np.round(gap * scale) / scale if scale else gap
    cells = Cells(gap, np.where(np.isnan(gap), 0, -1), [""])
    return cells._replace(unit="span") if levels.unit == "time" else cells
