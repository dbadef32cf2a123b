"""Published figures beside ours, a row for each."""

from pathlib import Path
from textwrap import fill
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from attrveil.report.style import BLACK, BLUE, TWO_COLUMNS, canvas

SIDES = {"published": (BLACK, "s", -0.18), "ours": (BLUE, "o", 0.18)}


class Pair(NamedTuple):
    run: pd.Series  # a row of `Results.means`
    name: str
    column: str
    measure: str  # that column's title
    published: float
    published_sd: float = 0
    is_limit: bool = False  # the paper says only that its figure is below this

    @property
    def ours(self) -> float:
        return self.run[self.column]


def side_by_side(pairs: list[Pair], stem: Path) -> None:
    figures = pd.DataFrame(pairs).assign(
        experiment=[pair.run["title"] for pair in pairs],
        ours=[pair.ours for pair in pairs],
        ours_sd=[pair.run[f"{pair.column}_sd"] for pair in pairs],
    )
    # Experiments that have the same rows stand beside each other.
    names = figures.groupby("experiment", sort=False)["name"].unique().map(tuple)
    lines = figures.groupby(figures["experiment"].map(names), sort=False)
    heights = [0.65 + 0.2 * own["name"].nunique() for _, own in lines]
    with canvas(stem, TWO_COLUMNS, 0.3 + sum(heights)) as figure:
        parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False).flat
        for part, (_, own) in zip(parts, lines, strict=True):
            panels = own.groupby(["experiment", "measure"], sort=False)
            axes = part.subplots(1, len(panels), sharey=True, squeeze=False).flat
            for ax, ((experiment, measure), rows) in zip(axes, panels, strict=True):
                _panel(ax, rows)
                # Matplotlib's own wrapping would take a `$` in a name for mathematics.
                ax.set_xlabel(fill(measure, 28))
                if measure == own["measure"].iloc[0]:
                    ax.set_title(fill(experiment, 60), loc="left", fontweight="bold")


def _panel(ax: Axes, rows: pd.DataFrame) -> None:
    places = pd.RangeIndex(len(rows))
    for side, (colour, shape, shift) in SIDES.items():
        x, y, spread = rows[side], places + shift, rows[f"{side}_sd"].fillna(0)
        ax.errorbar(x, y, xerr=spread, fmt=shape, color=colour, ms=3.2, label=side.capitalize())
    ax.set_yticks(places, rows["name"])
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
