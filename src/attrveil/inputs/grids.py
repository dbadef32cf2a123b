"""From rows of cells, as in a text file or a worksheet, to tables with named columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from attrveil.errors import InputError
from attrveil.inputs import headers, limits

NumberedRow = tuple[int, list[str]]
NumberedRows = Iterator[NumberedRow]
SAMPLE = 300  # rows
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average):?", re.I)


def tables(
    rows: NumberedRows, path: Path, header: bool | None, expected: Collection[str], notes: list[str]
) -> Iterator[pd.DataFrame]:
    """The table in chunks, indexed by line. `expected` are names that help to find the header."""
    rows = _without_blanks(rows, path, notes)
    sample = list(islice(rows, SAMPLE))
    if not sample:
        raise InputError(f"{path} is empty")
    limits.refuse_wide(path, max(len(row) for _, row in sample))
    stripped = [[cell.strip() for cell in row] for _, row in sample]
    start, named = headers.table_start(stripped, header, expected)
    if start:
        notes.append(f"{start} line(s) above the table were skipped.")
    names = stripped[start]
    width = max(len(names), Counter(map(len, stripped[start:])).most_common(1)[0][0])
    if named:
        start += 1
        if len(names) < width:
            names = headers.with_row_names(names, stripped[start:], width)
            if len(names) == width:
                notes.append("The first column has no name, and was taken for the rows' names.")
        if headers.starts_with_header(stripped[start:]):
            notes.append(f"Line {sample[start][0]} looks like a second header, and was skipped.")
            start += 1
        elif headers.starts_oddly(stripped[start:]):
            notes.append(f"Line {sample[start][0]} may be a second header, but counts as a row.")
        body = _without_repeats(chain(sample[start:], rows), names, notes)
    else:
        notes.append(f"There is no header, so the columns are called 1 to {width}.")
        names, body = [""] * width, chain(sample[start:], rows)

    names = headers.unique_names(names)
    cells: list[list[str]] = []
    while chunk := list(next_chunk(body, len(names))):
        cells = [_fitted(row, len(names), path, line) for line, row in chunk]
        yield pd.DataFrame(cells, [line for line, _ in chunk], names, dtype="string[pyarrow]")
    if cells and any(TOTAL.fullmatch(cell.strip()) for cell in cells[-1]):
        notes.append("The last row looks like a row of totals. It counts as a person all the same.")


def _without_blanks(rows: NumberedRows, path: Path, notes: list[str]) -> NumberedRows:
    """Skip blank rows, unless the table has one column: there they are its missing cells.

    Blank lines before and after the table are never rows.
    """
    first_rows = list(islice(rows, SAMPLE))
    one_column = max((len(row) for _, row in first_rows), default=0) == 1
    started, blanks, empty_rows, between = False, 0, 0, 0
    for line, row in chain(first_rows, rows):
        if "".join(row).strip() or (one_column and started and row):
            if one_column and started and blanks:
                yield from ((line - back, [""]) for back in range(blanks, 0, -1))
                empty_rows = blanks
            started, between, blanks, empty_rows = True, between + empty_rows, 0, 0
            yield line, row
            continue
        blanks += 1
        empty_rows += started and len(row) > 1
        if blanks > limits.MAX_BLANK_ROWS:
            raise InputError(f"{path} has over {limits.MAX_BLANK_ROWS:,} blank rows in a row")
    if between and one_column:
        notes.append(f"{between:,} blank lines were read as rows whose one cell is missing.")
    elif between:
        notes.append(f"{between:,} rows of empty cells were skipped, so later rows moved up.")


def _without_repeats(rows: NumberedRows, names: list[str], notes: list[str]) -> NumberedRows:
    """Files that were joined repeat their header, perhaps with a byte-order mark."""
    skipped = 0
    for line, row in rows:
        if names[0] in row[0] and [cell.strip('\ufeff \t"') for cell in row] == names:
            skipped += 1
        else:
            yield line, row
    if skipped:
        notes.append(f"{skipped:,} line(s) that repeat the header were skipped.")


def next_chunk(rows: NumberedRows, width: int) -> NumberedRows:
    characters = 0
    for line, row in islice(rows, max(1, limits.CHUNK_CELLS // width)):
        yield line, row
        characters += len("".join(row))
        if characters > limits.CHUNK_CHARACTERS:
            return


def _fitted(row: list[str], width: int, path: Path, line: int) -> list[str]:
    if len(row) == width:
        return row
    if len(row) < width or "".join(row[width:]).strip():
        raise InputError(
            f"{path}, line {line} has {len(row)} cells, but the table has {width} columns"
        )
    return row[:width]
