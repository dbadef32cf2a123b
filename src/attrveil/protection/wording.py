"""Phrases that the verdicts share."""

from attrveil.core.assessment import Estimate
from attrveil.protection.examination.readings import ROW_ORDER
from attrveil.protection.outcome import TellingColumn


def interval(estimate: Estimate, form: str) -> str:
    value, low, high = (format(number, f"z{form}") for number in estimate)
    return f"{value} (95% interval {low} to {high})"


def about(people: int) -> str:
    """An estimated number of people, rounded down so that it never exceeds the total."""
    digits = 2 if people < 1000 else 3
    unit = 10 ** max(0, len(str(people)) - digits)
    return f"{people // unit * unit:,}"


def amount(value: float) -> str:
    """A number in the user's own units, to three digits or to the whole unit."""
    return f"{value:z,.0f}" if 100 <= abs(value) < 1e15 else f"{value:z.3g}"


def source(column: str) -> str:
    """A column's name in quotes, or the words for the order of the rows."""
    return column if column == ROW_ORDER else f"'{column}'"


def telling(column: TellingColumn) -> str:
    reading = f", by {column.reading}" if column.reading else ""
    return f"{source(column.column)} ({column.advantage:.2f}{reading})"
