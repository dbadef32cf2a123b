"""Writing numbers and dates in the way in which a column writes its own."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from attrveil.files import dates
from attrveil.files.column import Column, column_of
from attrveil.files.numbers import GROUPING

EXAMPLES, FEWEST_CELLS = 500, 5
# What strftime cannot do: leave out leading zeros, stop at milliseconds, and change the case.
TOUCHES: list[Callable[[pd.Series], pd.Series]] = [
    lambda texts: texts,
    lambda texts: texts.str.replace(r"(?<![\d:])0(?=\d(?![\d:]))", "", regex=True),
    lambda texts: texts.str.replace(r"(?<![\d:])0(?=\d(?!\d))", "", regex=True),
    lambda texts: texts.str.replace(r"(?<![\d:])0(?=\d:)", "", regex=True),
    lambda texts: texts.str.replace(r"(?<=\.\d{3})000$", "", regex=True),
    lambda texts: texts.str.upper(),
    lambda texts: texts.str.lower(),
]


def amounts_in(column: Column, date_format: str | None) -> np.ndarray:
    """Each cell's number, or its days since 1970 by the clock on its wall. NaN for any other."""
    of_row, texts = column.stripped
    if date_format:
        found = column_of(dates.without_zones(texts), name=column.name).days(date_format)
        return found[0][of_row] if found else np.full(len(column), np.nan)
    # A number of 32 bits is read from its text, or 0.1 would get sixteen decimals.
    is_short = column.cells.dtype.kind == "f" and column.cells.dtype.itemsize < 8
    numbers = column_of(texts).numbers[of_row] if is_short else column.numbers
    is_truth = texts.str.lower().isin(["true", "false"]).to_numpy()[of_row]
    return np.where(np.isfinite(numbers) & ~is_truth, numbers, np.nan)


def spelt_like(column: Column, amounts: np.ndarray, date_format: str | None) -> list[str]:
    """The reverse of `amounts_in`, for any amounts."""
    own = amounts_in(column, date_format)
    rows = np.flatnonzero(~np.isnan(own))
    rows = rows[np.unique(own[rows], return_index=True)[1]]
    rows = rows[:: 1 + len(rows) // EXAMPLES]
    examples = column.stripped.texts.take(column.stripped.of_row[rows]).reset_index(drop=True)
    if date_format:
        return _dates(amounts, own[rows], examples, date_format)
    is_text = column.cells.dtype.kind not in "iufm"
    if len(column) < FEWEST_CELLS:  # the form of one person's number would say something of it
        examples = examples[:0]
    return _numbers(
        amounts, examples.tolist() if is_text else [], column.notation if is_text else "."
    )


def _numbers(numbers: np.ndarray, examples: list[str], mark: str) -> list[str]:
    shape = rf"-?([^\d.,(-]*)-?(\d+(?:({GROUPING[mark]})\d+)*)(?:[{mark}](\d*))?([^\d)-]*)"
    matches = (re.fullmatch(shape, text.strip("()")) for text in examples)
    found = [parts.groups("") for parts in matches if parts]
    befores, wholes, groups, fractions, afters = zip(*found or [("",) * 5], strict=True)
    before, group, after = map(_commonest, (befores, filter(None, groups), afters))
    decimals = min(map(len, fractions))
    width = min(map(len, wholes)) if any(re.match(r"0\d", whole) for whole in wholes) else 0

    negative = "({})" if any(text.startswith("(") for text in examples) else "-{}"

    def spelt(number: float) -> str:
        if number and not 1e-12 < abs(number) < 1e21:
            return repr(number).replace(".", mark)
        whole, _, fraction = np.format_float_positional(abs(number), trim="-").partition(".")
        whole = f"{int(whole):,}".replace(",", group).zfill(width)
        fraction = fraction.ljust(decimals, "0")
        text = f"{before}{whole}{mark if fraction else ''}{fraction}{after}"
        return negative.format(text.removeprefix("+")) if number < 0 else text

    return list(map(spelt, numbers.tolist()))


def _dates(days: np.ndarray, own: np.ndarray, examples: pd.Series, known: str) -> list[str]:
    bare = dates.without_zones(examples)
    form = (column_of(bare).days(known) or (None, known))[1]
    if form == "ISO8601":
        form = guess_datetime_format(max(bare, key=len, default="")) or "%Y-%m-%d %H:%M:%S"

    def written(days: np.ndarray) -> pd.Series:
        times = np.round(days * 86_400_000).astype(np.int64).astype("datetime64[ms]")
        return pd.Series(times).dt.strftime(form).astype(object)

    as_ours = written(own)
    touch = max(TOUCHES, key=lambda touch: (touch(as_ours) == bare.astype(object)).sum())
    # The offset of the nearest example follows summer time.
    zones = np.array([*examples.str.extract(dates.ZONED)[1].fillna(""), ""], object)
    nearest = np.searchsorted(own[:-1] / 2 + own[1:] / 2, days)
    return (touch(written(days)).to_numpy() + zones[nearest]).tolist()


def _commonest(texts: Iterable[str]) -> str:
    counts = Counter(texts)
    return max(sorted(counts), key=counts.__getitem__, default="")
