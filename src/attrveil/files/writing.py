"""Writing chunks of a table in the format that the file's name asks for."""

import csv
import datetime
import gzip
import io
import math
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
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
from attrveil.files.arrays import DIMENSION
from attrveil.files.endings import ending_of
from attrveil.files.table import Table
from attrveil.notices import Notice, RefusalError, notice

# What a worksheet can hold: its rows, the characters of a cell, and the digits of a number.
SHEET_ROWS, CELL_CHARACTERS, DIGITS = 1_048_575, 32_767, 15
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_table(chunks: Iterator[Table], path: Path) -> list[Notice]:
    """Returns notices of anything that had to be changed or left out."""
    ending = ending_of(path)
    with atomically(path) as scratch:
        if ending == "npy":
            return _array(Table.stacked(list(chunks)), scratch)
        if ending == "xlsx":
            _workbook((chunk.to_pandas() for chunk in chunks), scratch)
        elif ending == "parquet":
            _parquet((_of_one_type(chunk, chunk.to_pandas()) for chunk in chunks), scratch)
        else:
            return _text((_of_one_type(chunk, chunk.cells) for chunk in chunks), scratch, ending)
    return []


def _of_one_type(table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """A worksheet's cells, which may each have another type, become text."""
    mixed = {name: cells for name, cells in table.typed.items() if cells.dtype == object}
    shown = {name: cells.map(_shown, na_action="ignore") for name, cells in mixed.items()}
    return frame.assign(**shown).astype(dict.fromkeys(shown, "string"))


def _shown(cell: object) -> str:
    """A sheet stores a day as its midnight."""
    is_day = isinstance(cell, datetime.datetime) and cell.time() == datetime.time.min
    return str(cell)[:10] if is_day else str(cell)


def _array(table: Table, path: Path) -> list[Notice]:
    dimensions = [name for name in table if name.startswith(DIMENSION)]
    with path.open("wb") as file:
        np.save(file, table.cells[dimensions].to_numpy(np.float32), allow_pickle=False)
    others = [name for name in table if name not in dimensions]
    return [notice("only_vectors_written", *others)] if others else []


def _text(chunks: Iterator[pd.DataFrame], path: Path, ending: str) -> list[Notice]:
    opener, guarded = gzip.open if ending.endswith(".gz") else open, 0
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        for number, chunk in enumerate(chunks):
            has_returns = False
            for name in chunk.select_dtypes(exclude=["number", "bool", "datetime"]):
                cells = chunk[name].astype("string")
                chunk[name] = cells.map({cell: inert(cell) for cell in cells.dropna().unique()})
                guarded += int(((chunk[name] != cells) & cells.notna()).sum())
                has_returns |= cells.str.contains("\r").any()
            chunk.to_csv(
                file,
                sep="\t" if ending.startswith("tsv") else ",",
                header=[str(inert(name)) for name in chunk] if number == 0 else False,
                index=False,
                lineterminator="\n",
                # Unless told to, the writer leaves a carriage return bare, which splits its row.
                quoting=csv.QUOTE_NONNUMERIC if has_returns else csv.QUOTE_MINIMAL,
            )
    return [notice("formulas_guarded", cells=guarded)] if guarded else []


def _parquet(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    first = pa.Table.from_pandas(next(chunks), preserve_index=False)
    with parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for chunk in chunks:
            writer.write_table(pa.Table.from_pandas(chunk, first.schema, preserve_index=False))


def _workbook(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    from lxml.etree import SerialisationError
    from openpyxl import Workbook

    book, rows = Workbook(write_only=True), 0
    sheet = book.create_sheet("release")
    frames = []  # the sheet is begun only when no chunk can fail any more
    for chunk in chunks:
        frames.append(chunk)
        if (rows := rows + len(chunk)) > SHEET_ROWS:
            raise InputError(f"a worksheet holds {SHEET_ROWS:,} rows. Write .csv or .parquet.")
    packed = io.BytesIO()  # a ZIP file that could not be written complains again when it is freed
    try:
        sheet.append([_sheet_cell(sheet, name) for name in frames[0].columns])
        for chunk in frames:
            for row in chunk.astype(object).where(chunk.notna(), None).itertuples(index=False):
                sheet.append([_sheet_cell(sheet, value) for value in row])
        book.save(packed)
    except SerialisationError as error:
        raise OSError(f"{tempfile.gettempdir()} has no room for the worksheet: {error}") from None
    finally:
        with suppress(Exception):  # so does a sheet, unless it has been closed
            sheet.close()
    path.write_bytes(packed.getbuffer())


def _sheet_cell(sheet: Any, value: object) -> object:
    """A number or a date if the sheet can hold it exactly; or else text, and never a formula."""
    from openpyxl.cell.cell import WriteOnlyCell

    if value is None or isinstance(value, bool) or _is_sheet_time(value):
        return value
    text = str(value)
    if len(text) > CELL_CHARACTERS or NOT_IN_XML.search(text):
        raise RefusalError("not_for_a_sheet", most=CELL_CHARACTERS)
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
