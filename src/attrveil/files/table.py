"""A table that has been read, or that is to be written."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from attrveil.errors import InputError, unknown
from attrveil.files.column import Column, fold
from attrveil.files.headers import unique_names
from attrveil.notices import RefusalError


@dataclass(frozen=True, eq=False)
class Table:
    """It never changes. Its fields are those of `Column`, for all the columns together."""

    cells: pd.DataFrame
    notation: str = "."
    typed: dict[str, pd.Series] = field(default_factory=dict)
    untyped: bool = False
    _columns: dict[str, Column] = field(default_factory=dict, init=False)  # with their readings

    @classmethod
    def of(cls, own: Sequence[Column], added: pd.DataFrame) -> "Table":
        """A user's columns, and then attrveil's. A user's that has such a name gets " (2)"."""
        names = unique_names([*added, *(column.name for column in own)])[added.shape[1] :]
        named = dict(zip(names, own, strict=True))
        cells = {name: column.cells.set_axis(added.index) for name, column in named.items()}
        typed = {n: c.typed.set_axis(added.index) for n, c in named.items() if c.typed is not None}
        return cls(pd.concat([pd.DataFrame(cells), added], axis=1) if own else added, typed=typed)

    @classmethod
    def stacked(cls, parts: Sequence["Table"]) -> "Table":
        if len(parts) == 1:
            return parts[0]
        typed = {name: pd.concat([part.typed[name] for part in parts]) for name in parts[0].typed}
        return replace(parts[0], cells=pd.concat([part.cells for part in parts]), typed=typed)

    def __len__(self) -> int:
        return len(self.cells)

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells.columns.tolist())

    def __contains__(self, name: object) -> bool:
        return name in self.cells.columns

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            column = Column(self.cells[name], self.notation, self.typed.get(name), self.untyped)
            self._columns[name] = column
        return self._columns[name]

    def find(self, name: str, repeats_allowed: bool = False) -> Column:
        """The column of exactly this name; or else the one that differs only in case or spaces."""
        found = [name] if name in self else [own for own in self if fold(own) == fold(name)]
        if not found and list(self)[:2] == ["1", "2"]:
            raise RefusalError("columns_are_numbered", name)
        if not found:
            raise unknown("column", name, list(self)[:60])
        if len(found) > 1 or (f"{found[0]} (2)" in self and not repeats_allowed):
            raise InputError(f"several columns are called '{name}'. Rename or remove all but one.")
        return self[found[0]]

    @property
    def row_numbers(self) -> np.ndarray:
        """Where each row stands in its file."""
        return self.cells.index.to_numpy()

    def row_hashes(self) -> np.ndarray:
        return pd.util.hash_pandas_object(self.cells, index=False).to_numpy()

    def take(self, rows: np.ndarray | slice) -> "Table":
        typed = {name: cells.iloc[rows] for name, cells in self.typed.items()}
        return replace(self, cells=self.cells.iloc[rows], typed=typed)

    def select(self, names: Iterable[str]) -> "Table":
        return replace(self, cells=self.cells[list(names)])

    def beside(self, more: pd.DataFrame) -> "Table":
        """With further columns, whose rows are found by their numbers."""
        return replace(self, cells=pd.concat([self.cells, more.loc[self.cells.index]], axis=1))

    def to_pandas(self) -> pd.DataFrame:
        """Every cell with its type, as far as that is known."""
        return self.cells.assign(**self.typed) if self.typed else self.cells
