"""Each release beside what Theorems 3.1 to 3.3 say of it."""

import pandas as pd

from attrveil.core.formatting import number
from attrveil.papers.tradeoffs.methods import PRIVATE
from attrveil.report.summaries import Cell, mean_cell, release_table
from attrveil.report.text_table import TextTable


def theorem_table(means: pd.DataFrame) -> TextTable:
    columns: dict[str, Cell] = {
        "Fresh attack's error": lambda row: number(1 - row["attack_accuracy"]),
        "3.1: at least": _least_error("theorem_3_1"),
        "3.1, exact form": _least_error("theorem_3_1_exact"),
        "Acc₀ + Acc₁": lambda row: number(2 - row["joint_error"]),
        "3.2: at most": mean_cell("theorem_3_2"),
        "Err₀ + Err₁": mean_cell("joint_error"),
        "3.3: at least": lambda row: number(row["theorem_3_3"], 4),
        "Basis of 3.2, 3.3": _basis,
    }
    caption = (
        "Theorem 3.1 is always an estimate, and is “beaten” if the whole interval of the attack's "
        "error lies below it. No theorem is claimed for LDP or DPSGD. Theorem 3.3 applies only "
        "where the advantage is at most D_JS, and is averaged over the seeds where it does."
    )
    return release_table(caption, means, columns)


def is_beaten(row: pd.Series, estimate: str) -> bool:
    """Whether the whole interval of the fresh attack's error lies below the estimate."""
    return bool(1 - row["attack_accuracy_low"] < row[estimate])


def _least_error(name: str) -> Cell:
    def cell(row: pd.Series) -> str:
        return number(row[name]) + (" beaten" if is_beaten(row, name) else "")

    return cell


def _basis(row: pd.Series) -> str:
    if row["method"] in PRIVATE:
        return "not claimed"
    return "certified" if row["finite"] else "estimate"
