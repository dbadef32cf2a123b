"""Parquet and JSON Lines, which say what type each cell has."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import json, parquet

from attrveil.errors import InputError
from attrveil.inputs import limits
from attrveil.inputs.decoding import unpacked
from attrveil.inputs.headers import unique_names

JSON_BLOCK = 64 * 2**20  # bytes. The first block decides the columns and their types.


def parquet_tables(path: Path, whole: bool) -> Iterator[pd.DataFrame]:
    file = parquet.ParquetFile(path)
    about, width = file.metadata, max(1, len(file.schema_arrow))
    limits.refuse_wide(path, width)
    if whole:
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        limits.refuse_large(path, about.num_rows * width, size)
    return _tables(file.iter_batches(max(1, limits.CHUNK_CELLS // width)), path)


def json_tables(path: Path) -> Iterator[pd.DataFrame]:
    with unpacked(path) as file:
        yield from _tables(json.open_json(file, json.ReadOptions(block_size=JSON_BLOCK)), path)


def _tables(batches: Iterable[pa.RecordBatch], path: Path) -> Iterator[pd.DataFrame]:
    start = 1
    for batch in batches:
        if nested := [column.name for column in batch.schema if pa.types.is_nested(column.type)]:
            raise InputError(
                f"{path}: the column '{nested[0]}' holds lists or records. Give each part a "
                "column, or save vectors as .npy."
            )
        table = batch.rename_columns(unique_names(batch.schema.names))
        frame = table.to_pandas(ignore_metadata=True, types_mapper=_with_room_for_gaps)
        yield frame.set_axis(range(start, start + len(frame)))
        start += len(frame)


def _with_room_for_gaps(kind: pa.DataType) -> object:
    """Without this, a column of whole numbers with a gap would become floats."""
    if not pa.types.is_integer(kind):
        return None
    sign = "U" if pa.types.is_unsigned_integer(kind) else ""
    return pd.api.types.pandas_dtype(f"{sign}Int{kind.bit_width}")
