"""Figures and cells, as every table and page writes them."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

BLANK = "–"
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,'’ \u00a0\u202f$€£¥%]*(\d[eE][+-]?\d+)?\Z|(?i:inf)\Z)")


def number(value: float, digits: int = 3) -> str:
    return BLANK if math.isnan(value) else f"{value:z.{digits}f}"  # z turns −0 into 0


def ceiling(bound: float) -> str:
    """The bound to three digits, rounded up so that it is still a bound."""
    return BLANK if math.isnan(bound) else number(math.ceil(bound * 1000 - 1e-6) / 1000)


def interval(estimate: Iterable[float], form: str = ".2f") -> str:
    value, low, high = (format(end, f"z{form}") for end in estimate)
    return f"{value} (95% interval {low} to {high})"


def about(people: int) -> str:
    """An estimated number of people, rounded down so that it never exceeds the total."""
    digits = 2 if people < 1000 else 3
    unit = 10 ** max(0, len(str(people)) - digits)
    return f"{people // unit * unit:,}"


def amount(value: float) -> str:
    """A number in the user's own units, to three digits or to the whole unit."""
    return f"{value:z,.0f}" if 100 <= abs(value) < 1e15 else f"{value:z.3g}"


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)


def inert(cell: object) -> object:
    """Keep a spreadsheet from running text as a formula. A signed number is none."""
    formula = isinstance(cell, str) and FORMULA.match(cell)
    return f"'{cell}" if formula else cell


# What templates can do to a value.
FILTERS: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (number, ceiling, interval, about, amount)},
    "quoted": quoted,
    "count": "{:,}".format,
    "percent": lambda share, digits=0: f"{share:z.{digits}%}",
}
