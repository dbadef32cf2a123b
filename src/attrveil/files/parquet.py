"""Parquet, which says what type each cell has."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from attrveil.files import limits
from attrveil.files.headers import unique_names
from attrveil.files.table import Table


def parquet_tables(path: Path, whole: bool) -> Iterator[Table]:
    file = parquet.ParquetFile(path)
    about, columns = file.metadata, file.schema_arrow
    limits.refuse_wide(path, len(columns))
    if nested := [column.name for column in columns if pa.types.is_nested(column.type)]:
        raise limits.nested_error(path, nested[0])
    if whole:
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        limits.refuse_large(path, about.num_rows * len(columns), size)
        limits.refuse_large(path, 0, _text_bytes(path, file.schema))

    saved_types = _saved_types(columns)
    start = 1
    for batch in file.iter_batches(max(1, limits.CHUNK_CELLS // max(1, len(columns)))):
        table = batch.rename_columns(unique_names(batch.schema.names))
        frame = table.to_pandas(ignore_metadata=True, types_mapper=_with_room_for_gaps)
        for name, dtype in saved_types.items():
            if name in frame and not (isinstance(dtype, np.dtype) and frame[name].hasnans):
                frame[name] = frame[name].astype(dtype)
        yield Table(frame.set_axis(range(start, start + len(frame))))
        start += len(frame)


def _saved_types(columns: pa.Schema) -> dict[str, object]:
    """The types that pandas would give the columns, as it knows which of them had room for gaps."""
    types = columns.empty_table().to_pandas().dtypes
    return {
        str(name): dtype
        for name, dtype in types.items()
        if dtype.kind in "iufb" or isinstance(dtype, pd.StringDtype)
    }


def _text_bytes(path: Path, schema: parquet.ParquetSchema) -> int:
    """The size of all text. Parquet stores a repeated cell once, so its stated size can be tiny."""
    names = [column.name for column in schema if column.physical_type == "BYTE_ARRAY"]
    batches = parquet.ParquetFile(path, read_dictionary=names).iter_batches(columns=names)
    return sum(
        compute.sum(compute.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
        for batch in batches
        for cells in batch.columns
        if pa.types.is_dictionary(cells.type)
    )


def _with_room_for_gaps(kind: pa.DataType) -> object:
    """Without this, a column of whole numbers with a gap would become floats."""
    if not pa.types.is_integer(kind):
        return None
    sign = "U" if pa.types.is_unsigned_integer(kind) else ""
    return pd.api.types.pandas_dtype(f"{sign}Int{kind.bit_width}")
