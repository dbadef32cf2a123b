"""Delimited text as rows of cells."""

import csv
from collections.abc import Collection
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path
from statistics import median

import clevercsv

from attrveil.errors import InputError
from attrveil.files.column import fold
from attrveil.files.grids import Rows
from attrveil.files.headers import rows_with_most
from attrveil.files.options import FileOptions
from attrveil.files.text import lines_of, refuse_large_text
from attrveil.notices import Notice, RefusalError, notice

SEPARATORS, NO_SEPARATOR = [",", ";", "\t", "|", " "], "\x1f"
SAMPLE_LINES, SAMPLE_CHARACTERS = 100, 30_000


def text_rows(
    path: Path, options: FileOptions, whole: bool, expected: Collection[str], notices: list[Notice]
) -> Rows:
    """`whole` says that all rows will be held at once, so that their number is limited."""
    lines = lines_of(path, options.encoding, notices)
    sample = list(islice(lines, SAMPLE_LINES))
    separator = options.separator or _detected_separator(sample, expected)
    if separator not in (",", NO_SEPARATOR, options.separator):
        notices.append(notice("separator_guessed", file=path.name, separator=separator))
    if whole:
        width = 1 + max((line.count(separator) for line in sample), default=0)
        refuse_large_text(path, separator, width)

    lines, start = chain(sample, lines), "".join(sample)
    if separator == " ":
        lines = (f"{line.strip()}\n" for line in lines)
    # A space is padding if it follows nearly every separator. Elsewhere it is part of its cell.
    padded = separator == " " or start.count(f"{separator} ") > 0.9 * start.count(separator)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=not padded)
    last_line, joined = 0, []
    try:
        for row in reader:
            if reader.line_num > last_line + 1 and _holds_whole_rows(row, separator):
                joined.append((last_line + 1, reader.line_num))
            last_line = reader.line_num
            yield last_line, row
    except csv.Error as error:
        raise RefusalError("open_quote", file=path, line=reader.line_num, cause=error) from error
    if joined:  # two stray quotes make one cell of all that is between them
        found = notice("lines_joined", file=path.name, lines=joined[0], times=len(joined))
        if separator == "\t":  # no real cell has rows of tabs
            raise InputError(f"{found.worded()} Remove the quotes, or save the table as CSV.")
        notices.append(found)


def _detected_separator(sample: list[str], expected: Collection[str]) -> str:
    if len(expected) == 1 and fold(*expected) in {fold(line).strip('"') for line in sample[:5]}:
        return NO_SEPARATOR  # the cells of a lone column may hold commas, as in 50,5
    # A cell with line breaks, or a very long one, would pass for a table of its own.
    quotes = pairwise(accumulate((line.count('"') for line in sample), initial=0))
    whole = [
        line for line, ends in zip(sample, quotes, strict=True) if not any(n % 2 for n in ends)
    ]
    usual = median(map(len, sample)) if sample else 1
    text = "".join(
        [line for line in whole if len(line) < 100 * usual][: 3 + int(SAMPLE_CHARACTERS / usual)]
    )
    candidates = [one for one in SEPARATORS if _sets_apart(one, expected, sample)] or SEPARATORS
    dialect = clevercsv.Detector().detect(text.replace("\0", ""), candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def _sets_apart(separator: str, names: Collection[str], sample: list[str]) -> bool:
    """Whether one of the first lines has most of these names as cells."""
    words = {fold(name) for name in names if not name.isdecimal()}
    rows = ({fold(cell).strip('"') for cell in line.split(separator)} for line in sample)
    return bool(rows_with_most(words, rows))


def _holds_whole_rows(row: list[str], separator: str) -> bool:
    lines = separator.join(row).splitlines()
    return len(row) > 1 and all(line.count(separator) == len(row) - 1 for line in lines)
