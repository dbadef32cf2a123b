"""What a Python caller passes, as the source and the names that the commands work with."""

import os
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from attrveil.core.pairing import pairing_notes
from attrveil.core.progress import is_watched, showing_progress
from attrveil.errors import InputError, worded_for_python
from attrveil.inputs.frames import as_labels, as_table, is_frame
from attrveil.inputs.headers import unique_names
from attrveil.inputs.memory import InMemory
from attrveil.inputs.source import Source
from attrveil.inputs.vectors import DIMENSION

Names = str | int | Sequence[str | int]
Place = str | os.PathLike[str]

THE_TABLE = Path("the table")


@contextmanager
def long_call(arguments: Collection[str]) -> Iterator[None]:
    with worded_for_python(arguments), showing_progress() if is_watched() else nullcontext():
        yield


def names_of(given: Names | None) -> list[str]:
    if given is None:
        return []
    if isinstance(given, Mapping):
        raise InputError("give text or a list, and no dict: for instance, pool='race=3,4'")
    return [str(given)] if isinstance(given, str | int) else [str(name) for name in given]


@cache
def own_scratch() -> tempfile.TemporaryDirectory[str]:
    """A folder that lasts as long as this process, so that an interrupted call can resume."""
    return tempfile.TemporaryDirectory(prefix="attrveil-")


@dataclass
class Arguments:
    """The caller's rows, and any labels that came as values and not as the names of columns."""

    source: Source
    rows: Any = field(repr=False)
    name: str  # of the argument that held the rows

    @classmethod
    def of(
        cls,
        rows: Any,
        name: str,
        labels: Any = None,
        header: bool | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        as_embeddings: bool = True,
    ) -> "Arguments":
        """With `as_embeddings`, an array's columns get the names that they have in an .npy."""
        if decimal not in (None, ".", ","):
            raise InputError("decimal must be '.' or ','")
        if isinstance(rows, str | os.PathLike):
            if not (labels is None or isinstance(labels, str | os.PathLike)):
                raise InputError(f"{name} is a file, so labels must be one too")
            source = Source(Path(rows), Path(labels) if labels else None, header, decimal, encoding)
            return cls(source, rows, name)

        records = _as_frame(rows, name)
        table = as_table(records, name)
        has_names = is_frame(records) or getattr(getattr(rows, "dtype", None), "names", None)
        if as_embeddings and not has_names:
            table.columns = [f"{DIMENSION}{number + 1}" for number in range(table.shape[1])]
        memory = InMemory(THE_TABLE, decimal=decimal, table=table, is_array=not has_names)
        found = cls(memory, rows, name)
        if isinstance(labels, str | os.PathLike):
            labels = Source(Path(labels), None, header, decimal, encoding).read()
            labels = labels.reset_index(drop=True)
        if labels is not None:
            found.columns(labels, "labels", "the label")
        return found

    def columns(self, given: Any, argument: str, unnamed: str, apart: bool = False) -> list[str]:
        """The names that were given. Values become columns, and are called `unnamed` if need be.

        Values that are just those of their namesake among the rows stand for that column, unless
        they are to be held `apart`.
        """
        if given is None or isinstance(given, str | int) or self._are_names(given):
            return names_of(given)
        source = self.source
        if not isinstance(source, InMemory):
            raise InputError(f"{self.name} is a file, so {argument} must name its columns")
        if is_frame(given) and not hasattr(given, "index"):
            given = given.to_pandas()
        several = is_frame(given) or isinstance(given, Mapping)
        names = []
        for own, values in given.items() if several else [(getattr(given, "name", None), given)]:
            table, name = source.table, unnamed if own in (None, "") else str(own)
            column = as_labels(values, argument, len(table))
            source.notes += pairing_notes(**{self.name: self.rows, argument: values})
            if apart or name not in table or not column.astype(str).equals(table[name].astype(str)):
                name = unique_names([*table, unnamed if name in table else name])[-1]
                source.table = table.assign(**{name: column})
                source.label_columns.append(name)
            names.append(name)
        source.notes = list(dict.fromkeys(source.notes))
        return names

    def column(self, given: Any, argument: str, unnamed: str) -> str | None:
        names = self.columns(given, argument, unnamed)
        if len(names) > 1:
            raise InputError(f"{argument} takes one column, but was given {len(names)}")
        return names[0] if names else None

    def _are_names(self, given: Any) -> bool:
        """A list of labels has one for each row, and repeats itself."""
        if not isinstance(given, list | tuple) or not all(isinstance(n, str | int) for n in given):
            return False
        is_short = not isinstance(self.source, InMemory) or len(given) < len(self.source.table)
        return is_short and len(set(given)) == len(given)


def _as_frame(rows: Any, name: str) -> Any:
    """One dict is a row, unless all of its values are columns. A list of dicts is rows."""
    if isinstance(rows, Mapping):
        if not all(map(is_list_like, rows.values())):
            return _of_records([rows])
        if len({len(value) for value in rows.values()}) > 1:
            raise InputError(f"the columns of {name} differ in length")
        return pd.DataFrame({key: list(value) for key, value in rows.items()})
    if isinstance(rows, list | tuple) and rows and all(isinstance(row, Mapping) for row in rows):
        return _of_records(rows)
    return rows


def _of_records(records: Sequence[Mapping[Any, Any]]) -> pd.DataFrame:
    """By itself, pandas makes floats of whole numbers beside a gap, and so rounds long ones."""
    names = list(dict.fromkeys(name for record in records for name in record))
    cells = np.fromiter((record.get(name) for record in records for name in names), object)
    table = pd.DataFrame(
        cells.reshape(len(records), -1), columns=pd.Index(names, object), dtype=object
    )
    return table.infer_objects() if len(table) > 1 else table  # one row is read cell by cell
