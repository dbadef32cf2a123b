"""Data of any library, as a DataFrame with one plain value in each cell."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_list_like

from attrveil.core.arrays import as_array
from attrveil.errors import InputError
from attrveil.files.headers import unique_names
from attrveil.notices import RefusalError


def is_frame(rows: Any) -> bool:
    """Whether the rows are a table of pandas or polars."""
    return hasattr(rows, "columns")


def as_frame(rows: Any, name: str) -> pd.DataFrame:
    """A column of vectors becomes a column for each dimension."""
    if hasattr(rows, "to_pandas"):
        rows = rows.to_pandas()
    if isinstance(rows, np.ndarray) and rows.dtype.names:
        rows = pd.DataFrame(rows)
    if isinstance(rows, pd.Series):
        rows = rows.to_frame()
    if not isinstance(rows, pd.DataFrame):
        array = as_array(rows, name)
        if not array.ndim:
            raise InputError(f"{name} must have a row for each person, not be one value")
        rows = pd.DataFrame(array.reshape(len(array), -1) if array.size else []).infer_objects()
    if rows.empty:
        raise InputError(f"{name} has no rows, or no columns")
    table, names = rows.reset_index(drop=True), unique_names(rows.columns.tolist())
    if names != rows.columns.tolist():
        table.columns = names
    kinds = table.dtypes.tolist()
    if any(map(is_complex_dtype, set(kinds))):
        raise InputError(f"Complex data not supported, and {name} has some")
    for column, kind in zip(names, kinds, strict=True):
        if kind == np.float16:
            table[column] = table[column].astype(float)
        elif kind == np.dtype(object) and any(map(is_list_like, table[column])):
            cells = table[column].map(lambda cell: str(cell) if isinstance(cell, dict) else cell)
            table[column] = cells
            if any(map(is_list_like, cells)):
                table = table.drop(columns=column).join(_dimensions(cells))
    return table


def from_dicts(rows: Any, name: str) -> Any:
    """One dict is a row, unless all of its values are columns. A list of dicts is rows."""
    if isinstance(rows, Mapping) and all(map(is_list_like, rows.values())):
        if len({len(value) for value in rows.values()}) > 1:
            raise InputError(f"the columns of {name} differ in length")
        return pd.DataFrame({key: list(value) for key, value in rows.items()})
    records = [rows] if isinstance(rows, Mapping) else rows
    if isinstance(records, Sequence) and records and all(isinstance(r, Mapping) for r in records):
        # By itself, pandas makes floats of whole numbers beside a gap, and so rounds long ones.
        names = list(dict.fromkeys(name for record in records for name in record))
        cells = [[record.get(name) for name in names] for record in records]
        return pd.DataFrame(cells, columns=names, dtype=object).infer_objects()
    return rows


def as_labels(labels: Any, name: str, rows: int) -> pd.Series:
    array = as_array(labels, name)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(f"there are {rows} rows, but {name} has shape {array.shape}")
    column = pd.Series(array.ravel()).infer_objects()
    if column.dtype == object and column.map(is_list_like).any():
        raise InputError(f"{name} must hold one value a row")
    return column


def _dimensions(cells: pd.Series) -> pd.DataFrame:
    try:
        vectors = np.stack([as_array(cell, "a cell") for cell in cells]).astype(float)
    except (ValueError, TypeError):
        raise RefusalError("ragged_vectors", str(cells.name)) from None
    frame = pd.DataFrame(vectors.reshape(len(cells), -1))
    return frame.add_prefix(f"{cells.name}[").add_suffix("]")
