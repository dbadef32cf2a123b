"""Writing chunks of a table in the format that the file's name asks for."""

import csv
import datetime
import gzip
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from attrveil.core.disk import atomically
from attrveil.core.formatting import inert
from attrveil.errors import InputError
from attrveil.inputs.headers import unique_names
from attrveil.inputs.vectors import DIMENSION
from attrveil.protection.paths import table_format

# What a worksheet can hold: its rows, the characters of a cell, and the digits of a number.
SHEET_ROWS, CELL_CHARACTERS, DIGITS = 1_048_575, 32_767, 15
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_table(chunks: Iterator[pd.DataFrame], path: Path) -> list[str]:
    """Returns notes on any cells that had to be changed."""
    ending, guarded = table_format(path), 0
    with atomically(path) as scratch:
        if ending == "parquet":
            _parquet(chunks, scratch)
        elif ending == "xlsx":
            _workbook(chunks, scratch)
        else:
            delimiter = "\t" if ending.startswith("tsv") else ","
            guarded = _text(chunks, scratch, delimiter, zipped=ending.endswith(".gz"))
    note = (
        f"{guarded:,} cells got a leading ', so that no spreadsheet runs them as formulas. In "
        ".parquet and .xlsx they stay as they are."
    )
    return [note] if guarded else []


def write_vectors(chunks: Iterator[pd.DataFrame], path: Path) -> list[str]:
    """Write only the embedding, as .npy. Returns a note on any other columns."""
    table = pd.concat(chunks)
    dimensions = [name for name in table if name.startswith(DIMENSION)]
    with atomically(path) as scratch, scratch.open("wb") as file:
        np.save(file, table[dimensions].to_numpy(np.float32), allow_pickle=False)
    others = ", ".join(name for name in table if name not in dimensions)
    return (
        [f"An .npy holds only the vectors. Write .parquet to get {others} too."] if others else []
    )


def side_by_side(own: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """A user's column that has the name of one that attrveil adds gets " (2)"."""
    names = unique_names([*added.columns, *own.columns])
    added_names, own_names = names[: added.shape[1]], names[added.shape[1] :]
    table = pd.concat([own.reset_index(drop=True), added], axis=1)
    return table.set_axis([*own_names, *added_names], axis=1)


def _text(chunks: Iterator[pd.DataFrame], path: Path, delimiter: str, zipped: bool) -> int:
    """Returns the number of cells that were kept from being formulas."""
    opener, guarded = gzip.open if zipped else open, 0
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        for number, chunk in enumerate(chunks):
            has_returns = False
            for name in chunk.select_dtypes(exclude=["number", "bool", "datetime"]):
                cells = chunk[name].astype("string")
                chunk[name] = cells.map(inert, na_action="ignore")
                guarded += int((chunk[name] != cells).sum())
                has_returns |= cells.str.contains("\r").any()
            chunk.to_csv(
                file,
                sep=delimiter,
                titles=[str(inert(name)) for name in chunk] if number == 0 else False,
                index=False,
                lineterminator="\n",
                # Unless told to, the writer leaves a carriage return bare, which splits its row.
                quoting=csv.QUOTE_NONNUMERIC if has_returns else csv.QUOTE_MINIMAL,
            )
    return guarded


def _parquet(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    first = pa.Table.from_pandas(next(chunks), preserve_index=False)
    with parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for chunk in chunks:
            writer.write_table(pa.Table.from_pandas(chunk, first.schema, preserve_index=False))


def _workbook(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    from openpyxl import Workbook

    book, rows = Workbook(write_only=True), 0
    sheet = book.create_sheet("release")
    try:
        for chunk in chunks:
            if not rows:
                sheet.append([_sheet_cell(sheet, name) for name in chunk.columns])
            rows += len(chunk)
            if rows > SHEET_ROWS:
                raise InputError(f"a worksheet holds {SHEET_ROWS:,} rows. Write .csv or .parquet.")
            for row in chunk.astype(object).where(chunk.notna(), None).itertuples(index=False):
                sheet.append([_sheet_cell(sheet, value) for value in row])
    finally:
        book.save(path)


def _sheet_cell(sheet: Any, value: object) -> object:
    """A number or a date if the sheet can hold it exactly; or else text, and never a formula."""
    from openpyxl.cell.cell import WriteOnlyCell

    if value is None or isinstance(value, bool) or _is_sheet_time(value):
        return value
    text = str(value)
    if len(text) > CELL_CHARACTERS or NOT_IN_XML.search(text):
        raise InputError(
            f"a worksheet holds no control characters, and {CELL_CHARACTERS:,} characters a cell. "
            "Write .csv or .parquet."
        )
    cell = WriteOnlyCell(sheet, text)
    is_number = isinstance(value, float) and math.isfinite(value)
    is_short = isinstance(value, int | Decimal) and sum(map(str.isdigit, text)) <= DIGITS
    cell.data_type = "n" if is_number or is_short else "s"
    return cell


def _is_sheet_time(value: object) -> bool:
    """A sheet counts milliseconds, has no time zones, and misplaces the days before March 1900."""
    if not isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return False
    is_early = isinstance(value, datetime.date) and (value.year, value.month) < (1900, 3)
    return not (
        is_early or getattr(value, "tzinfo", None) or getattr(value, "microsecond", 0) % 1000
    )
