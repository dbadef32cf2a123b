"""Columns that say when a row was made: dates, and the numbers that count rows.

Later rows have other values there, so a certificate that rests on them holds for no later row.
"""

import re

import numpy as np
import pandas as pd

from attrveil.inputs.values import BLANKS, DATE_LIKE, DATES, distinct, read_numbers

MOSTLY = 0.9
COMPACT_DAY = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
UNIX_SECONDS = 10**9, 2.2 * 10**9  # the years 2001 to 2039
IDENTIFIER = re.compile(r"(^|[\W_])(id|key|index|no|nr|number)$|(?-i:[a-z]I[Dd])$", re.I)
SAVED_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)*|index|level_0")


def read_moments(cells: pd.Series, decimal: str) -> pd.Series | None:
    """The cells as times, if most are dates or timestamps. Any other cell is NaT.

    Where the day and the month cannot be told apart, the day is taken to come first.
    """
    index, texts = distinct(cells)
    filled = texts[~texts.str.lower().isin(BLANKS)]
    sample = filled.iloc[:: 1 + len(filled) // 50]

    def parsed(values: pd.Series, form: str) -> pd.Series:
        return pd.to_datetime(values, format=form, errors="coerce", utc=True)

    if len(filled) < 2:
        return None
    if sample.str.fullmatch(COMPACT_DAY).mean() >= MOSTLY:
        times = parsed(texts, "%Y%m%d")
    elif sample.str.fullmatch(DATE_LIKE).mean() >= MOSTLY / 2:
        times = parsed(texts, max(DATES, key=lambda form: parsed(sample, form).count()))
    elif sample.str.fullmatch(r"[12]\d{9}(\d{3})?(\.\d+)?").mean() >= MOSTLY:
        numbers = pd.Series(read_numbers(texts, decimal))
        seconds = numbers.where(numbers < 1e12, numbers / 1000)
        times = pd.to_datetime(seconds.where(seconds.between(*UNIX_SECONDS)), unit="s", utc=True)
    else:
        return None
    times = times.take(index).set_axis(cells.index)
    return times if times.count() >= MOSTLY * np.isin(index, filled.index).sum() else None


def counts_rows(cells: pd.Series, numbers: np.ndarray) -> bool:
    """Whether a column's numbers were handed out, one a row, and not measured."""
    name, known = str(cells.name), np.isfinite(numbers)
    in_order = numbers[known][np.argsort(cells.index[known], kind="stable")]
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
