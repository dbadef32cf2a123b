"""Rows that a Python caller holds, as a source like a file."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import pandas as pd

from attrveil.files import limits
from attrveil.files.frames import as_labels
from attrveil.files.headers import unique_names
from attrveil.files.source import Source
from attrveil.files.table import Table


@dataclass
class InMemory(Source):
    """`path` is only what the rows are called."""

    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    is_array: bool = False

    shows_order = False

    @property
    def has_vectors(self) -> bool:
        return self.is_array

    def digest(self) -> str:
        return hashlib.sha256(Table(self.frame).row_hashes().astype("<u8").tobytes()).hexdigest()

    def features(self, table: Table) -> list[str]:
        return [name for name in table if name not in self.label_columns]

    def add_labels(self, values: object, name: str, spare: str, apart: bool = False) -> str:
        """Put values beside the rows, and return their column's name, or `spare` if that is taken.

        Values that are just those of their namesake stand for that column, unless held `apart`.
        """
        frame, column = self.frame, as_labels(values, spare, len(self.frame))
        if apart or name not in frame or not column.astype(str).equals(frame[name].astype(str)):
            name = unique_names([*frame, spare if name in frame else name])[-1]
            self.frame = frame.assign(**{name: column})
            self.label_columns.append(name)
        return name

    def chunks(
        self, expected: Collection[str] = (), usual: str | None = None, whole: bool = False
    ) -> Iterator[Table]:
        if labels := self._label_table(()):
            for name in labels:
                self.add_labels(labels[name].cells, name, "the label")
        frame = self.frame
        limits.refuse_large(self.path, frame.size if whole else 0)
        # Judging the notation afresh would let one person's answer depend on another's.
        notation = self.options.decimal or usual or self._notation_of(Table(frame), ".")
        if notation == ",":  # a float among words is read from its text, like those
            mixed = frame.select_dtypes(object, exclude="string")
            frame = frame.assign(**{name: mixed[name].map(_with_comma) for name in mixed})
        yield Table(frame, notation)


def _with_comma(cell: object) -> object:
    return str(cell).replace(".", ",") if isinstance(cell, float) and cell % 1 > 0 else cell
