"""Which rows are one person, by their id. A certificate counts people, not rows."""

import numpy as np
import pandas as pd

from attrveil.errors import InputError
from attrveil.files.column import Column
from attrveil.files.numbers import BLANKS

PADDED = r"^0*(\d+?)(\.0*)?$"


def person_keys(ids: Column) -> np.ndarray:
    """Each row's id as text, since a long one does not fit a float. 007, 7 and 7.0 are one id.

    Saved protections draw a person's noise from this text, so it must never change.
    """
    of_row, texts = ids.stripped
    texts = texts.str.lower().str.replace(PADDED, r"\1", regex=True)
    if (blank := np.array([text in BLANKS for text in texts.tolist()])[of_row]).any():
        raise InputError(f"the id column '{ids.name}' is empty at row {ids.cells.index[blank][0]}")
    return texts.to_numpy(object)[of_row]


def refuse_repeated_people(ids: Column) -> None:
    repeated = pd.Series(person_keys(ids)).duplicated().to_numpy()
    if repeated.any():
        raise InputError(
            f"{repeated.sum():,} rows repeat an earlier row's '{ids.name}', the first at row "
            f"{ids.cells.index[repeated][0]}. match needs one row for each person: the stand-ins "
            "of several rows together would reveal the attribute. Keep one, or combine them."
        )


def first_rows(people: np.ndarray) -> np.ndarray:
    """The place of each person's first row."""
    return np.unique(people, return_index=True)[1]
