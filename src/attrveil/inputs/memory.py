"""Rows that a Python caller holds, as a source like a file."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import pandas as pd

from attrveil.inputs import limits
from attrveil.inputs.source import Source


@dataclass
class InMemory(Source):
    """`path` is only what the rows are called."""

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    label_columns: list[str] = field(default_factory=list)  # given beside the rows, not in them
    is_array: bool = False
    knows_types: bool = True

    shows_order = False

    @property
    def has_images(self) -> bool:
        return False

    @property
    def has_vectors(self) -> bool:
        return self.is_array

    def digest(self) -> str:
        hashes = pd.util.hash_pandas_object(self.table, index=False).to_numpy()
        return hashlib.sha256(hashes.astype("<u8").tobytes()).hexdigest()

    def features(self, table: pd.DataFrame) -> list[str]:
        return [name for name in table if name not in self.label_columns]

    def chunks(
        self, expected: Collection[str] = (), usual_decimal: str = ".", whole: bool = False
    ) -> Iterator[pd.DataFrame]:
        table = self.table
        limits.refuse_large(self.path, table.size if whole else 0)
        self.decimal = self.decimal or self._decimal(table, usual_decimal)
        if self.decimal == ",":  # a float among words is read from its text, like those
            mixed = table.select_dtypes(object, exclude="string")
            table = table.assign(**{name: mixed[name].map(_with_comma) for name in mixed})
        yield from self._parts(table, whole)


def _with_comma(cell: object) -> object:
    return str(cell).replace(".", ",") if isinstance(cell, float) and cell % 1 > 0 else cell
