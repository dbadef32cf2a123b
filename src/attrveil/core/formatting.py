"""Figures and cells, as every table and page writes them."""

import math
import re

BLANK = "–"
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,'’ \u00a0\u202f$€£¥%]*(\d[eE][+-]?\d+)?\Z|(?i:inf)\Z)")


def number(value: float, digits: int = 3) -> str:
    return BLANK if math.isnan(value) else f"{value:z.{digits}f}"  # z turns −0 into 0


def ceiling(bound: float) -> str:
    """The bound to three digits, rounded up so that it is still a bound."""
    return BLANK if math.isnan(bound) else number(math.ceil(bound * 1000 - 1e-6) / 1000)


def inert(cell: object) -> object:
    """Keep a spreadsheet from running text as a formula. A signed number is none."""
    formula = isinstance(cell, str) and FORMULA.match(cell)
    return f"'{cell}" if formula else cell
