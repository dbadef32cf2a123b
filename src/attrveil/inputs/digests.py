"""Knowing a row again, whatever file it comes in and whichever fit reads it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from attrveil.files.column import Column, fold
from attrveil.files.numbers import BLANKS
from attrveil.files.table import Table
from attrveil.inputs.roles import Roles
from attrveil.inputs.schema import EncodedColumn, Schema

DEPENDENCE = 100  # so many times more often, at most, do rows agree than unrelated columns would


def cell_digests(table: Table, schema: Schema, roles: Roles) -> np.ndarray:
    """A column for each of the features' columns. An embedded text counts, and not its vector."""
    embedded = roles.dimensions_in(schema.places)
    found = [
        _digests(table.find(c.name, True), c) for c in schema.columns if c.name not in embedded
    ]
    found += [pd.util.hash_array(table.find(name).stripped.each) for name in roles.text]
    names = [*(name for name in schema.places if name not in embedded), *roles.text]
    return mixed(np.column_stack(found), names)


def mixed(digests: np.ndarray, names: list[str]) -> np.ndarray:
    """With each column's name, so that the columns can be added up in any order."""
    named = digests ^ pd.util.hash_array(np.array([*map(fold, names)], object), categorize=False)
    return pd.util.hash_array(named.ravel()).reshape(named.shape)


def row_digests(cells: np.ndarray) -> np.ndarray:
    return cells.sum(axis=1, dtype=np.uint64).view(np.int64)


def coincidence(cells: np.ndarray) -> float:
    """The chance that two people have equal rows, from the `cell_digests` of different people.

    If no two of these have, it is also judged by the columns one by one.
    """
    pairs = max(1, len(cells) * (len(cells) - 1) // 2)
    if equal := equal_pairs(row_digests(cells)):
        return (equal + 1) / pairs
    by_columns = np.prod([(equal_pairs(column) + 1) / pairs for column in cells.T])
    return float(min(1 / pairs, DEPENDENCE * by_columns))


def equal_pairs(digests: np.ndarray) -> int:
    copies = np.unique(digests, return_counts=True)[1]
    return int((copies * (copies - 1) // 2).sum())


def number_digests(numbers: np.ndarray) -> np.ndarray:
    """To 32 bits, since a file may hold no more."""
    with np.errstate(over="ignore"):
        return (numbers.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)


def gist_of(word: str, among_numbers: bool) -> str:
    """What a word comes to if its spelling is ignored, with "" for a blank."""
    return "" if among_numbers and word.lower() in BLANKS else fold(word)


def word_digests(words: list[str], among_numbers: list[bool]) -> np.ndarray:
    pairs = zip(words, among_numbers, strict=True)
    gists = [gist_of(word, is_among) for word, is_among in pairs]
    return pd.util.hash_array(np.array(gists, object), categorize=False)


def _digests(column: Column, encoded: EncodedColumn) -> np.ndarray:
    column = replace(column)  # a copy, or the table would keep the readings in memory
    numbers = encoded.numbers(column)
    digests, is_word = number_digests(numbers), ~np.isfinite(numbers)
    if is_word.any():
        of_row, texts = column.stripped
        used, places = np.unique(of_row[is_word], return_inverse=True)
        among_numbers = [encoded.kind != "category"] * len(used)
        digests[is_word] = word_digests(texts.take(used).tolist(), among_numbers)[places]
    return digests
