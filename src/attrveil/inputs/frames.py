"""Data that is already in memory, as a table like those that are read from files."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_list_like

from attrveil.core.pairing import as_array
from attrveil.errors import InputError
from attrveil.inputs.headers import unique_names


def is_frame(rows: Any) -> bool:
    """Whether the rows are a table of pandas or polars."""
    return hasattr(rows, "columns")


def as_table(rows: Any, name: str) -> pd.DataFrame:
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
    mixed = [one for one, kind in zip(names, kinds, strict=True) if kind == np.dtype(object)]
    cells = (table if mixed == names else table[mixed]).to_numpy()
    for column in [
        one for one, own in zip(mixed, cells.T, strict=True) if any(map(is_list_like, own))
    ]:
        table[column] = table[column].map(
            lambda cell: str(cell) if isinstance(cell, dict) else cell
        )
        if table[column].map(is_list_like).any():
            table = table.drop(columns=column).join(_dimensions(table[column]))
    halves = [one for one, kind in zip(names, kinds, strict=True) if kind == np.float16]
    return table.astype(dict.fromkeys(halves, float)) if halves else table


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
        raise InputError(
            f"the column '{cells.name}' must hold single values, or vectors of numbers that all "
            "have one length"
        ) from None
    return (
        pd.DataFrame(vectors.reshape(len(cells), -1)).add_prefix(f"{cells.name}[").add_suffix("]")
    )
