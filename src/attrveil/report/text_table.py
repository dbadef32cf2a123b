"""Tables of text, and their CSV, Markdown and LaTeX forms."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from attrveil.core.formatting import BLANK, inert, number
from attrveil.report.latex import latex_table
from attrveil.report.names import collapsed

# What tables call the measures of the task within a group.
RATES = {"error": "error", "recall": "recall", "false_positive_rate": "false positives"}


class Toned(str):
    """A cell that a page colours. `tone` is its class in style.css."""

    tone: str

    def __new__(cls, text: str, tone: str) -> Self:
        cell = super().__new__(cls, text)
        cell.tone = tone
        return cell


@dataclass(frozen=True)
class TextTable:
    caption: str
    titles: list[str]
    rows: list[list[str]]
    labels: int = 1  # leading columns that name a row; the rest are figures

    def without_blank_columns(self) -> "TextTable":
        filled = [i for i in range(len(self.titles)) if {r[i] for r in self.rows} - {BLANK, ""}]
        titles, *rows = ([row[i] for i in filled] for row in (self.titles, *self.rows))
        return replace(self, titles=titles, rows=rows)

    def beside(self, other: "TextTable") -> "TextTable":
        """With the figures of a table that has the same rows."""
        pairs = zip([self.titles, *self.rows], [other.titles, *other.rows], strict=True)
        titles, *rows = (own + more[other.labels :] for own, more in pairs)
        return TextTable(f"{self.caption} {other.caption}", titles, rows, self.labels)

    def write(self, stem: Path) -> None:
        stem.parent.mkdir(parents=True, exist_ok=True)
        frame = pd.DataFrame(self.rows, columns=map(inert, self.titles))
        write_frame(frame, stem.with_suffix(".csv"))
        stem.with_suffix(".md").write_text(self.markdown(), "utf-8")
        latex = latex_table(stem.name, self.caption, self.titles, self.rows, self.labels)
        stem.with_suffix(".tex").write_text(latex, "utf-8")

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\|*_`<>\[\]&$])", r"\\\1", text.replace("\n", " "))

        rule = [":--" if column < self.labels else "--:" for column in range(len(self.titles))]
        lines = [map(escape, self.titles), rule, *(map(escape, row) for row in self.rows)]
        return f"{escape(self.caption)}\n\n" + "".join(f"| {' | '.join(r)} |\n" for r in lines)


def file_name(experiment: str) -> str:
    return re.sub(r"[^\w-]+", "_", experiment)


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    frame.map(inert).to_csv(path, index=False, float_format="%.6g", lineterminator="\n")


def spread(mean: float, deviation: float, digits: int = 3) -> str:
    if math.isnan(deviation):
        return number(mean, digits)
    return f"{number(mean, digits)} ± {number(deviation, digits)}"


def measure(row: pd.Series, name: str, digits: int = 3) -> str:
    """Its mean and spread, with the count of any collapsed seeds that drag the mean."""
    return spread(row[name], row[f"{name}_sd"], digits) + collapsed(row, name)
