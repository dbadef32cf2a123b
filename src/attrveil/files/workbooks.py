"""An .xlsx workbook as tables whose cells keep the types that the sheet gave them."""

import datetime
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from attrveil.errors import InputError
from attrveil.files import limits
from attrveil.files.grids import SAMPLE, Rows
from attrveil.files.table import Table
from attrveil.notices import Notice, RefusalError, notice

FEWEST_ROWS = 30  # of a sheet that may be about people, unlike a cover
LARGE_PART, MOST_PACKING = 20 * 2**20, 100  # real sheets shrink to about a tenth
# These can hold what no cell shows, such as a column that was deleted after a pivot table was made.
EXTRAS = {"cell comments": "xl/comments", "pivot cache": "pivotcacherecords"}

Values = tuple[Any, ...]


def sheet_tables(
    path: Path, tables: Callable[[Rows], Iterator[Table]], notices: list[Notice], unread: list[str]
) -> Iterator[Table]:
    """The fullest sheet, judged by its first rows. `unread` gains what else may be about people."""
    import openpyxl

    with path.open("rb") as file:
        parts = zipfile.ZipFile(file).infolist()
        if any(p.file_size > max(LARGE_PART, MOST_PACKING * p.compress_size) for p in parts):
            raise RefusalError("packed_too_tightly", file=path, most=MOST_PACKING)
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        except (AttributeError, TypeError, IndexError) as error:  # of a part that it can't read
            raise InputError(f"cannot read {path}. Save its table as CSV.") from error
        sheets = {sheet.title: _trimmed_rows(sheet) for sheet in book.worksheets}
        starts = {title: list(islice(rows, SAMPLE)) for title, rows in sheets.items()}
        title = max(starts, key=lambda title: sum(map(_filled, starts[title])))
        start = starts.pop(title)
        if starts:
            notices.append(
                notice("sheet", title=title, hidden=book[title].sheet_state != "visible")
            )
        unread += [
            f"sheet {n}" for n, rows in starts.items() if sum(map(bool, rows)) >= FEWEST_ROWS
        ]
        unread += [
            n for n, sign in EXTRAS.items() if any(sign in p.filename.lower() for p in parts)
        ]

        width, waiting = max(map(len, start), default=0), dict[int, Values]()
        limits.refuse_wide(path, width)
        for chunk in tables(_as_texts(chain(start, sheets[title]), width, waiting, path)):
            values = [waiting.pop(number, ()) for number in chunk.row_numbers]
            typed = pd.DataFrame(values, chunk.cells.index, dtype=object)
            typed = typed.reindex(columns=range(chunk.cells.shape[1])).astype(object)
            yield replace(chunk, typed=dict(typed.set_axis(list(chunk), axis=1).items()))


def _as_texts(rows: Iterator[Values], width: int, waiting: dict[int, Values], path: Path) -> Rows:
    """`waiting` gains each row's values, by its number."""
    for number, row in enumerate(rows, 1):
        texts = [*map(_text, row), *[""] * (width - len(row))] if row or width > 1 else []
        if row:
            waiting[number] = row
            if max(map(len, texts)) > limits.MAX_CELL:
                raise RefusalError("long_cell", file=path, row=number, most=limits.MAX_CELL)
        yield number, texts


def _trimmed_rows(sheet: Any) -> Iterator[Values]:
    """Each row up to its last value. A cell that has only a format is no cell."""
    sheet.reset_dimensions()  # some programs state them wrongly
    for row in sheet.iter_rows(values_only=True):
        places = (place for place, cell in enumerate(row, 1) if cell is not None)
        yield tuple(row[: max(islice(places, _filled(row)), default=0)])


def _filled(row: Values) -> int:
    return len(row) - row.count(None)


def _text(cell: object) -> str:
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    if isinstance(cell, float) and len(str(cell).partition(".")[2]) == 3:
        return f"{cell}0"  # the point in 1.234 could be read as a thousands separator
    return "" if cell is None else str(cell)
