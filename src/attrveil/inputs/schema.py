"""How a table's columns become features. It is fitted once, and saved with the encoder."""

import hashlib
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from attrveil.errors import InputError
from attrveil.inputs.people import IDENTIFIER
from attrveil.inputs.source import MAX_CELLS, find_column
from attrveil.inputs.values import BLANKS, read_dates, read_keys, read_numbers
from attrveil.storage import Part

FEWEST_ROWS, MOST_LEVELS = 5, 100  # for a category to get a feature of its own


@dataclass(frozen=True, eq=False)
class Column(Part):
    """A number or date gives a standardised feature. Each level gives one of 0 and 1."""

    name: str
    kind: str  # "number", "date" or "category"
    # Digests of the common words, so that none of the data's own is stored. Among numbers, "" is
    # missing. If there are any, a last feature marks all other words.
    levels: tuple[str, ...]
    mean: float = 0.0
    scale: float = 1.0
    date_format: str | None = None
    tolerant: bool = False  # it had stray words from the start, so new ones are no error

    @property
    def others(self) -> str:
        """What its words without a level are counted as."""
        return f"rare or unseen in '{self.name}'"

    @property
    def width(self) -> int:
        return (self.kind != "category") + len(self.levels) + bool(self.levels)

    def encode(
        self, cells: pd.Series, decimal: str, strict: bool, counts: Counter[str]
    ) -> np.ndarray:
        x = np.zeros((len(cells), self.width), np.float32)
        worded = np.ones(len(cells), bool)
        if self.kind != "category":
            numbers = self._numbers(cells, decimal)
            worded = ~np.isfinite(numbers)
            x[~worded, 0] = ((numbers[~worded] - self.mean) / self.scale).clip(-1e6, 1e6)
        if worded.any():
            keys = _words(cells[worded], decimal, self.kind)
            digests = [*map(_digest, keys.cat.categories)]
            places = pd.Index(self.levels).get_indexer(digests)[keys.cat.codes]
            unseen = (places < 0) & (keys != "").to_numpy()
            if strict and self.kind != "category" and not self.tolerant and unseen.any():
                line, cell = next(iter(cells[worded][unseen].items()))
                raise InputError(
                    f"'{cell}' is no {self.kind}, in the column '{self.name}' at row {line}"
                )
            counts[f"missing in '{self.name}'"] += int((keys == "").sum())
            counts[self.others] += int(unseen.sum())
            if self.levels:
                x[worded, np.where(places < 0, -1, places + (self.kind != "category"))] = 1
        return x

    def _numbers(self, cells: pd.Series, decimal: str) -> np.ndarray:
        if self.kind == "number":
            return read_numbers(cells, decimal)
        if dates := read_dates(cells, self.date_format):
            return dates[0]
        raise InputError(f"not every cell of the column '{self.name}' is a date in one format")


@dataclass(frozen=True, eq=False)
class Schema(Part):
    columns: tuple[Column, ...]
    decimal: str

    @property
    def places(self) -> dict[str, range]:
        """Each column's features."""
        ends = np.cumsum([0, *(column.width for column in self.columns)]).tolist()
        return {column.name: range(*ends[i : i + 2]) for i, column in enumerate(self.columns)}

    @property
    def categories(self) -> list[list[int]]:
        places = self.places
        return [list(places[column.name]) for column in self.columns if column.kind == "category"]

    def encode(
        self,
        table: pd.DataFrame,
        decimal: str,
        strict: bool = False,
        counts: Counter[str] | None = None,
    ) -> np.ndarray:
        """`counts` gains the missing and unseen cells. If `strict`, a stray word is an error."""
        places, counts = self.places, Counter() if counts is None else counts
        width = sum(map(len, places.values()))
        if width * len(table) > 3 * MAX_CELLS:
            raise InputError(
                f"{len(table):,} rows by {width:,} features exceed {3 * MAX_CELLS:,} numbers. "
                "Drop columns with many categories, or give a random sample of the rows."
            )
        x = np.empty((len(table), width), np.float32)
        for column in self.columns:
            cells = table[find_column(table, column.name, repeats_allowed=True)]
            place = places[column.name]
            x[:, place.start : place.stop] = column.encode(cells, decimal, strict, counts)
        return x


def fit_schema(table: pd.DataFrame, decimal: str) -> tuple[Schema, dict[str, str]]:
    """The schema, and the reason for each column that it leaves out."""
    fitted = {name: _fit_column(cells, decimal) for name, cells in table.items()}
    columns = tuple(column for column in fitted.values() if isinstance(column, Column))
    return Schema(columns, decimal), {n: why for n, why in fitted.items() if isinstance(why, str)}


def _fit_column(cells: pd.Series, decimal: str) -> Column | str:
    name, kind, form = str(cells.name), "number", None
    numbers = read_numbers(cells, decimal)
    words = _words(cells[~np.isfinite(numbers)], decimal, kind)
    if (words != "").sum() > np.isfinite(numbers).sum():
        kind = "category"
        if dates := read_dates(cells):
            (numbers, form), kind = dates, "date"
    known = numbers[np.isfinite(numbers)] if kind != "category" else numbers[:0]
    if kind != "number":
        words = _words(cells if kind == "category" else cells[~np.isfinite(numbers)], decimal, kind)

    counts = words.value_counts().loc[lambda count: count > 0]
    values = len(np.unique(known))
    if values + len(counts) < 2:
        return "empty" if list(counts.index) == [""] else "constant"
    if kind == "number" and values > 0.95 * len(cells) and _numbers_rows(name, known):
        return "an identifier"
    common = sorted((-count, key) for key, count in counts.items() if count >= FEWEST_ROWS)
    common = common[:MOST_LEVELS]
    if (
        kind == "category"
        and len(counts) > 20
        and -sum(n for n, key in common if key) < 0.2 * (words != "").sum()
    ):
        return "an identifier or free text"
    levels = tuple(_digest(key) for _, key in common)
    if kind == "category":
        return Column(name, kind, levels) if levels else "too varied for so few rows"
    unit = np.abs(known).max() or 1.0  # squares of the raw values could overflow
    return Column(
        name, kind, levels, (known / unit).mean() * unit, (known / unit).std() * unit or 1.0, form
    )


def _numbers_rows(name: str, numbers: np.ndarray) -> bool:
    """Distinct whole numbers may be amounts too, so it takes a telling name, or a first column."""
    counter = name == "1" and np.ptp(numbers) < 3 * len(numbers)
    return bool((numbers % 1 == 0).all() and (counter or IDENTIFIER.search(name)))


def _words(cells: pd.Series, decimal: str, kind: str) -> pd.Series:
    """Among numbers and dates, every way to write "missing" is "", and so is infinity."""
    keys = read_keys(cells, decimal)
    if kind == "category":
        return keys
    blank = keys.isin(BLANKS | {"inf", "-inf"}).to_numpy()
    return pd.Series(pd.Categorical(np.where(blank, "", keys.to_numpy(object))))


def _digest(word: str) -> str:
    return hashlib.sha256(word.encode(errors="replace")).hexdigest()[:16]
