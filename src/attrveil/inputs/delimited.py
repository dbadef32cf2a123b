"""Delimited text as rows of cells."""

import csv
import re
from itertools import chain, islice
from pathlib import Path

import clevercsv

from attrveil.errors import InputError
from attrveil.inputs import limits
from attrveil.inputs.decoding import blocks, lines_of
from attrveil.inputs.grids import NumberedRows

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
SAMPLE_LINES, SAMPLE_CHARACTERS = 100, 30_000


def text_rows(path: Path, encoding: str | None, whole: bool, notes: list[str]) -> NumberedRows:
    """`whole` says that all rows will be held at once, so that their number is limited."""
    lines = lines_of(path, encoding, notes)
    first_lines = list(islice(lines, SAMPLE_LINES))
    sample = "".join(first_lines)[:SAMPLE_CHARACTERS].replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, list(DELIMITERS))
    delimiter = (dialect and dialect.delimiter) or ","
    if delimiter != ",":
        notes.append(f"{path.name} was taken to have {DELIMITERS[delimiter]} between its cells.")
    if whole:
        width = 1 + max((line.count(delimiter) for line in first_lines), default=0)
        _refuse_large(path, delimiter, width)

    lines = chain(first_lines, lines)
    if delimiter == " ":
        lines = (f"{line.strip()}\n" for line in lines)
    padded_before, padded_after = _padding(sample, delimiter)
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=padded_before, strict=not padded_after
    )
    try:
        yield from ((reader.line_num, row) for row in reader)
    except csv.Error as error:
        raise InputError(
            f"{path}, near line {reader.line_num}: {error}. Is a quote left open?"
        ) from error


def _padding(sample: str, delimiter: str) -> tuple[bool, bool]:
    """Whether spaces that are no part of a cell stand before the cells, and after quoted ones."""
    if delimiter == " ":
        return True, False
    outline, between = re.sub(r'("[^"]*")+', '"', sample), re.escape(delimiter)
    always = outline.count(f"{delimiter} ") > 0.9 * outline.count(delimiter)
    before = always or re.search(rf'(^|{between}) +"', outline, re.M)
    return bool(before), bool(re.search(rf'" +({between}|\r?$)', outline, re.M))


def _refuse_large(path: Path, delimiter: str, width: int) -> None:
    """Counting bytes takes seconds where parsing would take minutes."""
    lines = delimiters = size = 0
    for block in blocks(path):
        lines += block.count(b"\n") or block.count(b"\r")
        delimiters += block.count(delimiter.encode())
        size += len(block)
        # Quoted cells can hold either, so each count can only be too high.
        limits.refuse_large(path, min(lines * width, lines + delimiters), size)
