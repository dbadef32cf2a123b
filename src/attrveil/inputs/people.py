"""Which rows are one person. A certificate counts people, not rows."""

import re

import numpy as np
import pandas as pd

from attrveil.errors import InputError
from attrveil.inputs.source import find_column
from attrveil.inputs.values import BLANKS, distinct

IDENTIFIER = re.compile(r"(^|[\W_])(id|key|index|no|nr|number|unnamed.*)$|(?-i:[a-z]I[Dd])$", re.I)


def person_keys(cells: pd.Series) -> np.ndarray:
    """As text, since long ids do not fit a float; but 007, 7 and 7.0 are one person."""
    index, texts = distinct(cells)
    texts = texts.str.lower().str.replace(r"^0*(\d+?)(\.0*)?$", r"\1", regex=True)
    if (blank := texts.isin(BLANKS).to_numpy()[index]).any():
        raise InputError(f"the id column '{cells.name}' is empty at row {cells.index[blank][0]}")
    return texts.to_numpy(object)[index]


def people_of(table: pd.DataFrame, id: str | None) -> tuple[np.ndarray, list[str]]:
    """Each row's person as a number, and what the user should know of that."""
    if id:
        people = pd.factorize(person_keys(table[find_column(table, id)]))[0]
        note = (
            f"{len(table):,} rows come from {people.max() + 1:,} people. Figures are for one "
            "random row a person; several rows of one person together can reveal more."
        )
        return people, [note] * int(people.max() + 1 < len(table))

    values = {
        name: table[name].nunique() for name in table if IDENTIFIER.search(name) or name == "1"
    }
    notes = [
        f"'{name}' looks like an id, and repeats. If it marks people, give --id '{name}': "
        "otherwise the certificates and intervals are not valid."
        for name, count in values.items()
        if 50 < count < 0.9 * len(table) and name != "1"
    ]
    contents = table.drop(columns=[name for name, count in values.items() if count == len(table)])
    if repeats := pd.util.hash_pandas_object(contents, index=False).duplicated().sum():
        notes.append(
            f"{repeats:,} rows repeat another exactly. They count as different people. If they are "
            "copies, the figures are too sure of themselves: remove them, or give --id."
        )
    return np.arange(len(table)), notes
