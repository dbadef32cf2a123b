"""Delimited text as rows of cells."""

import csv
import re
from collections.abc import Collection
from itertools import chain, islice
from pathlib import Path

import clevercsv
import numpy as np
import pandas as pd

from attrveil.errors import InputError
from attrveil.inputs.decoding import lines_of, refuse_large_text
from attrveil.inputs.grids import NumberedRows
from attrveil.inputs.values import BLANKS, read_numbers

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
NO_DELIMITER = "\x1f"
SAMPLE_LINES, SAMPLE_CHARACTERS = 100, 30_000
QUOTED_CELL = re.compile(r'(?<![^,;\t| \r\n])"(?:[^"]++|"")*+(?:"|\Z)')


def text_rows(
    path: Path, encoding: str | None, whole: bool, expected: Collection[str], notes: list[str]
) -> NumberedRows:
    """`whole` says that all rows will be held at once, so that their number is limited."""
    lines = lines_of(path, encoding, notes)
    first_lines = list(islice(lines, SAMPLE_LINES))
    outline = _outline("".join(first_lines))
    delimiter = NO_DELIMITER if _is_one_column(outline, expected) else _delimiter(outline)
    if delimiter not in (",", NO_DELIMITER):
        notes.append(f"{path.name} was taken to have {DELIMITERS[delimiter]} between its cells.")
    if whole:
        width = 1 + max((line.count(delimiter) for line in first_lines), default=0)
        refuse_large_text(path, delimiter, width)

    lines = chain(first_lines, lines)
    if delimiter == " ":
        lines = (f"{line.strip()}\n" for line in lines)
    padded_before, padded_after = _padding(outline, delimiter)
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=padded_before, strict=not padded_after
    )
    last_line, joined = 0, []
    try:
        for row in reader:
            if reader.line_num > last_line + 1 and _holds_whole_rows(row, delimiter):
                joined.append(f"{last_line + 1} to {reader.line_num}")
            last_line = reader.line_num
            yield last_line, row
    except csv.Error as error:
        raise InputError(
            f"{path}, near line {reader.line_num}: {error}. Is a quote left open?"
        ) from error
    if joined:
        _report_joined(path, joined, delimiter, notes)


def _outline(text: str) -> str:
    """The first lines without what is inside quotes, so that no sample ends within a cell."""
    lines = QUOTED_CELL.sub('"x"', text.replace("\0", "")).splitlines(keepends=True)
    ends = np.cumsum([len(line) for line in lines])
    short = [line for line in lines if len(line) < SAMPLE_CHARACTERS / 10]
    fitting = lines[: np.searchsorted(ends, SAMPLE_CHARACTERS)]
    if len(fitting) < 3:  # either the table is wide, or a few cells are long
        fitting = short if len(short) > len(lines) / 2 else lines[:3]
    return "".join(fitting)[: 10 * SAMPLE_CHARACTERS]


def _delimiter(outline: str) -> str:
    dialect = clevercsv.Detector().detect(outline, list(DELIMITERS))
    return (dialect and dialect.delimiter) or ","


def _is_one_column(outline: str, expected: Collection[str]) -> bool:
    """Whether one name stands above cells whose commas or spaces are their own, as in 50,5."""
    name, *cells = [line.strip() for line in outline.strip().splitlines()] or [""]
    if re.search(r"[,;\t|]|^\d", name):
        return False
    filled = pd.Series([cell for cell in cells if cell.lower() not in BLANKS], dtype="string")
    return list(expected) == [name] or not np.isnan(read_numbers(filled, ".")).any()


def _padding(outline: str, delimiter: str) -> tuple[bool, bool]:
    """Whether spaces that are no part of a cell stand before the cells, and after quoted ones."""
    if delimiter == " ":
        return True, False
    between = re.escape(delimiter)
    always = outline.count(f"{delimiter} ") > 0.9 * outline.count(delimiter)
    before = always or re.search(rf'(^|{between}) +"', outline, re.M)
    return bool(before), bool(re.search(rf'"x" +({between}|\r?$)', outline, re.M))


def _holds_whole_rows(row: list[str], delimiter: str) -> bool:
    lines = delimiter.join(row).splitlines()
    return len(row) > 1 and all(line.count(delimiter) == len(row) - 1 for line in lines)


def _report_joined(path: Path, places: list[str], delimiter: str, notes: list[str]) -> None:
    """Two stray quotes make one cell of all between them. No real cell has rows of tabs."""
    said = f"a quote makes one row of lines {places[0]}, although each of them looks like a row"
    if delimiter == "\t":
        raise InputError(f"{path}: {said}. Remove the quotes, or save the table as CSV.")
    notes.append(f"In {path.name}, {said}. That happens {len(places):,} time(s).")
