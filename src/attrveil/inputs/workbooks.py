"""An .xlsx workbook as rows of cells."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from attrveil.errors import InputError
from attrveil.inputs import limits
from attrveil.inputs.grids import SAMPLE, NumberedRows

FEWEST_ROWS = 30  # of a sheet that may be about people, unlike a cover
LARGE_PART, MOST_PACKING = 20 * 2**20, 100  # real sheets shrink to about a tenth
# These can hold what no cell shows, such as a column that was deleted after a pivot table was made.
EXTRAS = {"cell comments": r"xl/comments", "pivot cache": r"pivotCacheRecords"}

Cells = tuple[Any, ...]


@dataclass
class Workbook:
    path: Path
    notes: list[str]
    unread: list[str] = field(default_factory=list)  # what else in the file may be about people
    _recent: dict[int, Cells] = field(default_factory=dict)

    def rows(self) -> NumberedRows:
        """The rows of the fullest sheet, which is judged by its first rows."""
        import openpyxl

        with zipfile.ZipFile(self.path) as archive:
            self._refuse_vast_parts(archive)
            parts = "\n".join(archive.namelist())
        extras = [name for name, sign in EXTRAS.items() if re.search(sign, parts, re.I)]
        with self.path.open("rb") as file:
            try:
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            except (AttributeError, TypeError, IndexError) as error:  # of a part that it can't read
                raise InputError(f"cannot read {self.path}. Save its table as CSV.") from error
            sheets = {sheet.title: _trimmed_rows(sheet) for sheet in book.worksheets}
            starts = {title: list(islice(rows, SAMPLE)) for title, rows in sheets.items()}
            title = max(starts, key=lambda title: sum(map(_filled, starts[title])))
            start = starts.pop(title)
            if starts:
                hidden = "" if book[title].sheet_state == "visible" else " It is a hidden one."
                self.notes.append(
                    f"Of the workbook's sheets, the fullest was read: '{title}'.{hidden}"
                )
            others = [name for name, rows in starts.items() if sum(map(bool, rows)) >= FEWEST_ROWS]
            self.unread = [*(f"sheet {name}" for name in others), *extras]
            width = max(map(len, start), default=0)
            limits.refuse_wide(self.path, width)
            for number, row in enumerate(chain(start, sheets[title]), 1):
                if not row:
                    yield number, [""] * width if width > 1 else []
                    continue
                self._recent[number] = row
                texts = [*map(_text, row), *[""] * (width - len(row))]
                if max(map(len, texts)) > limits.MAX_CELL:
                    raise InputError(
                        f"{self.path}, row {number} has a cell of over {limits.MAX_CELL:,} "
                        "characters"
                    )
                yield number, texts

    def as_saved(self, chunk: pd.DataFrame, name: str) -> pd.Series:
        """A column of the latest chunk, with its numbers and dates as the sheet has them."""
        place = chunk.columns.get_loc(name)
        rows = (self._recent.get(number, ()) for number in chunk.index)
        cells = [row[place] if place < len(row) else None for row in rows]
        return pd.Series(cells, chunk.index, object, name)

    def forget(self, last_row: int) -> None:
        self._recent = {n: row for n, row in self._recent.items() if n > last_row}

    def _refuse_vast_parts(self, archive: zipfile.ZipFile) -> None:
        for part in archive.infolist():
            if part.file_size > max(LARGE_PART, MOST_PACKING * part.compress_size):
                raise InputError(
                    f"{self.path} unpacks to {part.file_size // 2**20:,} MB, over "
                    f"{MOST_PACKING} times its size. Save the table as CSV."
                )


def _trimmed_rows(sheet: Any) -> Iterator[Cells]:
    """Each row up to its last value. A cell that has only a format is no cell."""
    sheet.reset_dimensions()  # some programs state them wrongly
    for row in sheet.iter_rows(values_only=True):
        places = (place for place, cell in enumerate(row, 1) if cell is not None)
        yield tuple(row[: max(islice(places, _filled(row)), default=0)])


def _filled(row: Cells) -> int:
    return len(row) - row.count(None)


def _text(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    if isinstance(cell, float) and len(str(cell).partition(".")[2]) == 3:
        return f"{cell}0"  # the point in 1.234 could later be read as a thousands separator
    return str(cell)
