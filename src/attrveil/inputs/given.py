"""The columns that an attacker already knows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from attrveil.files.column import TEXT, Column, column_of
from attrveil.files.table import Table
from attrveil.inputs.labels import MISSING, Combinations, LabelColumn, RowClasses

Value = tuple[str, ...]  # the name of a class of each given column; "" stands for a missing cell


def read_given(table: Table, labels: Sequence[LabelColumn]) -> Combinations:
    """A missing cell is something that an attacker can know too, so it is a value of its own."""
    return Combinations.of([label.read(table).with_missing_class() for label in labels])


def places_among(values: Sequence[Value], known: Sequence[Value], table: Table) -> np.ndarray:
    """The index of each of the table's values among the known ones, in any spelling; or −1."""

    def keys(listed: Sequence[Value]) -> list[Value]:
        columns = [column_of(c, table.notation).keys.each for c in zip(*listed, strict=True)]
        return list(zip(*columns, strict=True))

    place = {key: index for index, key in enumerate(keys(known))}
    return np.array([place.get(key, -1) for key in keys(values)], int)


def class_places(names: Sequence[str], known: Sequence[str], table: Table) -> np.ndarray:
    """`places_among`, for the classes of one column."""
    return places_among([(name,) for name in names], [(name,) for name in known], table)


def row_places(classes: RowClasses, known: Sequence[str], table: Table) -> np.ndarray:
    """Each row's place among the known classes; or −1 if its own is new, missing or left out."""
    return np.append(class_places(classes.names, known, table), [-1, -1])[classes.of_row]


def known_only(classes: RowClasses, known: Sequence[str], table: Table) -> RowClasses:
    """The same, with every class that is not among the known ones as missing."""
    is_known = row_places(classes, known, table) >= 0
    return classes._replace(of_row=np.where(is_known, classes.of_row, MISSING))


def released_column(table: Table, label: LabelColumn, known: Sequence[str]) -> Column:
    """What is handed out of a given column: its cells; or, if it is cut, only each one's side.

    Each value gets one spelling, which is that in `known` if it is there. A person's own spelling
    could reveal more than their value does.
    """
    column = label.column_in(table)
    if column.cells.dtype.kind in "iufb" and not label.cut_in(table):
        return column
    values = label.read(table).with_missing_class()
    places = class_places(values.names, known, table)
    words = [own if at < 0 else known[at] for own, at in zip(values.names, places, strict=True)]
    return Column(pd.Series(np.array(words, object)[values.of_row], None, TEXT, column.name))


def title_of(value: Value) -> str:
    return " and ".join(name or "(missing)" for name in value)
