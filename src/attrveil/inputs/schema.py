"""How a table's columns become features. It is fitted once, and saved with the encoder."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from attrveil.core.storage import Part
from attrveil.errors import InputError
from attrveil.inputs.limits import MAX_CELLS
from attrveil.inputs.moments import counts_rows, read_moments
from attrveil.inputs.source import find_column
from attrveil.inputs.values import (
    BLANKS,
    PLAIN_NUMBER,
    read_dates,
    read_keys,
    read_numbers,
    robust_scores,
)

DATE, COUNTER = "a date", "a counter or an identifier"  # reasons for leaving a column out
FAR_OUT = 1e4  # typical distances. Such a number is a fill value, and would flatten the others.
FEWEST_ROWS, MOST_LEVELS = 5, 100  # for a category to get a feature of its own


class Encoded(NamedTuple):
    x: np.ndarray
    missing: int
    unseen: np.ndarray  # the places of the words that have no level


@dataclass(frozen=True, eq=False)
class Column(Part):
    """How one column is encoded.

    A number or a date gives a standardised feature. Each level, which is a word that is common in
    the column, gives a feature of 0 or 1. If there are levels, one more marks all other words.
    """

    name: str
    kind: str  # "number", "date" or "category"
    # The levels as digests, so that no word of the data is stored. Among numbers, "" means missing.
    levels: tuple[str, ...]
    mean: float = 0.0
    scale: float = 1.0
    date_format: str | None = None
    tolerant: bool = False  # it had stray words from the start, so new ones are no error

    @property
    def others(self) -> str:
        """The name under which the column's words without a level are counted."""
        return f"rare or unseen in '{self.name}'"

    @property
    def first_level(self) -> int:
        """The place of the first level's feature. A number or a date comes before it."""
        return 0 if self.kind == "category" else 1

    @property
    def width(self) -> int:
        return self.first_level + (len(self.levels) + 1 if self.levels else 0)

    def encode(self, cells: pd.Series, decimal: str) -> Encoded:
        x = np.zeros((len(cells), self.width), np.float32)
        numbers = self.numbers(cells, decimal)
        worded = ~np.isfinite(numbers)
        if self.kind != "category":
            x[~worded, 0] = self._standardised(numbers[~worded])
        if not worded.any():
            return Encoded(x, 0, np.empty(0, int))
        keys = _words(cells[worded], decimal, self.kind)
        digests = [_digest(word) for word in keys.cat.categories]
        places = pd.Index(self.levels).get_indexer(digests)[keys.cat.codes]
        missing = (keys == "").to_numpy()
        if self.levels:
            x[worded, np.where(places < 0, -1, places + self.first_level)] = 1
        return Encoded(x, int(missing.sum()), np.flatnonzero(worded)[(places < 0) & ~missing])

    def encode_cell(self, cell: object, decimal: str) -> Encoded:
        """The same for one cell, without the milliseconds that pandas takes for any column."""
        is_text_of_number = isinstance(cell, str) and re.fullmatch(PLAIN_NUMBER, cell)
        if self.kind == "number" and decimal == "." and is_text_of_number:
            cell = float(str(cell))
        if self.kind == "number" and isinstance(cell, int | float) and math.isfinite(cell):
            x = np.zeros((1, self.width), np.float32)
            x[:, 0] = self._standardised(np.array([cell], float))
            return Encoded(x, 0, np.empty(0, int))
        return _remembered(self, "" if pd.isna(cell) else cell, decimal)

    def _standardised(self, numbers: np.ndarray) -> np.ndarray:
        return ((numbers - self.mean) / self.scale).clip(-1e6, 1e6)

    def numbers(self, cells: pd.Series, decimal: str) -> np.ndarray:
        """Each cell's number or day, and NaN for a word."""
        if self.kind == "category":
            return np.full(len(cells), np.nan)
        if self.kind == "number":
            return read_numbers(cells, decimal)
        if dates := read_dates(cells, self.date_format):
            return dates[0]
        raise InputError(f"not every cell of the column '{self.name}' is a date in one format")


@lru_cache(maxsize=10_000, typed=True)
def _remembered(column: Column, cell: object, decimal: str) -> Encoded:
    return column.encode(pd.Series([cell], name=column.name), decimal)


@dataclass(frozen=True, eq=False)
class Schema(Part):
    columns: tuple[Column, ...]
    decimal: str

    @cached_property
    def places(self) -> dict[str, range]:
        """The indices of each column's features."""
        ends = np.cumsum([0, *(column.width for column in self.columns)]).tolist()
        return {column.name: range(*ends[i : i + 2]) for i, column in enumerate(self.columns)}

    @property
    def categories(self) -> list[list[int]]:
        places = self.places
        return [list(places[column.name]) for column in self.columns if column.kind == "category"]

    @property
    def marked_numbers(self) -> list[list[int]]:
        places = self.places
        return [list(places[c.name]) for c in self.columns if c.kind != "category" and c.levels]

    @property
    def feature_names(self) -> list[str]:
        """A number has its column's name. The mark of a word adds its place among the levels."""
        return [
            f"{c.name} = level {place + 1 - c.first_level}" if place >= c.first_level else c.name
            for c in self.columns
            for place in range(c.width)
        ]

    def in_own_units(self, x: np.ndarray) -> np.ndarray:
        """The features, with each number no longer standardised."""
        x = x.astype(np.float64)
        for column in self.columns:
            if column.kind != "category":
                place = self.places[column.name].start
                x[:, place] = x[:, place] * column.scale + column.mean
        return x

    def encode(
        self,
        table: pd.DataFrame,
        decimal: str,
        strict: bool = False,
        counts: Counter[str] | None = None,
    ) -> np.ndarray:
        """`counts` gains the missing and unseen cells. If `strict`, a stray word is an error."""
        places = self.places
        if counts is None:
            counts = Counter()
        width = sum(map(len, places.values()))
        if width * len(table) > 3 * MAX_CELLS:
            raise InputError(
                f"{len(table):,} rows by {width:,} features exceed {3 * MAX_CELLS:,} numbers. "
                "Drop columns with many categories, or give a random sample of the rows."
            )
        x = np.empty((len(table), width), np.float32)
        row = None
        if len(table) == 1:
            row = dict(zip(table.columns.tolist(), table.to_numpy(object)[0], strict=True))
        for column in self.columns:
            name, place = find_column(table, column.name, repeats_allowed=True), places[column.name]
            found = (
                column.encode_cell(row[name], decimal)
                if row
                else column.encode(table[name], decimal)
            )
            if strict and column.kind != "category" and not column.tolerant and len(found.unseen):
                line, cell = next(iter(table[name].iloc[found.unseen].items()))
                problem = f"is no {column.kind}, in the column '{column.name}' at row {line}"
                raise InputError(f"'{cell}' {problem}", discreet=f"a cell {problem}")
            counts[f"missing in '{column.name}'"] += found.missing
            counts[column.others] += len(found.unseen)
            x[:, place.start : place.stop] = found.x
        return x


def cell_notes(counts: Counter[str]) -> list[str]:
    """A note on the missing and unseen cells that `Schema.encode` counted, if there were any."""
    notes = []
    listed = [f"{count:,} {what}" for what, count in counts.most_common(20) if count]
    if listed:
        notes.append(
            f"Cells: {', '.join(listed)}. A missing or infinite number counts as its column's "
            "mean, and rare or unseen categories count as one."
        )
    return notes


def fit_schema(
    table: pd.DataFrame, decimal: str, insisted: Collection[str] = (), dates: bool = False
) -> tuple[Schema, dict[str, str]]:
    """The schema, and the reason for each column that it leaves out.

    Args:
        insisted: columns that are encoded even if they are dates or counters.
        dates: whether all dates are encoded.
    """
    fitted = {
        name: _fit_column(cells, decimal, dates or name in insisted, name in insisted)
        for name, cells in table.items()
    }
    columns = tuple(column for column in fitted.values() if isinstance(column, Column))
    return Schema(columns, decimal), {n: why for n, why in fitted.items() if isinstance(why, str)}


def _fit_column(
    cells: pd.Series, decimal: str, may_be_date: bool, may_be_counter: bool
) -> Column | str:
    """The column's encoding, or the reason that it has none."""
    if not may_be_date and read_moments(cells, decimal) is not None:
        return DATE
    name, date_format = str(cells.name), None
    kind, numbers = "number", read_numbers(cells, decimal)
    words = _words(cells[~np.isfinite(numbers)], decimal, kind)
    if (words != "").sum() > np.isfinite(numbers).sum():
        if dates := read_dates(cells):
            kind, (numbers, date_format) = "date", dates
        else:
            kind, numbers = "category", np.full(len(cells), np.nan)
        words = _words(cells[~np.isfinite(numbers)], decimal, kind)

    known = numbers[np.isfinite(numbers)]
    counts = words.value_counts().loc[lambda count: count > 0]
    values = len(np.unique(known))
    if values + len(counts) < 2:
        return "empty" if list(counts.index) == [""] else "constant"
    if kind == "number" and not may_be_counter and counts_rows(cells, numbers):
        return COUNTER

    frequent = [word for word, count in counts.items() if count >= FEWEST_ROWS]
    common = sorted(frequent, key=lambda word: (-counts[word], word))[:MOST_LEVELS]
    levels = tuple(_digest(word) for word in common)
    if kind == "category":
        covered_rows = sum(counts[word] for word in common if word)
        if len(counts) > 20 and covered_rows < 0.2 * (words != "").sum():
            return "an identifier or free text"
        return Column(name, kind, levels) if levels else "too varied for so few rows"
    known = known[np.abs(robust_scores(known)) < FAR_OUT]
    unit = np.abs(known).max() or 1.0  # squares of the raw values could overflow
    mean, scale = (known / unit).mean() * unit, (known / unit).std() * unit
    return Column(name, kind, levels, mean, scale or 1.0, date_format)


def _words(cells: pd.Series, decimal: str, kind: str) -> pd.Series:
    """The cells' keys. Among numbers and dates, infinity and every word for "missing" become ""."""
    keys = read_keys(cells, decimal)
    if kind == "category":
        return keys
    blank = keys.isin(BLANKS | {"inf", "-inf"}).to_numpy()
    return pd.Series(pd.Categorical(np.where(blank, "", keys.to_numpy(object))))


def _digest(word: str) -> str:
    return hashlib.sha256(word.encode(errors="replace")).hexdigest()[:16]
