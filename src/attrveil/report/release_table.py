"""Tables with a row for each release, and the ways in which a column can show a measure."""

import math
from collections.abc import Callable, Iterable

import pandas as pd

from attrveil.core.formatting import BLANK, ceiling, number
from attrveil.report.results import RELEASE, Results
from attrveil.report.text_table import RATES, TextTable, measure

Cell = Callable[[pd.Series], str]  # from a row of `Results.means` to the text of one cell


def table(caption: str, means: pd.DataFrame, columns: dict[str, Cell]) -> TextTable:
    """Failed seeds get a last column. One in which no release has a figure is left out."""
    return table_of(caption, (row for _, row in means.iterrows()), columns | TROUBLE)


def table_of(caption: str, rows: Iterable[pd.Series], columns: dict[str, Cell]) -> TextTable:
    cells = [[r["label"], r["release"], *(cell(r) for cell in columns.values())] for r in rows]
    return TextTable(caption, ["Method", "Release", *columns], cells, 2).without_blank_columns()


def group_columns(results: Results, experiment: str) -> dict[str, Cell]:
    """The task's errors within each class of the attribute."""
    groups = results.groups[results.groups["experiment"] == experiment]
    return {
        f"{group}: {title}": mean_in(rows, rate)
        for group, rows in groups.groupby("group", sort=False)
        for rate, title in RATES.items()
    }


def mean(name: str, digits: int = 3) -> Cell:
    return lambda row: number(row[name], digits)


def mean_in(rows: pd.DataFrame, name: str) -> Cell:
    """From a table with several rows for each release, such as `Results.groups`."""
    means = rows.groupby(RELEASE)[name].mean()
    return lambda row: number(means.get(tuple(row[RELEASE]), math.nan))


def with_spread(name: str) -> Cell:
    return lambda row: measure(row, name)


def with_interval(name: str) -> Cell:
    def cell(row: pd.Series) -> str:
        middle, low, high = (number(row[name + end]) for end in ("", "_low", "_high"))
        return BLANK if pd.isna(row[name]) else f"{middle} [{low}, {high}]"

    return cell


def bound(name: str) -> Cell:
    return lambda row: ceiling(row[name])


def written(name: str, form: str = "") -> Cell:
    return lambda row: BLANK if pd.isna(row[name]) else format(row[name], form)


TROUBLE = {"Trouble": written("trouble")}
