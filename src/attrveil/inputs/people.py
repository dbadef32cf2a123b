"""Which rows are one person, by their id. A certificate counts people, not rows."""

import re

import numpy as np
import pandas as pd

from attrveil.errors import InputError
from attrveil.inputs.source import find_column
from attrveil.inputs.values import BLANKS, distinct, read_numbers

CROWD, TIMES_USUAL = 50, 20  # the rows of an id that is taken for a placeholder
PADDED = r"^0*(\d+?)(\.0*)?$"
# Digits alone, or what cannot be a number: it has a letter other than e, or a hyphen inside.
PLAIN_ID = re.compile(r"\d+|[\w@.+-]*([a-df-z]|\d-\w)[\w@.+-]*", re.ASCII | re.IGNORECASE)


def person_keys(cells: pd.Series) -> np.ndarray:
    """Each row's id as text, since a long one does not fit a float. 007, 7 and 7.0 are one id.

    Saved protections draw a person's noise from this text, so it must never change.
    """
    if key := _lone_plain_id(cells):
        return np.array([key], object)
    index, texts = distinct(cells)
    texts = texts.str.lower().str.replace(PADDED, r"\1", regex=True)
    blank = texts.isin(BLANKS).to_numpy()[index]
    if blank.any():
        raise InputError(f"the id column '{cells.name}' is empty at row {cells.index[blank][0]}")
    return texts.to_numpy(object)[index]


def _lone_plain_id(cells: pd.Series) -> str | None:
    """A service's one id, if it needs none of the work that takes milliseconds for any column."""
    if len(cells) != 1 or not isinstance(cell := cells.iloc[0], str | int | np.integer):
        return None
    key = re.sub(PADDED, r"\1", str(cell).lower())
    return key if PLAIN_ID.fullmatch(str(cell)) and key not in BLANKS else None


def respelt_ids(cells: pd.Series, decimal: str) -> int:
    """How many ids are whole numbers in another spelling: 7,0 or 17,000 or 17.000 or 1.2E+11."""
    if _lone_plain_id(cells):
        return 0
    index, texts = distinct(cells)
    is_plain = texts.str.fullmatch(r"-?\d+(\.0{0,2}|\.0000+)?|\d{4,}\.000|[0-9a-fA-F]+")
    spelt = texts.mask(is_plain, "")
    readings = [read_numbers(spelt, mark) for mark in dict.fromkeys((decimal, ".", ","))]
    return int(np.any([numbers == np.round(numbers) for numbers in readings], axis=0)[index].sum())


def placeholder_rows(keys: np.ndarray) -> int:
    """How many rows have an id that stands for far more rows than a person has."""
    if len(keys) < CROWD:
        return 0
    sizes = pd.Series(keys).value_counts().to_numpy()
    usual = np.median(sizes[1:]) if len(sizes) > 1 else 1
    return int(sizes[sizes >= max(CROWD, TIMES_USUAL * usual)].sum())


def refuse_repeated_people(table: pd.DataFrame, id: str) -> None:
    repeated = pd.Series(person_keys(table[find_column(table, id)])).duplicated().to_numpy()
    if repeated.any():
        raise InputError(
            f"{repeated.sum():,} rows repeat an earlier row's '{id}', the first at row "
            f"{table.index[repeated][0]}. match needs one row for each person: the stand-ins of "
            "several rows together would reveal the attribute. Keep one, or combine them."
        )


def people_of(table: pd.DataFrame, id: str | None) -> np.ndarray:
    """Each row's person as a number. Without an id, every row is one."""
    if not id:
        return np.arange(len(table))
    return pd.factorize(person_keys(table[find_column(table, id)]))[0]
