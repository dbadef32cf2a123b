"""Embeddings as tables with a column for each dimension."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from attrveil.errors import InputError
from attrveil.files import limits
from attrveil.files.table import Table
from attrveil.notices import RefusalError

DIMENSION = "dimension "


def array_tables(path: Path, labels: Table | None, whole: bool) -> Iterator[Table]:
    """An .npy or .npz in chunks. An .npz may hold the labels too, as one-dimensional arrays."""
    if zipfile.is_zipfile(path):  # it cannot be read in parts
        with zipfile.ZipFile(path) as archive:
            limits.refuse_large(path, 0, sum(part.file_size for part in archive.infolist()))
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    arrays = {"array": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    matrices = [name for name, array in arrays.items() if array.ndim == 2 and array.shape[1] > 1]
    if len(matrices) != 1 or arrays[matrices[0]].dtype.kind not in "fiub":
        shapes = [f"{name} {array.shape} of {array.dtype}" for name, array in arrays.items()]
        raise RefusalError("not_one_array", file=path, arrays=shapes)
    x = arrays.pop(matrices[0])
    limits.refuse_wide(path, x.shape[1])
    if whole:
        limits.refuse_large(path, x.size)
    if labels is None:
        columns = {name: _column(array) for name, array in arrays.items() if array.size == len(x)}
        labels = Table(pd.DataFrame(columns, range(len(x))))
    if len(labels) != len(x):
        raise InputError(f"{path} has {len(x):,} rows, but its label table has {len(labels):,}")
    size = max(1, limits.CHUNK_CELLS // x.shape[1])
    for start in range(0, len(x), size):
        part = slice(start, start + size)
        yield labelled_vectors(x[part], labels.take(part), start)


def labelled_vectors(x: np.ndarray, labels: Table, start: int) -> Table:
    """One chunk of the table, which has `start` rows before it."""
    index = range(start + 1, start + len(x) + 1)
    names = [f"{DIMENSION}{number}" for number in range(1, x.shape[1] + 1)]
    vectors = pd.DataFrame(np.array(x, np.float32), index, names)
    cells = pd.concat([vectors, labels.cells.set_axis(index)], axis=1)
    return Table(cells, untyped=labels.untyped)


def _column(array: np.ndarray) -> np.ndarray:
    is_bytes = array.dtype.kind == "S"
    return array.ravel().astype(str) if is_bytes else array.ravel()
