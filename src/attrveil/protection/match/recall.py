"""The stand-in that one known person has already had, for a service that cannot wait for a table.

It serves plain numbers and words. Any other row takes the usual path, to the same answer.
"""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from attrveil.files.column import Column
from attrveil.inputs.digests import mixed, number_digests, row_digests, word_digests
from attrveil.inputs.people import ledger_names, person_keys
from attrveil.inputs.schema import EncodedColumn
from attrveil.protection.checks.draws import is_respelt
from attrveil.protection.match.matcher import Matcher
from attrveil.protection.match.stand_ins import stored_layout
from attrveil.protection.stored.vault import Vault

Row = Mapping[str, Any]


def recalled(protection: Matcher, row: Row, vault: Vault) -> pd.DataFrame | None:
    """None unless the person is known, and their row is plain and has not changed."""
    roles, columns = protection.roles, protection.schema.columns
    needed = [roles.id, *(label.column for label in roles.sensitive)]
    if roles.given or protection.vector_columns or protection.constant_columns:
        return None
    if not all(name in row for name in needed) or not all(_is_plain(row, c) for c in columns):
        return None
    id = row[str(roles.id)]
    if type(id) not in (int, str) or is_respelt(str(id)):
        return None
    key = vault.key(protection.key_digest)
    [person] = ledger_names(person_keys(Column(pd.Series([str(id)], name=roles.id))), key)
    with vault.open_ledger(protection.key_digest) as ledger:
        entry = ledger.entries([person]).get(person)
        if not entry or entry.row != _digest(row, columns):
            return None
        layout = stored_layout(entry.layout, protection.layout, ledger)
    values = json.loads(entry.cells)
    cells = dict(zip(layout.cells, values, strict=False))
    predictions = dict(zip(layout.predictions, values[len(layout.cells) :], strict=True))
    typed = {
        name: _like(row[name], cells[name]) for name in row if name in protection.schema.places
    }
    if any(cell is None for cell in typed.values()) or typed.keys() & predictions.keys():
        return None
    return pd.DataFrame(
        typed | {name: [predictions[name]] for name in protection.layout.predictions}
    )


def _is_plain(row: Row, column: EncodedColumn) -> bool:
    kinds = {"number": (int, float, type(None)), "category": (int, str, type(None)), "date": ()}
    return column.name in row and type(row[column.name]) in kinds[column.kind]


def _digest(row: Row, columns: tuple[EncodedColumn, ...]) -> int:
    """As `cell_digests` would give it."""
    cells, are_numbers = [row[c.name] for c in columns], [c.kind == "number" for c in columns]
    pairs = list(zip(cells, are_numbers, strict=True))
    numbers = np.array([cell if is_number else None for cell, is_number in pairs], float)
    words = ["" if cell is None else str(cell).strip() for cell in cells]
    digests = np.where(
        np.isfinite(numbers), number_digests(numbers), word_digests(words, are_numbers)
    )
    return int(row_digests(mixed(digests[None], [column.name for column in columns]))[0])


def _like(own: object, value: str | float) -> object:
    """The value as a column of the type that the person's own cell has, if that is simple."""
    if type(own) is str:
        return pd.array([value or None], str)
    if type(own) is int and value == "":
        return pd.array([None], "Int64")
    if type(own) is float and value == "":
        return np.array([math.nan])
    if own is None and value == "":
        return np.array([None])
    if isinstance(value, str):
        return np.array([int(value)]) if type(own) is int and value.isdecimal() else None
    if own is None:
        return np.array([int(value) if value.is_integer() else value], object)
    return np.array([value], type(own)) if type(own) is float or value.is_integer() else None
