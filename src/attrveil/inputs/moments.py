"""Columns that say when a row was made: dates, and the numbers that count rows.

Later rows have other values there, so a certificate that rests on them holds for no later row.
"""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from attrveil.inputs.values import BLANKS, DATE_LIKE, DATES, distinct, read_numbers

MOSTLY = 0.9
YEAR, MONTH, DAY = r"(19|20)\d\d", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
# These could be other numbers or codes, so nearly all of a column's values must have the shape.
FORM_BY_SHAPE = {
    f"{YEAR}{MONTH}{DAY}": "%Y%m%d",
    f"{DAY}{MONTH}{YEAR}": "%d%m%Y",
    f"{MONTH}{DAY}{YEAR}": "%m%d%Y",
    rf"{YEAR}{MONTH}{DAY}\d{{4}}": "%Y%m%d%H%M",
    rf"{YEAR}{MONTH}{DAY}\d{{6}}": "%Y%m%d%H%M%S",
    rf"{YEAR}{MONTH}{DAY}T\d{{4,6}}Z?": "ISO8601",
    f"{YEAR}{MONTH}": "%Y%m",
    f"{YEAR}-{MONTH}": "%Y-%m",
    f"{MONTH}/{YEAR}": "%m/%Y",
}
QUARTER = "-?Q([1-4])"
SHORT_NUMBER = r"-?\d{1,5}(\.\d*)?"
SERVER_LOG = "%d/%b/%Y:%H:%M:%S %z"
UNIX_SECONDS = 10**9, 2.2 * 10**9  # the years 2001 to 2039
IDENTIFIER = re.compile(r"(^|[\W_])(id|key|index|no|nr|number)$|(?-i:[a-z]I[Dd])$", re.I)
SAVED_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)*|index|level_0")


def read_moments(cells: pd.Series, decimal: str, least_share: float = 0.5) -> pd.Series | None:
    """The cells as times, if over `least_share` of the filled ones are. Any other cell is NaT.

    Where the day and the month cannot be told apart, the day is taken to come first.
    """
    index, texts = distinct(cells)
    filled = texts[~texts.str.lower().isin(BLANKS)]
    sample = filled.iloc[:: 1 + len(filled) // 50]
    if len(filled) < 2:
        return None

    def have(shape: str) -> float:
        return float(sample.str.fullmatch(shape).mean())

    if have(SHORT_NUMBER) >= MOSTLY:  # most columns end here, which spares them a dozen patterns
        return None
    if form := next((form for shape, form in FORM_BY_SHAPE.items() if have(shape) >= MOSTLY), None):
        times = _parsed(texts, form)
    elif have(YEAR + QUARTER) >= MOSTLY:
        first_months = texts.str.replace(QUARTER, lambda q: f"-{3 * int(q[1]) - 2}", regex=True)
        times = _parsed(first_months, "%Y-%m")
    elif have(DATE_LIKE) >= MOSTLY / 2:
        times = _written_out(texts, sample)
    elif have(r"[12]\d{9}(\d{3})?(\.\d+)?") >= MOSTLY:
        numbers = pd.Series(read_numbers(texts, decimal))
        seconds = numbers.where(numbers < 1e12, numbers / 1000)
        times = pd.to_datetime(seconds.where(seconds.between(*UNIX_SECONDS)), unit="s", utc=True)
    else:
        return None
    is_chance = times.count() < len(filled) / 3  # some codes happen to read as dates
    times = times.take(index).set_axis(cells.index)
    is_rare = times.count() <= least_share * np.isin(index, filled.index).sum()
    return None if is_chance or is_rare else times


def _written_out(texts: pd.Series, sample: pd.Series) -> pd.Series:
    """A column may mix formats. The one that reads the most of the sample goes first."""
    if _parsed(sample, "ISO8601").notna().all():
        return _parsed(texts, "ISO8601")
    with warnings.catch_warnings(action="ignore"):  # of whether the day comes first
        guessed = [guess_datetime_format(text[:60]) for text in sample.iloc[:10]]
    forms = [*DATES, SERVER_LOG, *dict.fromkeys(filter(None, guessed))]
    read = {form: _parsed(sample, form).notna() for form in forms}
    times = _parsed(texts.iloc[:0], "ISO8601").reindex(texts.index)
    for form in sorted(forms, key=lambda form: -read[form].sum()):
        if (times[sample.index].isna() & read[form]).any():
            times = times.fillna(_parsed(texts[times.isna()], form))
    return times


def _parsed(texts: pd.Series, form: str) -> pd.Series:
    return pd.to_datetime(texts, format=form, errors="coerce", utc=True).dt.as_unit("s")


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
