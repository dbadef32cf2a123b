"""How a table's columns become features. It is fitted once, and saved with the encoder."""

import hashlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from attrveil.core.storage import Part
from attrveil.errors import InputError
from attrveil.inputs.limits import MAX_CELLS
from attrveil.inputs.moments import counts_rows, read_moments
from attrveil.inputs.source import find_column
from attrveil.inputs.values import BLANKS, read_dates, read_keys, read_numbers, robust_scores

DATE, COUNTER = "a date", "a counter or an identifier"  # reasons for leaving a column out
FAR_OUT = 1e4  # typical distances. Such a number is a fill value, and would flatten the others.
FEWEST_ROWS, MOST_LEVELS = 5, 100  # for a category to get a feature of its own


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

    def encode(
        self, cells: pd.Series, decimal: str, strict: bool, counts: Counter[str]
    ) -> np.ndarray:
        x = np.zeros((len(cells), self.width), np.float32)
        numbers = self.numbers(cells, decimal)
        worded = ~np.isfinite(numbers)
        if self.kind != "category":
            x[~worded, 0] = ((numbers[~worded] - self.mean) / self.scale).clip(-1e6, 1e6)
        if worded.any():
            keys = _words(cells[worded], decimal, self.kind)
            digests = [_digest(word) for word in keys.cat.categories]
            places = pd.Index(self.levels).get_indexer(digests)[keys.cat.codes]
            unseen = (places < 0) & (keys != "").to_numpy()
            if strict and self.kind != "category" and not self.tolerant and unseen.any():
                line, cell = next(iter(cells[worded][unseen].items()))
                problem = f"is no {self.kind}, in the column '{self.name}' at row {line}"
                raise InputError(f"'{cell}' {problem}", discreet=f"a cell {problem}")
            counts[f"missing in '{self.name}'"] += int((keys == "").sum())
            counts[self.others] += int(unseen.sum())
            if self.levels:
                x[worded, np.where(places < 0, -1, places + self.first_level)] = 1
        return x

    def numbers(self, cells: pd.Series, decimal: str) -> np.ndarray:
        """Each cell's number or day, and NaN for a word."""
        if self.kind == "category":
            return np.full(len(cells), np.nan)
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
        for column in self.columns:
            cells = table[find_column(table, column.name, repeats_allowed=True)]
            place = places[column.name]
            x[:, place.start : place.stop] = column.encode(cells, decimal, strict, counts)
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
