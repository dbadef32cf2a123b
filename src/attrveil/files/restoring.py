"""Giving texts the type of a user's own column."""

from decimal import Decimal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from attrveil.files.column import Column, column_of
from attrveil.files.dates import CLOCK_FORMATS, parsed, without_zones


def like(column: Column, written: Column, date_format: str | None) -> Column:
    """The `written` texts as cells that `column` could hold.

    If that is from a file of text, they stay text, and are typed for the formats that know types.
    """
    texts = written.cells.rename(column.name)
    if date_format and (found := column_of(without_zones(texts)).days(date_format)):
        date_format = found[1]  # they are spelt as this column is, and not as the fitted one was
    is_text = infer_dtype(column.cells) == "string" and not column.untyped
    if not is_text or column.cells.hasnans or "" not in column.written.texts.tolist():
        texts = texts.mask(texts == "")
    if column.untyped:
        typed = _guessed(texts, written, date_format)
        if typed is None and column.typed is not None:  # a worksheet's cells each have a type
            typed = _converted(texts, pd.Series(written.numbers), date_format, column.typed)
        return Column(texts, written.notation, typed)
    converted = _converted(texts, pd.Series(written.numbers), date_format, column.cells)
    return Column(converted.rename(column.name), written.notation)


def _guessed(texts: pd.Series, written: Column, date_format: str | None) -> pd.Series | None:
    """Numbers, truth values or dates, unless that would lose something."""
    numbers = pd.Series(written.numbers)
    if texts.dropna().isin(["True", "False"]).all():
        return numbers.astype("boolean")
    if numbers.count() == texts.str.contains(r"\d").sum() == texts.count():
        # Postcodes start with zeros, long ids fit no float, and 250.1 may differ from 250.10.
        are_codes = texts.str.match(r"0\d|\d{16}").any() or numbers.nunique() < texts.nunique()
        return None if are_codes else numbers.convert_dtypes()
    if not date_format or date_format in CLOCK_FORMATS:
        return None
    times = parsed(texts, date_format)
    return times.dt.tz_convert(None) if times.count() == texts.count() else None


def _converted(
    texts: pd.Series, numbers: pd.Series, date_format: str | None, cells: pd.Series
) -> pd.Series:
    dtype, holds = cells.dtype, infer_dtype(cells)
    if isinstance(dtype, pd.CategoricalDtype):
        return _categories(texts, dtype)
    if dtype.kind == "m":  # a text is seconds, or is a duration as pandas writes it
        spelt = pd.to_timedelta(texts.mask(numbers.notna()), errors="coerce")
        return pd.to_timedelta(numbers, "s").fillna(spelt).astype(dtype)
    if holds == "string" or (dtype.kind in "iufb" and numbers.count() < texts.count()):
        return texts.astype(dtype if holds == "string" else str)
    if dtype.kind in "iu":  # by way of floats, long ones would be rounded
        if not texts.dropna().str.fullmatch(r"-?\d+").all():
            return numbers.convert_dtypes()
        roomy = "UInt64" if dtype.kind == "u" and not (numbers < 0).any() else "Int64"
        whole = pd.Series([int(text) if text else None for text in texts.fillna("")], dtype=roomy)
        limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
        return _widened(whole, dtype) if whole.between(limits.min, limits.max).all() else whole
    if dtype.kind == "b":
        return _widened(numbers.astype("boolean"), dtype)
    if dtype.kind == "f":
        return numbers.astype(dtype)
    times = parsed(without_zones(texts), date_format).dt.tz_convert(None) if date_format else None
    if dtype.kind == "M" and times is not None:
        is_summer = np.zeros(len(times), bool)  # for the hour that comes twice
        zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)
        return times.dt.tz_localize(zone, is_summer, "shift_forward").astype(dtype)
    return _objects(texts, numbers, times, cells).astype(dtype)


def _widened(values: pd.Series, dtype: object) -> pd.Series:
    """NumPy's whole numbers and truth values have no room for a gap."""
    return values if values.hasnans and isinstance(dtype, np.dtype) else values.astype(dtype)


def _categories(texts: pd.Series, dtype: pd.CategoricalDtype) -> pd.Series:
    own = Column(pd.Series(dtype.categories)).stripped.each
    texts = texts.str.strip()
    added = sorted(set(texts.dropna()) - set(own))
    places = pd.Index([*dict.fromkeys(own), *added]).get_indexer(texts)
    kept = dtype.categories[~pd.Index(own).duplicated()]
    categories = kept.astype(str).append(pd.Index(added)) if added else kept
    return pd.Series(pd.Categorical.from_codes(places, categories, dtype.ordered))


def _objects(
    texts: pd.Series, numbers: pd.Series, times: pd.Series | None, cells: pd.Series
) -> pd.Series:
    """Python's own objects. A text that one of the cells has becomes that cell."""
    of_row, own = Column(cells).written
    holds, found = infer_dtype(cells), texts.astype(object).where(texts.notna(), None)
    if times is not None:
        kinds = {"date": times.dt.date, "time": times.dt.time}
        found = found.mask(times.notna(), kinds.get(holds, times.astype(object)))
    elif holds != "bytes":
        kind = (
            Decimal
            if holds == "decimal"
            else lambda text: int(text) if text.lstrip("-").isdigit() else float(text)
        )
        is_plain = texts.str.fullmatch(r"-?\d+(\.\d+)?").fillna(False)
        found = found.mask(
            is_plain, pd.Series([kind(t) for t in texts[is_plain]], texts.index[is_plain], object)
        )
    else:
        found = found.map(str.encode, na_action="ignore")
    first_rows = np.unique(of_row, return_index=True)[1]
    cell_of = dict(zip(own, cells.iloc[first_rows], strict=True))
    return pd.Series(
        [cell_of.get(t, other) for t, other in zip(texts.fillna(""), found, strict=True)],
        dtype=object,
    )
