"""From rows of cells, as in a text file or a worksheet, to tables with named columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path

import pandas as pd
import pyarrow as pa

from attrveil.errors import InputError
from attrveil.files import headers, limits
from attrveil.files.column import TEXT
from attrveil.files.table import Table
from attrveil.notices import Notice, RefusalError, notice

Rows = Iterator[tuple[int, list[str]]]  # each with its number in the file
SAMPLE = 300  # rows
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average):?", re.I)


def tables(
    rows: Rows, path: Path, header: bool | None, expected: Collection[str], notices: list[Notice]
) -> Iterator[Table]:
    """The table in chunks. `expected` are names that help to find the header."""
    rows = _without_blanks(rows, path, notices)
    sample = list(islice(rows, SAMPLE))
    if not sample:
        raise InputError(f"{path} is empty")
    limits.refuse_wide(path, max(len(row) for _, row in sample))
    stripped = [[cell.strip() for cell in row] for _, row in sample]
    start, named = headers.table_start(stripped, header, expected)
    if start:
        notices.append(notice("titles_skipped", lines=start))
    names = stripped[start]
    width = max(len(names), Counter(map(len, stripped[start:])).most_common(1)[0][0])
    if named:
        start += 1
        if width == len(names) + 1 and headers.has_row_names(stripped[start:]):
            names = ["", *names]
            notices.append(notice("row_names"))
        if headers.starts_with_header(stripped[start:]):
            notices.append(notice("second_header_skipped", line=sample[start][0]))
            start += 1
        elif headers.starts_oddly(stripped[start:]):
            notices.append(notice("second_header_kept", line=sample[start][0]))
        body = _without_repeats(chain(sample[start:], rows), names, notices)
    else:
        notices.append(notice("no_header", width=width))
        names, body = [""] * width, chain(sample[start:], rows)

    last = []
    for chunk in chunks_of(body, headers.unique_names(names), path):
        last = chunk.cells.iloc[-1].tolist()
        yield chunk
    if any(TOTAL.fullmatch(cell.strip()) for cell in last):
        notices.append(notice("row_of_totals"))


def chunks_of(rows: Rows, names: list[str], path: Path) -> Iterator[Table]:
    width = len(names)
    while True:
        lines, cells, characters = [], list[str](), 0
        for line, row in islice(rows, max(1, limits.CHUNK_CELLS // width)):
            if len(row) != width and (len(row) < width or "".join(row[width:]).strip()):
                raise RefusalError("row_length", file=path, line=line, cells=len(row), width=width)
            lines.append(line)
            cells += row[:width]
            if (characters := characters + len("".join(row))) > limits.CHUNK_CHARACTERS:
                break
        if not lines:
            return
        flat = pd.array(pa.array(cells, pa.large_string()), TEXT)
        columns = {name: flat[place::width] for place, name in enumerate(names)}
        yield Table(pd.DataFrame(columns, lines), untyped=True)


def _without_blanks(rows: Rows, path: Path, notices: list[Notice]) -> Rows:
    """Skip blank rows, unless the table has one column: there they are its missing cells.

    Blank lines before and after the table are never rows.
    """
    first_rows = list(islice(rows, SAMPLE))
    one_column = max((len(row) for _, row in first_rows), default=0) == 1
    started, blanks, empty_rows, between = False, 0, 0, 0
    for line, row in chain(first_rows, rows):
        if any(map(str.strip, row)) or (one_column and started and row):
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
    if between:
        notices.append(notice("blank_rows", rows=between, are_cells=one_column))


def _without_repeats(rows: Rows, names: list[str], notices: list[Notice]) -> Rows:
    """Files that were joined repeat their header, perhaps with a byte-order mark."""
    skipped = 0
    for line, row in rows:
        if names[0] in row[0] and [cell.strip('\ufeff \t"') for cell in row] == names:
            skipped += 1
        else:
            yield line, row
    if skipped:
        notices.append(notice("repeated_headers", lines=skipped))
