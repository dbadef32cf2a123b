"""Giving stored texts the type of a user's own column."""

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from attrveil.files.column import Column
from attrveil.files.dates import parsed


def like(column: Column, texts: pd.Series, numbers: np.ndarray, date_format: str | None) -> Column:
    """The texts, whose values are `numbers`, as cells that `column` could hold.

    If that is from a file of text, they stay text, and are typed for the formats that know types.
    """
    texts, values = texts.rename(column.name), pd.Series(numbers)
    if not column.untyped:
        return Column(_converted(texts, values, date_format, column.cells).rename(column.name))
    typed = None
    if values.count() == texts.str.contains(r"\d").sum() == texts.count():
        if date_format:
            typed = parsed(texts, date_format).dt.tz_convert(None)
        elif not texts.str.match(r"0\d").any():  # as postcodes have, which are text
            typed = values.convert_dtypes()
    return Column(texts, typed=typed)


def _converted(
    texts: pd.Series, numbers: pd.Series, date_format: str | None, cells: pd.Series
) -> pd.Series:
    dtype, holds = cells.dtype, infer_dtype(cells)
    if holds == "date":
        return parsed(texts, date_format).dt.date
    if holds == "boolean":
        return numbers.astype("boolean" if numbers.hasnans else bool)
    if dtype.kind == "M":
        return parsed(texts, date_format).dt.tz_convert(getattr(dtype, "tz", None)).astype(dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        by_text = dict(
            zip(Column(pd.Series(dtype.categories)).stripped.each, dtype.categories, strict=True)
        )
        all_known = texts.dropna().isin(by_text).all()
        return texts.map(by_text).astype(dtype) if all_known else texts.astype("category")
    if dtype.kind == "f":
        return numbers.astype(dtype)
    if dtype.kind in "iu":
        present = numbers.dropna()
        fits = (present.round().astype(np.int64).astype(dtype) == present).all()
        has_room_for_gaps = not numbers.hasnans or not isinstance(dtype, np.dtype)
        return numbers.astype(dtype) if fits and has_room_for_gaps else numbers.convert_dtypes()
    return texts.astype(dtype)
