"""Each release beside what Theorems 3.1 to 3.3 say of it."""

import pandas as pd

from attrveil.core.formatting import number
from attrveil.papers.tradeoffs.paper import PRIVATE
from attrveil.papers.tradeoffs.reproduction import WORDS
from attrveil.report import release_table as cells
from attrveil.report.text_table import TextTable, Toned


def theorem_table(means: pd.DataFrame) -> TextTable:
    columns: dict[str, cells.Cell] = {
        "Fresh attack's error": lambda row: number(1 - row["attack_accuracy"]),
        "3.1: at least": lambda row: _least_error(row, "theorem_3_1"),
        "3.1, exact form": lambda row: _least_error(row, "theorem_3_1_exact"),
        "Acc₀ + Acc₁": lambda row: number(2 - row["joint_error"]),
        "3.2: at most": cells.mean("theorem_3_2"),
        "Err₀ + Err₁": cells.mean("joint_error"),
        "3.3: at least": cells.mean("theorem_3_3", 4),
        "Basis of 3.2, 3.3": _basis,
    }
    return cells.table(WORDS.text("theorems"), means, columns)


def is_beaten(rows: pd.DataFrame | pd.Series, estimate: str) -> pd.Series:
    """Whether the whole interval of the fresh attack's error lies below the estimate."""
    return 1 - rows["attack_accuracy_low"] < rows[estimate]


def _least_error(row: pd.Series, name: str) -> str:
    figure = number(row[name])
    return Toned(f"{figure} beaten", "miss") if is_beaten(row, name) else figure


def _basis(row: pd.Series) -> str:
    if row["method"] in PRIVATE:
        return "not claimed"
    return "certified" if row["finite"] else "estimate"
