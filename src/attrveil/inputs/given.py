"""The columns that an attacker already knows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from attrveil.inputs.labels import Combinations, LabelColumn
from attrveil.inputs.values import read_keys

Value = tuple[str, ...]  # the name of a class of each given column; "" stands for a missing cell


def read_given(table: pd.DataFrame, labels: Sequence[LabelColumn], decimal: str) -> Combinations:
    """A missing cell is something that an attacker can know too, so it is a value of its own."""
    return Combinations.of([label.read(table, decimal).with_missing_class() for label in labels])


def places_among(values: Sequence[Value], known: Sequence[Value], decimal: str) -> np.ndarray:
    """The index of each value among the known ones, however it is spelt; −1 for a new one."""

    def keys(listed: Sequence[Value]) -> list[Value]:
        columns = [
            read_keys(pd.Series(c, dtype="string"), decimal) for c in zip(*listed, strict=True)
        ]
        return list(zip(*columns, strict=True))

    place = {key: index for index, key in enumerate(keys(known))}
    return np.array([place.get(key, -1) for key in keys(values)])


def class_places(names: Sequence[str], known: Sequence[str], decimal: str) -> np.ndarray:
    """`places_among`, for the classes of one column."""
    return places_among([(name,) for name in names], [(name,) for name in known], decimal)


def released_cells(
    table: pd.DataFrame, label: LabelColumn, decimal: str, known: Sequence[str]
) -> pd.Series:
    """What is handed out of a given column: its cells; or, if it is cut, only each one's side.

    Each value gets one spelling, which is that in `known` if it is there. A person's own spelling
    could reveal more than their value does.
    """
    cells = table[label.column_in(table)].infer_objects()
    if is_numeric_dtype(cells) and not label.is_cut_in(table):
        return cells
    values = label.read(table, decimal).with_missing_class()
    places = class_places(values.names, known, decimal)
    words = [own if at < 0 else known[at] for own, at in zip(values.names, places, strict=True)]
    return pd.Series(np.array(words, object)[values.of_row], cells.index, "string", cells.name)


def title_of(value: Value) -> str:
    return " and ".join(name or "(missing)" for name in value)
