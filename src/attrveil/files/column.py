"""One column of a table: its cells as they were written, and what they stand for."""

import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from attrveil.files import dates
from attrveil.files.numbers import BLANKS, numbers_in
from attrveil.notices import RefusalError

TEXT = pd.StringDtype("pyarrow")


class Distinct(NamedTuple):
    """A text for each row, held once for all the rows that share it."""

    of_row: np.ndarray  # each row's place in `texts`
    texts: pd.Series

    @property
    def each(self) -> np.ndarray:
        return self.texts.to_numpy(object)[self.of_row]


@dataclass(frozen=True, eq=False)
class Column:
    """Each reading is made on first use. Saved protections rest on `numbers` and `keys`."""

    cells: pd.Series  # named, and indexed by the rows' numbers in their file
    notation: str = "."  # the decimal mark
    typed: pd.Series | None = None  # the cells with their types, if `cells` has only their text
    untyped: bool = False  # it is from a format that writes numbers and dates as text too

    @property
    def name(self) -> str:
        return str(self.cells.name)

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: np.ndarray) -> "Column":
        typed = None if self.typed is None else self.typed.iloc[rows]
        return replace(self, cells=self.cells.iloc[rows], typed=typed)

    @property
    def holds_numbers(self) -> bool:
        """Whether the cells are stored as numbers, and not as their text."""
        return self.cells.dtype.kind in "iuf"

    @cached_property
    def written(self) -> Distinct:
        """The cells as text, with "" for a missing one. Bytes that are no UTF-8 are escaped."""
        of_row, values = pd.factorize(self.cells, use_na_sentinel=False)
        if values.dtype == object and infer_dtype(values) == "bytes":
            values = values.str.decode("utf-8", "backslashreplace")
        return Distinct(of_row, pd.Series(values.array.astype(TEXT).fillna("")))

    @cached_property
    def stripped(self) -> Distinct:
        """The same without stray spaces."""
        texts = self.written.texts.str.strip()
        return self.written._replace(
            texts=texts.str.removesuffix(".0") if self.holds_numbers else texts
        )

    @cached_property
    def is_blank(self) -> np.ndarray:
        """Whether each cell is empty, or has one of the usual words for a missing value."""
        return self._filled_texts.isna().to_numpy()[self.written.of_row]

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each cell's number, or NaN."""
        if self.holds_numbers or self.cells.dtype.kind == "b":
            numbers = self.cells.to_numpy(np.float64, na_value=np.nan).view()
        elif self.cells.dtype.kind == "m":
            numbers = self.cells.dt.total_seconds().to_numpy(np.float64, na_value=np.nan).view()
        else:
            numbers = self._numbers_of_texts[self.written.of_row]
        numbers.flags.writeable = False
        return numbers

    @cached_property
    def keys(self) -> Distinct:
        """Each cell's key: text that ignores case, and the way in which a number is spelt."""
        if len(self) == 1 and isinstance(text := self.cells.iloc[0], str):
            return _lone_key(text, self.notation)
        return self._keys()

    def _keys(self) -> Distinct:
        pairs = zip(self.stripped.texts.tolist(), self._numbers_of_texts, strict=True)
        keys = [fold(text) if np.isnan(number) else f"{number:z.15g}" for text, number in pairs]
        places, names = pd.factorize(np.array(keys, object))
        return Distinct(places[self.written.of_row], pd.Series(names, dtype=object))

    @cached_property
    def times(self) -> pd.Series | None:
        """The cells as times, with NaT for any other; or None, if next to none are times."""
        times = dates.any_times(self._filled_texts, self._numbers_of_texts)
        return None if times is None else times.take(self.written.of_row).set_axis(self.cells.index)

    @property
    def is_mostly_times(self) -> bool:
        return self.times is not None and self.times.count() > (~self.is_blank).sum() / 2

    @property
    def date_format_by_shape(self) -> str | None:
        """Set for dates that could be taken for numbers or codes, such as 20240131."""
        texts = self._filled_texts.dropna()
        form = dates.format_by_shape(texts.iloc[:: 1 + len(texts) // 200])
        return form if form and self.days(form) else None

    def days(self, known: str | None = None) -> tuple[np.ndarray, str] | None:
        """Days since 1970, and their format; or None unless the cells are dates or times of day.

        If several formats give different days, that is an error, unless one is the `known` one.
        """
        found = dates.days_by_format(self._filled_texts, known)
        if not found:
            return None
        form = known if known in found else next(iter(found))
        agree = all(np.array_equal(days, found[form], equal_nan=True) for days in found.values())
        if form != known and not agree:
            raise RefusalError("day_or_month", self.name, cell=self._filled_texts.dropna().iloc[0])
        return found[form][self.written.of_row], form

    @cached_property
    def _numbers_of_texts(self) -> np.ndarray:
        return numbers_in(self.stripped.texts, "." if self.holds_numbers else self.notation)

    @cached_property
    def _filled_texts(self) -> pd.Series:
        texts = self.stripped.texts
        return texts.mask(texts.str.lower().isin(BLANKS))


def column_of(texts: object, notation: str = ".", name: str = "") -> Column:
    """Some texts, to be read as a column with this notation would read them."""
    return Column(pd.Series(texts, dtype=TEXT, name=name), notation)


@lru_cache(4096)
def _lone_key(text: str, notation: str) -> Distinct:
    """A service sends the same few categories row by row, and pandas is slow on one cell."""
    return column_of([text], notation)._keys()


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
