"""Cells as numbers, dates or categories, however they are spelt."""

import unicodedata

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from attrveil.errors import InputError

# These mean "missing" among numbers and dates. Among words, only an empty cell does.
BLANKS = {
    *("", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "<na>", "\\n"),
    *("?", "-", "–", "—", "."),
    *("#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?"),
}
WORDS = {"true": 1, "false": 0} | {
    sign + word: float(f"{sign}inf") for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")
}
GAPS = " \u00a0\u202f'’"
GROUPING = {".": f"[,{GAPS}]", ",": f"[.{GAPS}]"}
NUMBER = {
    point: rf"[+-]?((\d+|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})([{point}]\d*)?"
    rf"|[{point}]\d+)([eE][+-]?\d+)?"
    for point, group in GROUPING.items()
}
PLAIN_NUMBER = r"-?[0-9]+(\.[0-9]+)?"
DATE_LIKE = r".*\d.*[-./ ].*[-./ ].*\d.*|[A-Za-z]+ \d+, \d+.*"
DATES = [
    "ISO8601",
    *(
        f"{day}{time}"
        for day in (
            *(f"%d{s}%m{s}{year}" for s in "./-" for year in ("%Y", "%y")),
            *(f"%m{s}%d{s}{year}" for s in "/-" for year in ("%Y", "%y")),
            *("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
        )
        for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
    ),
]


def as_texts(cells: pd.Series) -> pd.Series:
    """The cells as text, with "" for a missing one. Bytes that are no UTF-8 are escaped."""
    if pd.api.types.infer_dtype(cells) == "bytes":
        cells = cells.str.decode("utf-8", "backslashreplace")
    return cells.astype("string[pyarrow]").fillna("")


def distinct(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's place among the distinct values, and those as text without stray spaces."""
    index, values = pd.factorize(column, use_na_sentinel=False)
    texts = as_texts(pd.Series(values)).str.strip()
    return index, texts.str.replace(r"\.0$", "", regex=True) if _typed(column) else texts


def read_numbers(column: pd.Series, decimal: str) -> np.ndarray:
    """The cells as numbers, with NaN for any other. `decimal` settles cells such as 1,234."""
    if _typed(column) or is_bool_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    index, texts = distinct(column)
    numbers = np.full(len(texts), np.nan)
    # The full rules take milliseconds however few the cells, and most columns need none of them.
    if decimal == "." and texts.str.fullmatch(PLAIN_NUMBER).all():
        return texts.astype("float64").to_numpy()[index]
    if texts.str.contains("[0-9]").any():
        bare, other_mark = _bare(texts), "." if decimal == "," else ","
        for point in (decimal, other_mark):
            found = np.isnan(numbers) & bare.str.fullmatch(NUMBER[point]).to_numpy(bool)
            plain = bare[found].str.replace(GROUPING[point], "", regex=True).str.replace(",", ".")
            numbers[found] = plain.astype("float64")
    rest = np.isnan(numbers)
    numbers[rest] = texts[rest].str.lower().map(WORDS).to_numpy(np.float64, na_value=np.nan)
    return numbers[index]


def decimal_mark(table: pd.DataFrame) -> tuple[str | None, str | None]:
    """The decimal mark if the numbers show it, and a column whose values depend on which it is."""
    votes, doubtful = dict.fromkeys(NUMBER, 0), None
    for name, column in table.items():
        if not _typed(column):
            bare = _bare(distinct(column)[1].head(2000))
            point, comma = (bare.str.fullmatch(NUMBER[mark]) for mark in ".,")
            if (point | comma).mean() >= 0.5:
                votes["."] += (point & ~comma).sum()
                votes[","] += (comma & ~point).sum()
                if (point & comma & bare.str.contains("[.,]")).any():
                    doubtful = name
    if not any(votes.values()):
        return None, doubtful
    return max(votes, key=lambda mark: votes[mark]), doubtful


def read_keys(column: pd.Series, decimal: str) -> pd.Series:
    """Each cell's key: text that ignores case, and the way in which a number is spelt.

    Saved protections hold digests of these keys, so they must never change.
    """
    index, texts = distinct(column)
    numbers = read_numbers(texts, "." if _typed(column) else decimal)
    keys = [
        fold(text) if np.isnan(n) else f"{n:z.15g}" for text, n in zip(texts, numbers, strict=True)
    ]
    places, names = pd.factorize(np.array(keys, object))
    return pd.Series(pd.Categorical.from_codes(places[index], names))


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_dates(column: pd.Series, known: str | None = None) -> tuple[np.ndarray, str] | None:
    """Days since 1970, and the format; or None unless every cell is a date or blank.

    If several formats fit and give different days, that is an error, unless one is the `known` one.
    """
    index, texts = distinct(column)
    texts = texts.where(~texts.str.lower().isin(BLANKS))
    sample = texts.dropna().head(20)
    if not sample.str.fullmatch(DATE_LIKE).all():
        return None

    def parsed(values: pd.Series, form: str) -> pd.Series:
        return pd.to_datetime(values, format=form, errors="coerce", utc=True)

    readings = {}
    for form in DATES:
        if parsed(sample, form).isna().any():
            continue
        dates = parsed(texts, form)
        if dates.count() == texts.count():
            since_1970 = dates - pd.Timestamp(0, tz="UTC").as_unit("s")
            readings[form] = (since_1970 / pd.Timedelta(days=1)).to_numpy(float)
    if not readings:
        return None
    form = known if known in readings else next(iter(readings))
    agree = all(np.array_equal(days, readings[form], equal_nan=True) for days in readings.values())
    if form != known and not agree:
        problem = "could have the day or the month first. Save them as YYYY-MM-DD."
        raise InputError(
            f"in the column '{column.name}', dates such as {sample.iloc[0]} {problem}",
            discreet=f"the dates in the column '{column.name}' {problem}",
        )
    return readings[form][index], form


def robust_scores(numbers: np.ndarray) -> np.ndarray:
    """How far each number is from the middle, in typical distances.

    Both are taken over the distinct values, so that no fill value can move them, however common.
    """
    values = np.unique(numbers[np.isfinite(numbers)])
    if len(values) < 2:
        return numbers * 0
    middle = np.quantile(values, 0.5, method="lower")
    with np.errstate(over="ignore"):
        typical = np.quantile(np.abs(values[values != middle] - middle), 0.5, method="lower")
        return ((numbers - middle) / typical).clip(-1e300, 1e300)


def _typed(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column)


def _bare(texts: pd.Series) -> pd.Series:
    """The texts without their units, and with every way to write a minus as a leading hyphen."""
    texts = texts.str.replace("^'|[ \u00a0]*[$€£¥%][ \u00a0]*", "", regex=True)
    texts = texts.str.replace("−", "-")
    return texts.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)
