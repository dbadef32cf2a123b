"""Where a table starts among the first rows of a file, and what its columns are called."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from attrveil.files.numbers import BLANKS, number_in

Rows = list[list[str]]
ROWS_SEARCHED = 30  # for the names that are asked for


def table_start(rows: Rows, header: bool | None, expected: Collection[str]) -> tuple[int, bool]:
    """The table's first row, and whether that holds its names. `expected` are some of those."""
    words = {name.casefold() for name in expected if not name.isdecimal()}
    if header is not False:
        for index in rows_with_most(words, (map(str.casefold, row) for row in rows)):
            if len(rows[index]) >= len(rows[len(rows) // 2]) - 1:
                return index, True

    # Titles above the table have fewer cells, or fewer filled ones, than its rows.
    filled = [sum(map(bool, row)) for row in rows]
    least_filled, least_width = np.median(filled) / 2, np.median([len(row) for row in rows]) - 1
    full = (i for i, row in enumerate(rows) if filled[i] > least_filled and len(row) >= least_width)
    start = next(full, 0)
    if header is None:
        header = _is_header(rows[start], rows[start + 1 :])
    return start, header


def rows_with_most(names: set[str], rows: Iterable[Iterable[str]]) -> list[int]:
    """The places of those of the first rows that have over half of the names as cells."""
    first = enumerate(islice(rows, ROWS_SEARCHED))
    return [place for place, row in first if len(names.intersection(row)) > len(names) / 2]


def starts_with_header(rows: Rows) -> bool:
    """Whether the rows below a header begin with another, such as a row of units."""
    if len(rows) < 10:
        return False
    signs = list(_signs(rows[0], rows[1:]))
    # A real row may have a word for a number and a rare category, but not in every column.
    return (
        "word above numbers" in signs
        and "data" not in signs
        and (signs.count("word above numbers") >= 2 or len(signs) == len(rows[0]) > 2)
    )


def starts_oddly(rows: Rows) -> bool:
    """Whether the first row has no value at all, or a word where the others have numbers."""
    if len(rows) < 10 or len(rows[0]) < 2:
        return False
    is_blank = all(cell.casefold() in BLANKS for cell in rows[0])
    return is_blank or "word above numbers" in _signs(rows[0], rows[1:])


def has_row_names(rows: Rows) -> bool:
    """R writes no name above its row names. Any other surplus of cells is left to be an error."""
    return len({row[0] for row in rows}) == len(rows) and any(row[-1] for row in rows)


def unique_names(names: Sequence[object]) -> list[str]:
    """A nameless column is called by its number, and a repeated name gets " (2)"."""
    result: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for number, given in enumerate(names, 1):
        name = form = " ".join(str(given).replace("\ufeff", "").split()) or str(number)
        while form in result:
            copies[name] += 1
            form = f"{name} ({copies[name] + 1})"
        result[form] = None
    return list(result)


def _is_header(first: list[str], rest: Rows) -> bool:
    whole = [int(cell) for cell in first if cell.isdecimal()]
    if len(whole) > 3 and all(np.diff(whole) == 1):
        return True
    signs = list(_signs(first, rest))
    return 2 * signs.count("data") <= len(signs)


def _signs(first: list[str], rest: Rows) -> Iterator[str]:
    """What each column's first cell looks like beside the others, if that shows anything."""
    for index, cell in enumerate(first[:50]):
        others = [row[index] for row in rest if len(row) == len(first) and row[index]]
        if cell.casefold() in BLANKS or not others:
            continue
        numeric = ~np.isnan([number_in(text) for text in (cell, *others)])
        if numeric[0] or cell in others:
            yield "data"
        elif numeric[1:].mean() > 0.5:
            yield "word above numbers"
        elif len(set(others)) < len(others) / 2:
            yield "word above categories"
