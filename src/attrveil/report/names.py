"""What tables, figures and sentences call a method and a release."""

import math
from collections.abc import Iterable
from typing import Any


def method_name(method: str) -> str:
    """Names are written in capitals, apart from those of our own methods and of users' classes."""
    if ":" in method:
        return method.rpartition(":")[2]
    if method == "match":  # no other method is told the attribute when it is applied
        return "match (needs attribute)"
    return method if method in ("channel", "unprotected") else method.upper()


def label(method: str, given: dict[str, str]) -> str:
    """A run as a table names it, with the settings that config gives it."""
    short = {"lambda": "λ=", "objective": ""}
    settings = (short.get(key, f"{key}=") + value for key, value in given.items())
    return " ".join([method_name(method), *settings])


def plain_name(row: Any) -> str:
    """A row of `Results.means` as a sentence names it, with its main settings and its budget."""
    details = [] if math.isnan(row["lambda"]) else [f"λ = {row['lambda']:g}"]
    details += [row["given"]["objective"]] if "objective" in row["given"] else []
    details += ["graded"] if row["graded"] else []
    if not math.isnan(row["budget"]):
        details.append(f"{'' if row['budgeted'] else 'accuracy '}budget {row['budget']:g}")
    elif row["release"] not in ("plain", "matched"):
        details.append(row["release"])
    return method_name(row["method"]) + (f" ({', '.join(details)})" if details else "")


def collapsed(row: Any, measure: str) -> str:
    """What follows a mean of `Results.means`. Empty unless some seeds' classifiers collapsed."""
    count = row.get(f"{measure}_collapsed", 0)
    return f" ({count:.0f} of {row['seeds']:.0f} collapsed)" if count > 0 else ""


def listed(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def methods(rows: Iterable[Any]) -> str:
    return listed(method_name(row["method"]) for row in rows)
