"""Which rows are one person, by their id. A certificate counts people, not rows."""

import hmac
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from attrveil.errors import InputError
from attrveil.files.column import Column
from attrveil.files.numbers import BLANKS
from attrveil.notices import RefusalError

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


def pseudonyms_of(ids: Column, key: bytes) -> list[str]:
    """A keyed digest of each id. It starts with a letter, so that nothing takes it for a number."""
    return ["p" + digest[:24] for digest in _keyed_digests(person_keys(ids), key, b"pseudonyms")]


def ledger_names(people: Iterable[str], key: bytes) -> list[str]:
    return [digest[:32] for digest in _keyed_digests(people, key, b"ledger")]


def _keyed_digests(people: Iterable[str], key: bytes, purpose: bytes) -> Iterator[str]:
    # No id starts with this byte, as it is no UTF-8, so these say nothing of anyone's noise.
    own_key = hmac.digest(key, b"\xff" + purpose, "sha256")
    return (hmac.digest(own_key, person.encode(), "sha256").hex() for person in people)


def refuse_repeated_people(ids: Column) -> None:
    repeats = ids.cells.index[pd.Series(person_keys(ids)).duplicated()]
    if len(repeats):
        raise RefusalError("ids_repeat", ids.name, rows=len(repeats), first=repeats[0])


def first_rows(people: np.ndarray) -> np.ndarray:
    """The place of each person's first row."""
    return np.unique(people, return_index=True)[1]
