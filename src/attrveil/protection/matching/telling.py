"""Refusing a batch whose order, or whose ids, would give something away."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from attrveil.errors import InputError
from attrveil.inputs.values import read_numbers
from attrveil.protection.matching.batch import Batch
from attrveil.protection.matching.order import Marks, follows
from attrveil.protection.saved import SavedProtection

MARKED_CLASSES = 100
ID_CHARACTERS = 12  # at each end


def refuse_telling_order(batch: Batch, protection: SavedProtection) -> None:
    in_the_file = np.arange(len(batch.table))
    if column := follows(_marks(batch, protection), batch.rows.strata, in_the_file):
        raise InputError(
            f"the order of the rows follows '{column}', so a row's place would give something "
            "away. Give --shuffle to write them in a random order."
        )


def refuse_telling_id(batch: Batch, protection: SavedProtection, id: str) -> None:
    # Ties are broken at random, or they would keep the file's order.
    shuffled = np.random.default_rng(0).permutation(len(batch.table))
    texts = pd.Series(batch.ids, dtype="string").iloc[shuffled]
    orders = [shuffled[np.argsort(values, kind="stable")] for values in _readings(texts)]
    if column := follows(_marks(batch, protection), batch.rows.strata, *orders):
        raise InputError(
            f"the ids in '{id}' follow '{column}', so an id would give something away. Leave out "
            "--keep, or give the people random ids and keep the list of them to yourself."
        )


def _readings(ids: pd.Series) -> Iterator[np.ndarray]:
    """Ways to sort ids: as text, by the number that ends them, and by each single character."""
    yield ids.to_numpy(object)
    yield read_numbers(ids.str.extract(r"(\d+)\D*$", expand=False), ".")
    characters = min(ID_CHARACTERS, int(ids.str.len().max()))
    for place in range(-characters, characters):
        yield pd.factorize(ids.str[place], sort=True)[0]


def _marks(batch: Batch, protection: SavedProtection) -> Marks:
    """Yes-or-no facts about each person: their classes, and each feature's side of its median."""
    names, marks = [], []
    for name, found in batch.attributes.items():
        commonest = np.argsort(-np.bincount(found.of_row))[:MARKED_CLASSES]
        names += [name] * len(commonest)
        marks.append(found.of_row[:, None] == commonest)
    x = batch.rows.x
    medians = np.median(x, axis=0)
    names += [name for name, place in protection.schema.places.items() for _ in place]
    marks.append(np.where(medians < x.max(axis=0), x > medians, x >= medians))
    return names, np.hstack(marks)
