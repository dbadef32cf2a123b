"""How a table's columns become features. It is fitted once, and saved with the encoder."""

import hashlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from functools import cached_property

import numpy as np

from attrveil.core.arrays import robust_scores
from attrveil.core.storage import Part
from attrveil.errors import InputError
from attrveil.files.column import Column, fold
from attrveil.files.limits import MAX_CELLS
from attrveil.files.numbers import BLANKS
from attrveil.files.table import Table
from attrveil.inputs.codes import holds_codes
from attrveil.inputs.counters import counts_rows
from attrveil.notices import Notice, RefusalError, notice
from attrveil.synthesis.levels import CROWD

FAR_OUT = 1e4  # typical distances. Such a number is a fill value, and would flatten the others.
FEWEST_ROWS, MOST_LEVELS = CROWD, 100  # for a category to get a feature of its own
NO_NUMBER = BLANKS | {"inf", "-inf"}


class Unused(StrEnum):
    """Why a column gives no feature."""

    DATE = auto()
    COUNTER = auto()
    EMPTY = auto()
    CONSTANT = auto()
    FREE_TEXT = auto()
    TOO_VARIED = auto()


@dataclass
class CellCounts:
    """The cells that no feature stands for, by column."""

    missing: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)

    def notices(self) -> list[Notice]:
        missing, unseen = ((+counts).most_common(10) for counts in (self.missing, self.unseen))
        return [notice("odd_cells", missing=missing, unseen=unseen)] if missing or unseen else []


@dataclass(frozen=True, eq=False)
class EncodedColumn(Part):
    """A number or a date gives a standardised feature.

    Each level, which is a word that is common in the column, gives a feature of 0 or 1. If there
    are levels, one more marks all other words.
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
    def first_level(self) -> int:
        """The place of the first level's feature. A number or a date comes before it."""
        return 0 if self.kind == "category" else 1

    @property
    def width(self) -> int:
        return self.first_level + (len(self.levels) + 1 if self.levels else 0)

    def encode(self, column: Column, counts: CellCounts, strict: bool) -> np.ndarray:
        x, numbers = np.zeros((len(column), self.width), np.float32), self.numbers(column)
        is_word = ~np.isfinite(numbers)
        if self.kind != "category":
            x[~is_word, 0] = ((numbers[~is_word] - self.mean) / self.scale).clip(-1e6, 1e6)
        if not is_word.any():
            return x
        of_row, words = _words(column, is_word, self.kind)
        level = {digest: place for place, digest in enumerate(self.levels, self.first_level)}
        places = np.array([level.get(_digest(word), -1) for word in words])[of_row]
        if self.levels:
            x[is_word, places] = 1
        is_missing = (words == "")[of_row]
        unseen = np.flatnonzero(is_word)[(places < 0) & ~is_missing]
        if strict and len(unseen) and self.kind != "category" and not self.tolerant:
            cell, line = column.written.each[unseen[0]], column.cells.index[unseen[0]]
            raise RefusalError("stray_word", self.name, cell=cell, kind=self.kind, line=line)
        counts.missing[self.name] += int(is_missing.sum())
        counts.unseen[self.name] += len(unseen)
        return x

    def numbers(self, column: Column) -> np.ndarray:
        """Each cell's number or day, and NaN for a word."""
        if self.kind == "category":
            return np.full(len(column), np.nan)
        if self.kind == "number":
            return column.numbers
        if dates := column.days(self.date_format):
            return dates[0]
        raise InputError(f"not every cell of the column '{self.name}' is a date in one format")


@dataclass(frozen=True, eq=False)
class Schema(Part):
    columns: tuple[EncodedColumn, ...]
    notation: str  # of the table that it was fitted on

    @cached_property
    def places(self) -> dict[str, range]:
        """The indices of each column's features."""
        ends = np.cumsum([0, *(column.width for column in self.columns)]).tolist()
        return {column.name: range(*ends[i : i + 2]) for i, column in enumerate(self.columns)}

    @property
    def categories(self) -> list[list[int]]:
        return [list(self.places[c.name]) for c in self.columns if c.kind == "category"]

    @property
    def marked_numbers(self) -> list[list[int]]:
        return [
            list(self.places[c.name]) for c in self.columns if c.kind != "category" and c.levels
        ]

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
        self, table: Table, counts: CellCounts | None = None, strict: bool = False
    ) -> np.ndarray:
        """`counts` gains the missing and unseen cells. If `strict`, a stray word is an error."""
        width, counts = sum(column.width for column in self.columns), counts or CellCounts()
        if width * len(table) > 3 * MAX_CELLS:
            raise RefusalError("too_many_numbers", rows=len(table), width=width, most=3 * MAX_CELLS)
        x = np.empty((len(table), width), np.float32)
        for encoded, place in zip(self.columns, self.places.values(), strict=True):
            # A copy, or the table would keep the readings of all its columns in memory.
            column = replace(table.find(encoded.name, repeats_allowed=True))
            x[:, place.start : place.stop] = encoded.encode(column, counts, strict)
        return x


def fit_schema(
    table: Table,
    insisted: Collection[str] = (),
    categorical: Collection[str] = (),
    whole_rows: bool = False,
) -> tuple[Schema, dict[str, Unused]]:
    """The schema, and the reason for each column that it leaves out.

    Args:
        insisted: columns that are encoded even if they are dates or counters.
        categorical: columns whose numbers are codes.
        whole_rows: the columns are to be released, and not only learnt from. So dates are kept, and
            so are categories that are too many for a feature each.
    """
    fitted = {n: _fit(table[n], n in insisted, n in categorical, whole_rows) for n in table}
    columns = tuple(column for column in fitted.values() if isinstance(column, EncodedColumn))
    unused = {name: why for name, why in fitted.items() if isinstance(why, Unused)}
    return Schema(columns, table.notation), unused


def _fit(
    column: Column, is_insisted: bool, is_categorical: bool, whole_rows: bool
) -> EncodedColumn | Unused:
    if not (is_insisted or is_categorical or whole_rows) and column.is_mostly_times:
        return Unused.DATE

    def word_counts(numbers: np.ndarray, kind: str) -> Counter[str]:
        of_row, words = _words(column, ~np.isfinite(numbers), kind)
        return Counter(words[of_row].tolist())

    kind, numbers, date_format = "number", column.numbers, None
    counts = word_counts(numbers, kind)
    has_words = counts.total() - counts[""] > np.isfinite(numbers).sum()
    by_shape = column.date_format_by_shape if whole_rows else None
    if not is_categorical and (has_words or by_shape) and (dates := column.days(by_shape)):
        kind, (numbers, date_format) = "date", dates
    elif is_categorical or has_words or holds_codes(column, whole_rows):
        kind, numbers = "category", np.full(len(column), np.nan)
    counts = word_counts(numbers, kind)

    known = numbers[np.isfinite(numbers)]
    # A key ignores the last digits of a long code, and a release does not.
    words = set(map(fold, column.stripped.texts)) if whole_rows and kind == "category" else counts
    if len(np.unique(known)) + len(words) < 2:
        return Unused.EMPTY if list(counts) == [""] else Unused.CONSTANT
    if kind == "number" and not is_insisted and counts_rows(column):
        return Unused.COUNTER

    frequent = [word for word, count in counts.items() if count >= FEWEST_ROWS]
    common = sorted(frequent, key=lambda word: (-counts[word], word))[:MOST_LEVELS]
    levels = tuple(_digest(word) for word in common)
    if kind == "category":
        served, least = (frequent, 0.05) if whole_rows or is_categorical else (common, 0.2)
        covered_rows = sum(counts[word] for word in served if word)
        if len(counts) > 20 and covered_rows < least * (counts.total() - counts[""]):
            return Unused.FREE_TEXT
        return EncodedColumn(column.name, kind, levels) if levels else Unused.TOO_VARIED
    known = known[np.abs(robust_scores(known)) < FAR_OUT]
    unit = np.abs(known).max() or 1.0  # squares of the raw values could overflow
    mean, scale = (known / unit).mean() * unit, (known / unit).std() * unit
    return EncodedColumn(column.name, kind, levels, mean, scale or 1.0, date_format)


def _words(column: Column, rows: np.ndarray, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Each of these rows' place among their distinct keys, and those keys.

    Among numbers and dates, infinity and every word for "missing" become "".
    """
    if kind == "category":
        return column.keys.of_row, column.keys.texts.to_numpy()
    of_row, keys = Column(column.cells[rows], column.notation).keys
    return of_row, keys.mask(keys.isin(NO_NUMBER), "").to_numpy()


def _digest(word: str) -> str:
    return hashlib.sha256(word.encode(errors="replace")).hexdigest()[:16]
